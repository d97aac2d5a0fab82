#pragma once

#include <boost/intrusive/list.hpp>

#include <cstdint>
#include <vector>

#include "transport/envelope.hpp"

namespace weft::impl {

using ListHook =
    boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <class T>
using List = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

/// Something that can stand in an `EnvelopeTable`.
struct Filed : ListHook {
  Envelope key;
};

/// A hash table that owns nothing, and finds the oldest entry among those of equal key.
class EnvelopeTable {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }

  void insert(Filed& entry) {
    if (size_ > mask_) [[unlikely]] {
      grow();
    }
    bucket_of(entry.key).push_back(entry);
    ++size_;
  }

  void erase(Filed& entry) {
    entry.unlink();
    --size_;
  }

  template <class Test>
  Filed* find_if(const Envelope& key, Test test) {
    for (Filed& entry : bucket_of(key)) {
      if (entry.key == key && test(entry)) return &entry;
    }
    return nullptr;
  }
  Filed* find(const Envelope& key) {
    return find_if(key, [](const Filed&) { return true; });
  }

 private:
  static constexpr std::size_t first_bucket_count = 64;

  List<Filed>& bucket_of(const Envelope& key) {
    // Neighbouring tags get neighbouring buckets, which is kind to the cache.
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const std::uint64_t origin =
        std::uint64_t{key.context_id} << 24 ^ static_cast<std::uint32_t>(key.source);
    const std::uint64_t rest = (origin + (key.tag >> 4) * golden_ratio) * golden_ratio;
    return buckets_[((rest >> 32) + key.tag) & mask_];
  }

  [[gnu::noinline]] void grow() {
    std::vector<List<Filed>> old(2 * buckets_.size());
    old.swap(buckets_);
    mask_ = buckets_.size() - 1;
    for (List<Filed>& bucket : old) {
      while (!bucket.empty()) {
        Filed& entry = bucket.front();
        bucket.pop_front();
        bucket_of(entry.key).push_back(entry);
      }
    }
  }

  std::vector<List<Filed>> buckets_{first_bucket_count};
  std::size_t mask_ = first_bucket_count - 1;
  std::size_t size_ = 0;
};

}  // namespace weft::impl
