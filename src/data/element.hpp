// The basic kinds of value that datatypes are made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft::impl {

enum class Element : std::uint8_t {
  int8,
  int16,
  int32,
  int64,
  int128,
  uint8,
  uint16,
  uint32,
  uint64,
  uint128,
  // C's `long` stands apart from `int64` because it has only 4 bytes in external32.
  signed_long,
  unsigned_long,

  float16,
  bfloat16,
  float32,
  float64,
  long_double,
  float128,  ///< IEEE binary128: Fortran's REAL*16

  complex_float16,
  complex_bfloat16,
  complex_float32,
  complex_float64,
  complex_long_double,
  complex_float128,

  boolean,
  logical8,  ///< Fortran's LOGICAL, of so many bits
  logical16,
  logical32,
  logical64,
  logical128,

  byte,
  character,
  wide_character,

  // A value and its index, laid out as a C struct, for `minloc` and `maxloc`.
  short_int,
  int_int,
  long_int,
  float_int,
  double_int,
  long_double_int,
  float_float,
  double_double,

  // Not kinds, but what a datatype holds when it is not made of exactly one.
  none,
  mixed,
};

/// How many kinds there are, `none` and `mixed` aside.
inline constexpr std::size_t element_kinds = static_cast<std::size_t>(Element::none);

/// Whether it is a single value: not a pair, `none` or `mixed`.
[[nodiscard]] constexpr bool is_basic(Element element) { return element < Element::short_int; }

[[nodiscard]] std::string_view name(Element element);

}  // namespace weft::impl
