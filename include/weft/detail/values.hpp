// Which C++ types can travel, and how an argument is seen as an array of them.
#pragma once

#include <weft/types.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <new>
#include <span>  // which has the range concepts, at a fraction of the cost of <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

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
inline constexpr bool is_address = std::is_pointer_v<T> || std::ranges::borrowed_range<T>;

/// Whether a copy of its bytes is a copy of it. Only their assignments keep pairs and tuples from
/// being trivially copyable.
template <class T>
inline constexpr bool is_plain = std::is_trivially_copyable_v<T>;
template <class... Members>
inline constexpr bool are_plain =
    (... && (is_plain<Scalar<Members>> && !is_address<Scalar<Members>>));
template <class First, class Second>
inline constexpr bool is_plain<std::pair<First, Second>> = are_plain<First, Second>;
template <class... Members>
inline constexpr bool is_plain<std::tuple<Members...>> = are_plain<Members...>;

template <class T>
constexpr void require_sendable() {
  static_assert(
      is_plain<Scalar<T>>,
      "weft: only trivially copyable values, and pairs and tuples of them, travel as they "
      "are; write weft::serialized(data), from <weft/serialized.hpp>");
  static_assert(!is_address<Scalar<T>>,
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
                  "std::vector<bool> are not; for others write weft::serialized(data)");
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

/// The plain value whose bytes lie there, at any alignment.
template <class T>
T load(const std::byte* from) {
  alignas(T) std::array<std::byte, sizeof(T)> bytes;
  std::memcpy(bytes.data(), from, sizeof(T));
  if constexpr (std::is_trivially_copyable_v<T>) {
    return std::bit_cast<T>(bytes);
  } else {
    return *std::launder(reinterpret_cast<const T*>(bytes.data()));
  }
}

}  // namespace weft::detail
