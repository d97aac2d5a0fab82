#pragma once

#include <bit>
#include <deque>
#include <utility>
#include <vector>

namespace weft::impl {

/// Objects that are reused as they were left, so that what they allocated is reused too.
template <class T>
class Pool {
 public:
  /// The arguments make a new object if none is spare.
  template <class... Args>
  T& take(Args&&... args) {
    if (spare_.empty()) [[unlikely]] {
      spare_.reserve(std::bit_ceil(all_.size() + 1));  // so that giving back never allocates
      return all_.emplace_back(std::forward<Args>(args)...);
    }
    T* const object = spare_.back();
    spare_.pop_back();
    return *object;
  }
  void give_back(T& object) { spare_.push_back(&object); }
  /// The objects in use and the spare ones.
  std::deque<T>& all() { return all_; }

 private:
  std::deque<T> all_;
  std::vector<T*> spare_;
};

}  // namespace weft::impl
