// What a reduction combines values with. Any function `T(const T&, const T&)` serves too.
#pragma once

#include <utility>

namespace weft {

namespace detail {

enum class Builtin : unsigned char {
  sum,
  product,
  min,
  max,
  logical_and,
  logical_or,
  logical_xor,
  bit_and,
  bit_or,
  bit_xor,
};

template <Builtin>
struct Predefined {};

struct Average {};

}  // namespace detail

inline constexpr detail::Predefined<detail::Builtin::sum> sum;
inline constexpr detail::Predefined<detail::Builtin::product> product;
inline constexpr detail::Predefined<detail::Builtin::min> min;
inline constexpr detail::Predefined<detail::Builtin::max> max;
inline constexpr detail::Predefined<detail::Builtin::logical_and> logical_and;
inline constexpr detail::Predefined<detail::Builtin::logical_or> logical_or;
inline constexpr detail::Predefined<detail::Builtin::logical_xor> logical_xor;
inline constexpr detail::Predefined<detail::Builtin::bit_and> bit_and;
inline constexpr detail::Predefined<detail::Builtin::bit_or> bit_or;
inline constexpr detail::Predefined<detail::Builtin::bit_xor> bit_xor;
/// The sum, divided by the number of ranks.
inline constexpr detail::Average average;

/// What `commutative` returns.
template <class Function>
struct Commutative {
  [[no_unique_address]] Function function;
};

/// Promises that the operands may be swapped, which allows faster algorithms. Without it, values
/// are combined in the order of their ranks.
template <class Function>
[[nodiscard]] constexpr Commutative<Function> commutative(Function function) {
  return {std::move(function)};
}

/// A value and where it came from, for `minloc` and `maxloc`.
template <class Value, class Index = int>
struct Located {
  Value value;
  Index index;

  bool operator==(const Located&) const = default;
};

template <class Value, class Index>
Located(Value, Index) -> Located<Value, Index>;

namespace detail {

template <bool greatest>
struct Locate {
  template <class Value, class Index>
  constexpr Located<Value, Index> operator()(const Located<Value, Index>& a,
                                             const Located<Value, Index>& b) const {
    if (a.value < b.value) return greatest ? b : a;
    if (b.value < a.value) return greatest ? a : b;
    // A NaN always loses, or else the result would depend on the order of the operands.
    if (is_nan(a.value) != is_nan(b.value)) return is_nan(a.value) ? b : a;
    return b.index < a.index ? b : a;
  }

  template <class Value>
  static constexpr bool is_nan(const Value& value) {
    if constexpr (requires { value != value; }) return value != value;  // NOLINT(*-redundant-*)
    return false;
  }
};

}  // namespace detail

/// The least value, with the lowest index that it has.
inline constexpr Commutative<detail::Locate<false>> minloc{};
/// The greatest value, with the lowest index that it has.
inline constexpr Commutative<detail::Locate<true>> maxloc{};

}  // namespace weft
