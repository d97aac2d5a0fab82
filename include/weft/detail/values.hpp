// Which C++ types can travel, and how an argument is seen as an array of them.
#pragma once

#include <weft/types.hpp>

#include <array>
#include <cstddef>
#include <span>  // which has the range concepts, at a fraction of the cost of <ranges>
#include <type_traits>

namespace weft::detail {

template <class T>
struct Flatten : std::type_identity<T> {};
template <class T, std::size_t n>
struct Flatten<T[n]> : Flatten<std::remove_cv_t<T>> {};
template <class T, std::size_t n>
struct Flatten<std::array<T, n>> : Flatten<std::remove_cv_t<T>> {};
template <class Meaning, class Integer>
struct Flatten<Number<Meaning, Integer>> : std::type_identity<Integer> {};

/// What `T` is made of, if it is an array of any depth or a `Rank` or the like, and else `T`.
template <class T>
using Scalar = typename Flatten<std::remove_cv_t<T>>::type;

template <class T>
constexpr void require_sendable() {
  static_assert(std::is_trivially_copyable_v<T>,
                "weft: only trivially copyable values can be sent; flatten nested containers, or "
                "choose members with weft::members");
  static_assert(!std::is_pointer_v<Scalar<T>> && !std::ranges::borrowed_range<Scalar<T>>,
                "weft: an address means nothing to another rank; to send what it points to, pass "
                "std::span(pointer, count)");
}

/// The elements of a range, or a single value as an array of one.
template <class Argument>
constexpr auto as_span(Argument& argument) {
  if constexpr (std::ranges::contiguous_range<Argument> && std::ranges::sized_range<Argument>) {
    return std::span{std::ranges::data(argument), std::ranges::size(argument)};
  } else {
    static_assert(!std::ranges::range<Argument>,
                  "weft: a range must be contiguous, as std::vector<int> is and std::list and "
                  "std::vector<bool> are not");
    return std::span{__builtin_addressof(argument), 1};
  }
}

/// Const if the elements cannot be written.
template <class Argument>
using ElementOf = typename decltype(as_span(std::declval<Argument&>()))::element_type;

/// Whether the elements are still there after the statement that passes an `Argument&&`.
template <class Argument>
concept Lasting = std::is_lvalue_reference_v<Argument> || std::ranges::borrowed_range<Argument>;

template <class From, class To>
using ConstLike = std::conditional_t<std::is_const_v<From>, const To, To>;

}  // namespace weft::detail
