#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace weft::impl {

/// Working memory that is kept from one call to the next.
class Scratch {
 public:
  /// At least `size` bytes of no particular value, until the next call.
  std::byte* reserve(std::size_t size) {
    if (size > size_) [[unlikely]] {
      memory_.reset(static_cast<std::byte*>(::operator new(size, alignment)));
      size_ = size;
    }
    return memory_.get();
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Frees the memory if a rare large call has grown it past what is worth keeping.
  void trim() {
    if (size_ > worth_keeping) *this = {};
  }

 private:
  static constexpr std::align_val_t alignment{64};
  static constexpr std::size_t worth_keeping = 8 << 20;

  struct Free {
    void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }
  };

  std::unique_ptr<std::byte, Free> memory_;
  std::size_t size_ = 0;
};

}  // namespace weft::impl
