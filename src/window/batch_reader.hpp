#pragma once

#include <span>

#include "window/commands.hpp"

namespace weft::impl::window {

/// Takes the parts of a batch or a reply in order, and never reads past its end.
class BatchReader {
 public:
  explicit BatchReader(std::span<const std::byte> message) : rest_{message} {}

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

  /// Null if there are not so many.
  template <class T>
  const T* take(std::size_t count = 1) {
    if (count > rest_.size() || padded(count * sizeof(T)) > rest_.size()) return nullptr;
    const std::byte* const first = rest_.data();
    rest_ = rest_.subspan(padded(count * sizeof(T)));
    return reinterpret_cast<const T*>(first);
  }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace weft::impl::window
