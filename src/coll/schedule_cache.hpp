// A communicator's recent schedules, so that a repeated call builds and allocates nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "plan/select/schedule.hpp"
#include "plan/select/size_class.hpp"

namespace weft::impl {

/// For equal blocks: the call that stands for its size class.
inline Call typical_of(Call call) {
  call.is_elastic = call.block_size != 0;
  call.block_size = Bytes{size_class_of(call.block_size)};
  return call;
}

class ScheduleCache {
 public:
  enum class For : bool { staged, mapped };

  /// Null on a miss. The schedule outlasts the next `add`, but not the one after.
  [[nodiscard, gnu::always_inline]] const Schedule* find(const Call& call,
                                                         For use = For::staged) const {
    return find(key_of(call, use, size_in_key(call)),
                [&](const Entry& entry) { return has_one_size(call) || has_sizes(entry, call); });
  }
  /// As `find(typical_of(call))`. Copying the call would take as long as all the rest.
  [[nodiscard, gnu::always_inline]] const Schedule* find_typical(const Call& call) const {
    Key key = key_of(call, For::staged, size_class_of(call.block_size));
    if (call.block_size != 0) key.form |= std::uint64_t{1} << elastic_bit;
    return find(key, [](const Entry&) { return true; });
  }

  /// Evicts the oldest schedule of the call's set.
  const Schedule& add(const Call& call, Ref<const Schedule> schedule, For use = For::staged);

 private:
  struct Key {
    std::uint64_t form = 0;
    /// The size of equal blocks, or else a hash of the sizes.
    std::uint64_t size = 0;
    std::uint64_t element_size = 0;

    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    Ref<const Schedule> schedule;
    std::vector<Bytes> sizes;
  };

  static constexpr int set_bits = 6;
  static constexpr int elastic_bit = 56;
  static constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  using Sets = std::array<std::array<Entry, 4>, 1 << set_bits>;

  [[gnu::always_inline]] const Schedule* find(const Key& key, const auto& fits) const {
    if (!sets_) return nullptr;
    for (const Entry& entry : (*sets_)[set_of(key)]) {
      if (entry.key == key && entry.schedule && fits(entry)) return entry.schedule.get();
    }
    return nullptr;
  }
  [[gnu::always_inline]] static std::uint64_t size_in_key(const Call& call) {
    return has_one_size(call) ? call.block_size : hash_sizes(call);
  }
  static bool has_one_size(const Call& call) {
    return call.is_elastic || has_equal_blocks(call.kind);
  }
  [[gnu::always_inline]] static Key key_of(const Call& call, For use, std::uint64_t size) {
    const auto bits = [](auto value, int shift) {
      return static_cast<std::uint64_t>(value) << shift;
    };
    return {.form = bits(static_cast<std::uint32_t>(call.root), 0) | bits(call.kind, 32) |
                    bits(call.in_place, 40) | bits(call.commutative, 41) |
                    bits(call.lacks_bank, 42) | bits(call.is_inter, 43) |
                    bits(call.offload.is_on, 44) | bits(call.offload.atomics, 45) |
                    bits(call.offload.relays_sends, 47) |
                    bits(call.offload.longest_atomic_log2, 48) |
                    bits(call.is_elastic, elastic_bit) | bits(use, 57),
            .size = size,
            .element_size = call.element_size};
  }
  static std::size_t set_of(const Key& key) {
    return (key.form + key.size * golden_ratio) * golden_ratio >> (64 - set_bits);
  }
  static std::uint64_t hash_sizes(const Call& call);
  static bool has_sizes(const Entry& entry, const Call& call);

  std::unique_ptr<Sets> sets_;
  Ref<const Schedule> last_evicted_;
};

}  // namespace weft::impl
