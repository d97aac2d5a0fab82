#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::impl {

inline constexpr std::size_t cache_line = 64;

/// Up to this size glibc's `memcpy` uses vector registers. Beyond it may use `rep movsb`.
inline constexpr std::size_t vector_copy_up_to = 2048;

/// A compiler that knows a bound on the size writes a `rep movs` of its own, which is slower.
inline void library_memcpy(std::byte* to, const std::byte* from, std::size_t size) {
  if (!__builtin_constant_p(size)) asm("" : "+r"(size));
  std::memcpy(to, from, size);
}

inline constexpr std::size_t longest_short_copy = 32;

/// Two moves from both ends, which take less than the call of `memcpy` does.
[[gnu::always_inline]] inline void copy_short(std::byte* to, const std::byte* from,
                                              std::size_t size) {
  const auto from_both_ends = [&](std::size_t half) __attribute__((always_inline)) {
    std::memcpy(to, from, half);
    std::memcpy(to + size - half, from + size - half, half);
  };
  if (size >= 8) return size > 16 ? from_both_ends(16) : from_both_ends(8);
  if (size >= 4) return from_both_ends(4);
  if (size >= 2) return from_both_ends(2);
  if (size == 1) *to = *from;
}

void copy_in_short_pieces(std::byte* to, const std::byte* from, std::size_t size);

/// `memcpy`, around a trap of AMD's Zen 3: `rep movsb` is 27 times slower if the target lies 1 to
/// 31 bytes further into its page than the source. Neighbouring blocks of `malloc` often do.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t size) {
  const auto lead = reinterpret_cast<std::uintptr_t>(to) - reinterpret_cast<std::uintptr_t>(from);
  if (size > vector_copy_up_to && (lead - 1) % 4096 < 31) [[unlikely]] {
    return copy_in_short_pieces(to, from, size);
  }
  library_memcpy(to, from, size);
}

}  // namespace weft::impl
