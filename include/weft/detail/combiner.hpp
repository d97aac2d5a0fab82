// An operator bound to a value type, checked and then erased for the library.
#pragma once

#include <weft/detail/operand.hpp>
#include <weft/detail/values.hpp>
#include <weft/export.hpp>
#include <weft/float16.hpp>
#include <weft/operators.hpp>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <type_traits>

namespace weft::impl {
class Operator;
}

namespace weft::detail {

enum class Category : unsigned char {
  opaque,
  byte,
  boolean,
  signed_integer,
  unsigned_integer,
  real,
  float16,
  bfloat16,
  complex,
};

/// `std::complex` and its look-alikes. Naming it would cost every user the time for <complex>.
template <class T>
concept Complex =
    std::floating_point<typename T::value_type> &&
    sizeof(T) == 2 * sizeof(typename T::value_type) && requires(T z) { T{z.real(), z.imag()}; };

template <class T>
constexpr Category category_of() {
  using enum Category;
  if (std::is_same_v<T, std::byte>) return byte;
  if (std::is_same_v<T, bool>) return boolean;
  if (std::is_integral_v<T>) return std::is_signed_v<T> ? signed_integer : unsigned_integer;
  if (std::is_same_v<T, float> || std::is_same_v<T, double>) return real;
  if (std::is_same_v<T, long double>) return real;
  if (std::is_same_v<T, weft::float16>) return float16;
  if (std::is_same_v<T, weft::bfloat16>) return bfloat16;
  return Complex<T> ? complex : opaque;
}

constexpr bool is_defined(Builtin op, Category on) {
  if (on == Category::signed_integer || on == Category::unsigned_integer) return true;
  if (op >= Builtin::bit_and) return on == Category::byte;
  if (op >= Builtin::logical_and) return on == Category::boolean;
  if (op >= Builtin::min && on == Category::complex) return false;
  return on >= Category::real;
}

/// inout[i] = function(in[i], inout[i]). The arrays may have any alignment.
using Apply = void (*)(const void* function, const void* in, void* inout, std::size_t count);

/// How to call, copy and destroy a user's function.
struct FunctionType {
  Apply apply;
  bool commutative;
  void* (*copy)(const void* function);
  void (*destroy)(void* function);
};

struct Combiner {
  const impl::Datatype* type = nullptr;
  /// Null for a function that has state, which the other two members then give.
  const impl::Operator* op = nullptr;
  const void* function = nullptr;
  const FunctionType* function_type = nullptr;
};

// What these return lives for ever, so each is called once for a C++ type.
WEFT_EXPORT Combiner predefined_combiner(Builtin op, Category category, std::size_t size);
WEFT_EXPORT const impl::Datatype& opaque_type(std::size_t size);
WEFT_EXPORT const impl::Operator& stateless_operator(Apply apply, bool commutative);

// An exception cannot be handled here: the other ranks would wait for this one's result.
template <class T, class Function>
// NOLINTNEXTLINE(bugprone-exception-escape)
void apply(const void* function, const void* in, void* inout, std::size_t count) noexcept {
  const auto* a = static_cast<const std::byte*>(in);
  auto* b = static_cast<std::byte*>(inout);
  for (; count != 0; --count, a += sizeof(T), b += sizeof(T)) {
    const T left = load<T>(a);
    const T right = load<T>(b);
    const auto result = static_cast<T>((*static_cast<const Function*>(function))(left, right));
    std::memcpy(b, static_cast<const void*>(&result), sizeof(T));
  }
}

template <class T, class Function>
void apply_stateless(const void*, const void* in, void* inout, std::size_t count) {
  const Function function{};
  apply<T, Function>(&function, in, inout, count);
}

template <class Function, class T>
concept Combines =
    requires(const Function& function, const T& value) { static_cast<T>(function(value, value)); };

template <Form form, class T, bool commutative, class Function>
Combiner function_combiner(const Function& function) {
  static_assert(Combines<Function, T>,
                "weft: the buffers must be followed by an operator, such as weft::sum; an operator "
                "must be callable, when const, as T(const T&, const T&) on their elements; minloc "
                "and maxloc need elements of weft::Located");
  static const impl::Datatype& type = opaque_type(sizeof(T));
  if constexpr (!Combines<Function, T>) {
    return {};
  } else if constexpr (std::is_empty_v<Function> &&
                       std::is_trivially_default_constructible_v<Function>) {
    static const impl::Operator& op = stateless_operator(apply_stateless<T, Function>, commutative);
    return {&type, &op};
  } else if constexpr (form == Form::blocking) {
    static constexpr FunctionType borrowed{apply<T, Function>, commutative, nullptr, nullptr};
    return {&type, nullptr, static_cast<const void*>(&function), &borrowed};
  } else {
    static_assert(std::is_copy_constructible_v<Function>,
                  "weft: a request keeps a copy of its operator, which must therefore be copyable");
    static constexpr FunctionType copied{
        apply<T, Function>, commutative,
        [](const void* from) {
          return static_cast<void*>(new Function(*static_cast<const Function*>(from)));
        },
        [](void* copy) { delete static_cast<Function*>(copy); }};
    return {&type, nullptr, static_cast<const void*>(&function), &copied};
  }
}

/// How an operator is held during a call: a plain function as a pointer, which is an object.
template <class Op>
using Held = std::conditional_t<std::is_function_v<Op>, std::add_pointer_t<Op>, const Op&>;

template <Form form, class T, class Function>
Combiner combiner_of(const Function& function) {
  return function_combiner<form, T, false>(function);
}

template <Form form, class T, class Function>
Combiner combiner_of(const Commutative<Function>& op) {
  return function_combiner<form, T, true>(op.function);
}

template <Form form, class T, Builtin op>
const Combiner& combiner_of(Predefined<op>) {
  constexpr Category category = category_of<Scalar<T>>();
  static_assert(is_defined(op, category),
                "weft: this predefined operator is not defined for the element type; pass a lambda "
                "that combines two elements");
  static const Combiner combiner = predefined_combiner(op, category, sizeof(Scalar<T>));
  return combiner;
}

template <class Op>
constexpr void require_no_average() {
  static_assert(!std::is_same_v<Op, Average>,
                "weft: an average is over all ranks, which this call is not; divide weft::sum");
}

/// The sum, which the caller then divides.
template <Form form, class T>
const Combiner& combiner_of(Average) {
  static_assert(category_of<Scalar<T>>() >= Category::real,
                "weft: an average needs floating-point values; for integers, divide weft::sum");
  return combiner_of<form, T>(sum);
}

}  // namespace weft::detail
