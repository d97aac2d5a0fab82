// The C++ type of each kind of element, and what family of operators it takes.
#pragma once

#include <bit>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

#include "data/element.hpp"

namespace weft::impl {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;
#ifdef __aarch64__
using Float16 = __fp16;  // g++ 12 has no _Float16 there
#else
__extension__ using Float16 = _Float16;
#endif
#if LDBL_MANT_DIG == 113
using Float128 = long double;
#else
__extension__ using Float128 = __float128;
#endif

/// The upper half of a `float`.
class Bfloat16 {
 public:
  Bfloat16() = default;
  /// Rounds to nearest, ties to even.
  explicit Bfloat16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t quiet_nan = wide | 0x0040'0000;
    const std::uint32_t rounded = wide + 0x7fff + (wide >> 16 & 1);
    bits_ = static_cast<std::uint16_t>((std::isnan(value) ? quiet_nan : rounded) >> 16);
  }
  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16); }

 private:
  std::uint16_t bits_;
};

template <class Real>
struct Complex {
  Real real;
  Real imaginary;
};

template <class Value, class Index>
struct Located {
  Value value;
  Index index;
};

/// How an element lies in packed bytes.
template <class T>
struct Packed {
  static constexpr std::size_t size = sizeof(T);

  static T load(const std::byte* from) {
    T value;
    std::memcpy(&value, from, size);
    return value;
  }
  static void store(T value, std::byte* to) {
    // The x87 format leaves six bytes unused, which must not carry what was on the stack.
    constexpr std::size_t used = std::is_same_v<T, long double> && LDBL_MANT_DIG == 64 ? 10 : size;
    std::memcpy(to, &value, used);
    if constexpr (used < size) std::memset(to + used, 0, size - used);
  }
};

template <class T, class First, class Second>
struct PackedPair {
  static constexpr std::size_t size = sizeof(First) + sizeof(Second);

  static T load(const std::byte* from) {
    return {Packed<First>::load(from), Packed<Second>::load(from + sizeof(First))};
  }
  static void store(T value, std::byte* to) {
    const auto [first, second] = value;
    Packed<First>::store(first, to);
    Packed<Second>::store(second, to + sizeof(First));
  }
};
template <class Real>
struct Packed<Complex<Real>> : PackedPair<Complex<Real>, Real, Real> {};
template <class Value, class Index>
struct Packed<Located<Value, Index>> : PackedPair<Located<Value, Index>, Value, Index> {};

enum class Family { integer, real, complex, logical, byte, text, pair };

template <class T, Family F>
struct Kind {
  Element element;
  std::string_view name;
};

/// Calls `visit` with the `Kind` of each element; those that are basic come first.
template <class Visit>
void for_each_kind(Visit visit) {
  using enum Family;
  visit(Kind<std::int8_t, integer>{Element::int8, "int8"});
  visit(Kind<std::int16_t, integer>{Element::int16, "int16"});
  visit(Kind<std::int32_t, integer>{Element::int32, "int32"});
  visit(Kind<std::int64_t, integer>{Element::int64, "int64"});
  visit(Kind<Int128, integer>{Element::int128, "int128"});
  visit(Kind<std::uint8_t, integer>{Element::uint8, "uint8"});
  visit(Kind<std::uint16_t, integer>{Element::uint16, "uint16"});
  visit(Kind<std::uint32_t, integer>{Element::uint32, "uint32"});
  visit(Kind<std::uint64_t, integer>{Element::uint64, "uint64"});
  visit(Kind<Uint128, integer>{Element::uint128, "uint128"});
  visit(Kind<long, integer>{Element::signed_long, "long"});
  visit(Kind<unsigned long, integer>{Element::unsigned_long, "unsigned long"});
  visit(Kind<Float16, real>{Element::float16, "float16"});
  visit(Kind<Bfloat16, real>{Element::bfloat16, "bfloat16"});
  visit(Kind<float, real>{Element::float32, "float"});
  visit(Kind<double, real>{Element::float64, "double"});
  visit(Kind<long double, real>{Element::long_double, "long double"});
  visit(Kind<Float128, real>{Element::float128, "float128"});
  visit(Kind<Complex<Float16>, complex>{Element::complex_float16, "complex float16"});
  visit(Kind<Complex<Bfloat16>, complex>{Element::complex_bfloat16, "complex bfloat16"});
  visit(Kind<Complex<float>, complex>{Element::complex_float32, "complex float"});
  visit(Kind<Complex<double>, complex>{Element::complex_float64, "complex double"});
  visit(Kind<Complex<long double>, complex>{Element::complex_long_double, "complex long double"});
  visit(Kind<Complex<Float128>, complex>{Element::complex_float128, "complex float128"});
  visit(Kind<std::uint8_t, logical>{Element::boolean, "bool"});
  visit(Kind<std::uint8_t, logical>{Element::logical8, "logical8"});
  visit(Kind<std::uint16_t, logical>{Element::logical16, "logical16"});
  visit(Kind<std::uint32_t, logical>{Element::logical32, "logical32"});
  visit(Kind<std::uint64_t, logical>{Element::logical64, "logical64"});
  visit(Kind<Uint128, logical>{Element::logical128, "logical128"});
  visit(Kind<std::uint8_t, byte>{Element::byte, "byte"});
  // MPI defines no arithmetic on characters, but programs rely on it.
  visit(Kind<std::conditional_t<std::is_signed_v<char>, std::int8_t, std::uint8_t>, integer>{
      Element::character, "char"});
  visit(Kind<wchar_t, text>{Element::wide_character, "wchar_t"});
  visit(Kind<Located<short, int>, pair>{Element::short_int, "(short, int)"});
  visit(Kind<Located<int, int>, pair>{Element::int_int, "(int, int)"});
  visit(Kind<Located<long, int>, pair>{Element::long_int, "(long, int)"});
  visit(Kind<Located<float, int>, pair>{Element::float_int, "(float, int)"});
  visit(Kind<Located<double, int>, pair>{Element::double_int, "(double, int)"});
  visit(Kind<Located<long double, int>, pair>{Element::long_double_int, "(long double, int)"});
  visit(Kind<Located<float, float>, pair>{Element::float_float, "(float, float)"});
  visit(Kind<Located<double, double>, pair>{Element::double_double, "(double, double)"});
}

}  // namespace weft::impl
