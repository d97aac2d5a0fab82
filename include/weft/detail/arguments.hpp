// The rules for buffer arguments that can be checked while compiling. `Argument` is always
// given as the call deduced it for `Argument&&`, so it tells a temporary from a named object.
#pragma once

#include <weft/buffers.hpp>
#include <weft/detail/operand.hpp>
#include <weft/detail/values.hpp>

#include <type_traits>

// For the templates between a program and the library. A report finds the program's line by the
// library's return address, which so lies in the program's own function, also without optimisation.
#define WEFT_INLINE [[gnu::always_inline]]

namespace weft::detail {

/// Whether an argument is one buffer, or has a block of its own size for each peer.
enum class Parts : bool { whole, blocks };

template <Form form, class Argument, Parts parts>
Operand checked(Argument& argument) {
  constexpr Wrapper wrapper = wrapper_of<Argument>;
  static_assert(form == Form::blocking || wrapper != Wrapper::none || Lasting<Argument>,
                "weft: a temporary would be gone before the request completes; give it a name");
  constexpr bool is_divided = wrapper == Wrapper::blocks || wrapper == Wrapper::buckets;
  static_assert(parts == Parts::blocks || !is_divided,
                "weft: only the per-rank side of a v form takes weft::blocks or weft::buckets");
  static_assert(parts == Parts::whole || is_divided || wrapper == Wrapper::resizing,
                "weft: this argument needs weft::blocks(data, counts) or weft::buckets(vectors), "
                "or as an output weft::resizing(data)");
  return operand_of(argument);
}

template <Form form, class Argument, Parts parts = Parts::whole>
Operand input(Argument& argument) {
  static_assert(wrapper_of<Argument> != Wrapper::resizing, "weft: only an output can be resizing");
  return checked<form, Argument, parts>(argument);
}

template <Form form, class Argument, Parts parts = Parts::whole>
Operand output(Argument& argument) {
  static_assert(!std::is_const_v<typename Describe<Argument>::Element>,
                "weft: a buffer that receives cannot be const");
  static_assert(wrapper_of<Argument> != Wrapper::none || Lasting<Argument>,
                "weft: what is received into a temporary would be lost; give it a name");
  static_assert(form != Form::persistent || !resizes<Argument>,
                "weft: a persistent request cannot resize its output");
  return checked<form, Argument, parts>(argument);
}

/// A buffer that is both.
template <Form form, class Argument, Parts parts = Parts::whole>
Operand in_place(Argument& argument) {
  static_assert(!resizes<Argument>,
                "weft: a call in place cannot resize; give it an input and an output");
  return output<form, Argument, parts>(argument);
}

template <class In, class Out>
constexpr void require_same_values() {
  static_assert(std::is_same_v<Scalar<ValueOf<In>>, Scalar<ValueOf<Out>>>,
                "weft: the input and the output have different element types");
}

}  // namespace weft::detail
