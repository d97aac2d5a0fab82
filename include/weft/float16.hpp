// The two 16-bit floating-point formats, for storage and reductions. Arithmetic happens in `float`.
#pragma once

#include <bit>
#include <cstdint>

namespace weft {

/// A sign, `ExponentBits` and a fraction in 16 bits, with IEEE 754's rules.
template <int ExponentBits>
class ShortFloat {
 public:
  ShortFloat() = default;
  /// Rounds to the nearest value, and on a tie to the even one.
  constexpr explicit ShortFloat(double value) {
    const auto wide = std::bit_cast<std::uint64_t>(value);
    bits_ = static_cast<std::uint16_t>((wide >> 63 << 15) | round_magnitude(wide << 1 >> 1));
  }

  /// Exact.
  constexpr operator float() const {
    if constexpr (ExponentBits == 8) return std::bit_cast<float>(std::uint32_t{bits_} << 16);
    const std::uint32_t sign = std::uint32_t{bits_} >> 15 << 31;
    return std::bit_cast<float>(sign | widen_magnitude(bits_ & 0x7fffU));
  }

  [[nodiscard]] constexpr std::uint16_t bits() const { return bits_; }
  [[nodiscard]] static constexpr ShortFloat from_bits(std::uint16_t bits) {
    return std::bit_cast<ShortFloat>(bits);
  }

 private:
  static constexpr int fraction_bits = 15 - ExponentBits;
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr std::uint32_t infinity = 0x7fffU >> fraction_bits << fraction_bits;

  static constexpr std::uint64_t round_magnitude(std::uint64_t wide) {
    constexpr std::uint64_t one = 1;
    if (wide > std::uint64_t{0x7ff} << 52) return infinity | one << (fraction_bits - 1);  // NaN
    const int exponent = static_cast<int>(wide >> 52) - 1023 + bias;
    if (exponent > 2 * bias) return infinity;
    if (exponent < -fraction_bits) return 0;

    const std::uint64_t significand = (wide & ((one << 52) - 1)) | one << 52;
    const int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    const std::uint64_t is_odd = (significand >> dropped) & 1;
    const std::uint64_t rounded = (significand + (one << (dropped - 1)) - 1 + is_odd) >> dropped;
    // The leading one, and any carry from rounding, add to the exponent.
    return rounded + (static_cast<std::uint64_t>(exponent < 1 ? 0 : exponent - 1) << fraction_bits);
  }

  static constexpr std::uint32_t widen_magnitude(std::uint32_t narrow) {
    const std::uint32_t shifted = narrow << (23 - fraction_bits);
    if (narrow >= infinity) return shifted | 0xffU << 23;
    if (narrow >> fraction_bits != 0) return shifted + ((127U - bias) << 23);
    const auto least = std::bit_cast<float>((128U - bias - fraction_bits) << 23);
    return std::bit_cast<std::uint32_t>(static_cast<float>(narrow) * least);
  }

  std::uint16_t bits_;
};

/// IEEE 754 binary16.
using float16 = ShortFloat<5>;
/// The upper half of a `float`.
using bfloat16 = ShortFloat<8>;

}  // namespace weft
