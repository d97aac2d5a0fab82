// How libweft_heap, which stands in front of the program's `malloc`, reaches the shared heap.
#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::impl {

struct HeapHooks {
  /// Shorter blocks stay with the program's allocator.
  static constexpr std::size_t least_block = 32 << 10;
  /// The name of a `void(const HeapHooks*)`, which exists only where that library is loaded.
  static constexpr const char* attach = "weft_attach_heap";

  [[nodiscard]] bool holds(const void* block) const {
    return reinterpret_cast<std::uintptr_t>(block) - start < size;
  }

  std::uintptr_t start;
  std::size_t size;
  // The first two give null, and change nothing, if the heap cannot serve.
  void* (*allocate)(std::size_t size, std::size_t alignment, bool is_zeroed);
  void* (*resize)(void* block, std::size_t size);
  void (*release)(void* block);
  std::size_t (*size_of)(void* block);
};

}  // namespace weft::impl
