// Calls that give their result as a value.
#pragma once

#include <weft/buffers.hpp>
#include <weft/future.hpp>

#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {

template <class T>
concept Object = std::is_object_v<T>;

template <class Argument>
concept SingleValue = !std::ranges::range<Argument> && wrapper_of<Argument> == Wrapper::none;

/// Whether the caller would see what a call writes there.
template <class Argument>
inline constexpr bool is_writable = !std::is_const_v<typename Describe<Argument>::Element> &&
                                    (wrapper_of<Argument> != Wrapper::none || Lasting<Argument>);

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t n>
inline constexpr bool is_std_array<std::array<T, n>> = true;

/// A type that owns as many values as the argument has: its own type, or else a vector.
template <class Argument, class Bare = std::remove_cvref_t<Argument>>
using Owned = std::conditional_t<SingleValue<Argument> || is_std_array<Bare> || Resizable<Bare>,
                                 Bare, std::vector<ValueOf<Argument>>>;

/// A result, as the output of a call.
template <class Result>
decltype(auto) as_output(Result& result) {
  if constexpr (Resizable<Result>) {
    return resizing(result);
  } else {
    return result;
  }
}

/// Runs `call(in, result)`, and gives the result or a future of it. The future keeps an input that
/// is a temporary or a single value.
template <Form form, class Result, class In>
auto giving(In&& in, const auto& call) {
  if constexpr (form == Form::blocking) {
    Result result{};
    call(in, result);
    return result;
  } else {
    constexpr bool is_kept = SingleValue<In> || !std::is_lvalue_reference_v<In>;
    using Kept = std::conditional_t<is_kept, std::remove_cvref_t<In>, In>;
    struct Both {
      explicit Both(In&& given) : in(std::forward<In>(given)) {}
      Kept in;
      std::optional<Result> result{std::in_place};
    };
    auto both = std::make_shared<Both>(std::forward<In>(in));
    Both& kept = *both;
    return Future<Result>{{std::move(both), &kept.result},
                          [&] { return call(kept.in, *kept.result); }};
  }
}

}  // namespace weft::detail
