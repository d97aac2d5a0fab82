// A buffer seen as a run of packed bytes, whatever its layout in memory.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include <weft/types.hpp>

#include "data/copy_bytes.hpp"

namespace weft::impl {

class Datatype;

/// `size` packed bytes of an array that starts at `base`. It owns nothing. Views of what is only
/// read are not const, because one plan step serves both directions.
struct View {
  std::byte* base = nullptr;
  /// The type of the array's elements, or null where the packed bytes simply lie at `base`.
  const Datatype* layout = nullptr;
  /// How many packed bytes of the array come before the view; 0 without a layout.
  std::size_t skip = 0;
  Bytes size{};

  static View of(const void* data, std::size_t bytes) {
    return {.base = static_cast<std::byte*>(const_cast<void*>(data)), .size = Bytes{bytes}};
  }

  [[nodiscard]] bool is_contiguous() const { return layout == nullptr; }

  /// Any range of the array's packed bytes, counted from this view's first. It may cut elements,
  /// and may lie past this view's end, as the later blocks of a collective do.
  [[nodiscard]] View part(std::size_t offset, std::size_t bytes) const {
    if (is_contiguous()) return {base + offset, nullptr, 0, Bytes{bytes}};
    return {base, layout, skip + offset, Bytes{bytes}};
  }
};

/// `copy` where a view has a layout. It seeks to any offset in the layout without walking up to it.
void copy_scattered(const View& to, const View& from);

/// Copies `from.size` packed bytes. The views must not overlap, and `to` must have room.
inline void copy(const View& to, const View& from) {
  if (to.is_contiguous() && from.is_contiguous()) [[likely]] {
    if (from.size != 0) copy_bytes(to.base, from.base, from.size);
  } else {
    copy_scattered(to, from);
  }
}

/// As `copy`, for the paths on which a call counts.
[[gnu::always_inline]] inline void copy_inline(const View& to, const View& from) {
  if (!to.is_contiguous() || !from.is_contiguous()) [[unlikely]] {
    return copy(View{to}, View{from});  // copies, so that the short path keeps them in registers
  }
  if (from.size > longest_short_copy) return copy_bytes(to.base, from.base, from.size);
  copy_short(to.base, from.base, from.size);
}

/// Says nothing of views with a layout.
inline bool overlap(const View& to, const View& from) {
  const auto lead =
      reinterpret_cast<std::uintptr_t>(to.base) - reinterpret_cast<std::uintptr_t>(from.base);
  return to.is_contiguous() && from.is_contiguous() && (lead < from.size || -lead < from.size);
}

/// As `copy`, but contiguous views may overlap.
inline void move_bytes(const View& to, const View& from) {
  if (overlap(to, from)) {
    std::memmove(to.base, from.base, from.size);
  } else {
    copy(to, from);
  }
}

}  // namespace weft::impl
