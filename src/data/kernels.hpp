// The kernels of the predefined operators. Every instruction set gives the same bits.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "data/reduction.hpp"
#include "data/values.hpp"

namespace weft::impl {

inline constexpr auto predefined_operators = static_cast<std::size_t>(OperatorKind::user);

class KernelTable {
 public:
  [[nodiscard]] Kernels& operator[](OperatorKind op) {
    return kernels_[static_cast<std::size_t>(op)];
  }
  [[nodiscard]] Kernel& at(OperatorKind op, Element element) {
    return (*this)[op][static_cast<std::size_t>(element)];
  }

 private:
  std::array<Kernels, predefined_operators> kernels_{};
};

/// A kernel for every operator on every kind that it is defined for.
[[nodiscard]] KernelTable scalar_kernels();

struct VectorTarget {
  const char* name;
  /// Replaces those kernels that this instruction set has a vector form of.
  void (*install)(KernelTable& table);
};

/// The instruction sets that this processor has kernels for, the best last.
[[nodiscard]] std::vector<VectorTarget> vector_targets();

// What each predefined operator does to one element. The vector kernels follow it bit for bit, and
// finish with it.
namespace scalar {

using enum OperatorKind;

constexpr bool is_logical(OperatorKind op) { return op >= logical_and && op <= logical_xor; }
constexpr bool is_bitwise(OperatorKind op) { return op >= bit_and && op <= bit_xor; }

constexpr bool is_defined(OperatorKind op, Family family) {
  switch (family) {
    case Family::integer:
      return op <= bit_xor;
    case Family::real:
      return op <= max;
    case Family::complex:
      return op <= prod;
    case Family::logical:
      return is_logical(op);
    case Family::byte:
      return is_bitwise(op);
    case Family::pair:
      return op == minloc || op == maxloc;
    default:
      return false;
  }
}

template <OperatorKind Op, class T, Family F, class Visit>
void visit_kernel(Kind<T, F> kind, Visit& visit) {
  // Kinds that an operator cannot tell apart get the same type, and so share their code.
  if constexpr (!is_defined(Op, F)) {
    return;
  } else if constexpr (is_bitwise(Op)) {
    visit.template operator()<Op, std::uint8_t, Family::integer>(kind.element);
  } else if constexpr (std::is_integral_v<T> && Op != min && Op != max) {
    visit.template operator()<Op, std::make_unsigned_t<T>, Family::integer>(kind.element);
  } else {
    visit.template operator()<Op, T, F>(kind.element);
  }
}

/// Calls `visit.operator()<Op, T, F>(element)` for each operator on each kind it is defined for.
template <class Visit>
void for_each_kernel(Visit visit) {
  [&]<int... Ops>(std::integer_sequence<int, Ops...>) {
    for_each_kind([&](auto kind) { (visit_kernel<OperatorKind{Ops}>(kind, visit), ...); });
  }(std::make_integer_sequence<int, static_cast<int>(replace)>{});
}

/// The type that arithmetic on `Real` is done in. A `float` has enough digits that rounding a sum
/// or a product twice gives what rounding once would.
template <class Real>
using Wide = std::conditional_t<sizeof(Real) == 2, float, Real>;

/// Unlike `<`, this does not signal on a quiet NaN.
template <class T>
bool is_less(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return a < b;
  } else {
    return __builtin_isless(a, b);
  }
}

template <OperatorKind Op, class T>
T on_integers(T a, T b) {
  // Unsigned arithmetic wraps, and `unsigned` is not promoted to `int`.
  using Unsigned = std::conditional_t<(sizeof(T) <= 4), unsigned,
                                      std::conditional_t<sizeof(T) == 8, std::uint64_t, Uint128>>;
  if constexpr (Op == sum) return static_cast<T>(Unsigned(a) + Unsigned(b));
  if constexpr (Op == prod) return static_cast<T>(Unsigned(a) * Unsigned(b));
  if constexpr (Op == min) return a < b ? a : b;
  if constexpr (Op == max) return a > b ? a : b;
  if constexpr (Op == logical_and) return (a != 0) && (b != 0);
  if constexpr (Op == logical_or) return (a != 0) || (b != 0);
  if constexpr (Op == logical_xor) return (a != 0) != (b != 0);
  if constexpr (Op == bit_and) return a & b;
  if constexpr (Op == bit_or) return a | b;
  if constexpr (Op == bit_xor) return a ^ b;
}

/// A NaN operand is the result, `a` before `b`. Left to the processor, that choice would depend on
/// the order in which the compiler happened to put the operands.
template <OperatorKind Op, class T>
T on_reals(T a, T b) {
  if constexpr (Op == sum || Op == prod) {
    if (__builtin_isnan(a)) [[unlikely]] {
      b = a;
    }
    return Op == sum ? a + b : a * b;
  } else {
    if (__builtin_isunordered(a, b)) return __builtin_isnan(a) ? a : b;
    // -0 counts as less than +0, so that the order of the operands does not show.
    const bool a_is_less = a == b ? __builtin_signbit(a) != 0 : is_less(a, b);
    return a_is_less == (Op == min) ? a : b;
  }
}

template <class Real>
Complex<Real> complex_product(Complex<Real> a, Complex<Real> b) {
  using W = Wide<Real>;
  const auto narrow = [](W x) { return Real(__builtin_isnan(x) ? W(__builtin_nanf("")) : x); };
  return {narrow(W(a.real) * W(b.real) - W(a.imaginary) * W(b.imaginary)),
          narrow(W(a.real) * W(b.imaginary) + W(a.imaginary) * W(b.real))};
}

/// As with `min` and `max` a NaN wins; among equals, the lower index does.
template <OperatorKind Op, class T>
T on_pairs(T a, T b) {
  if constexpr (std::is_floating_point_v<decltype(a.value)>) {
    if (std::isnan(a.value) != std::isnan(b.value)) return std::isnan(a.value) ? a : b;
    if (std::isnan(a.value)) return is_less(b.index, a.index) ? b : a;
  }
  if (a.value == b.value) return is_less(b.index, a.index) ? b : a;
  return is_less(a.value, b.value) == (Op == minloc) ? a : b;
}

template <OperatorKind Op, class T, Family F>
T combine(T a, T b) {
  if constexpr (F == Family::real) {
    const Wide<T> result = on_reals<Op>(Wide<T>(a), Wide<T>(b));
    // Converting a half makes a NaN quiet, but the compiler drops conversions that cancel.
    return T(sizeof(T) == 2 && __builtin_isnan(result) ? result + result : result);
  } else if constexpr (F == Family::complex && Op == sum) {
    using Real = decltype(a.real);
    return {combine<sum, Real, Family::real>(a.real, b.real),
            combine<sum, Real, Family::real>(a.imaginary, b.imaginary)};
  } else if constexpr (F == Family::complex) {
    return complex_product(a, b);
  } else if constexpr (F == Family::pair) {
    return on_pairs<Op>(a, b);
  } else {
    return on_integers<Op>(a, b);
  }
}

template <OperatorKind Op, class T, Family F>
inline void kernel(std::byte* target, const std::byte* a, const std::byte* b, std::size_t bytes) {
  using Form = Packed<T>;
  for (std::size_t at = 0; at + Form::size <= bytes; at += Form::size) {
    Form::store(combine<Op, T, F>(Form::load(a + at), Form::load(b + at)), target + at);
  }
}

}  // namespace scalar
}  // namespace weft::impl
