#pragma once

#include <concepts>
#include <initializer_list>
#include <span>

namespace weft::detail {

/// A parameter that takes a braced list as well as a contiguous range. It must not be kept.
template <class T>
struct List : std::span<const T> {
  List() = default;
  List(std::initializer_list<T> items) : std::span<const T>{items.begin(), items.size()} {}
  template <std::convertible_to<std::span<const T>> Range>
  List(Range&& items) : std::span<const T>{items} {}  // NOLINT(*-forwarding-reference-overload)
};

}  // namespace weft::detail
