// Data that is not contiguous: a column, a face of a box, scattered entries, some of a struct.
#pragma once

#include <weft/detail/access.hpp>
#include <weft/detail/list.hpp>
#include <weft/detail/operand.hpp>
#include <weft/detail/values.hpp>
#include <weft/export.hpp>

#include <bit>
#include <cstddef>
#include <span>
#include <type_traits>

namespace weft {

/// What a layout picks from one array. It can stand wherever a range of `Value` can.
template <class Value>
class Selection {
 public:
  Selection(const detail::Shape& shape, const void* base, std::size_t length)
      : shape_{shape}, base_{base}, bytes_{detail::selected_bytes(shape, length)} {}

  /// How many values it holds.
  [[nodiscard]] std::size_t size() const { return bytes_ / sizeof(Value); }

 private:
  friend detail::Access;

  [[nodiscard]] detail::Operand operand() const {
    return {.base = base_, .bytes = bytes_, .value_size = sizeof(Value), .layout = shape_.type()};
  }

  detail::Shape shape_;
  const void* base_;
  std::size_t bytes_;
};

/// Picks values from arrays of `T`. It is immutable, cheap to copy, and worth making only once.
/// A default-constructed one picks nothing.
template <class T, class Value = T>
class Layout {
 public:
  Layout() = default;
  explicit Layout(const detail::Shape& shape) : shape_{shape} { detail::require_sendable<Value>(); }

  /// Throws if the layout reaches past the end of `array`.
  template <class Array>
  [[nodiscard]] auto of(Array&& array) const {
    using Element = detail::ElementOf<Array>;
    static_assert(std::is_same_v<std::remove_const_t<Element>, T>,
                  "weft: the layout was made for another element type");
    static_assert(detail::Lasting<Array>, "weft: a layout cannot select from a temporary");
    const auto elements = detail::as_span(array);
    return Selection<detail::ConstLike<Element, Value>>{shape_, elements.data(), elements.size()};
  }

 private:
  friend detail::Access;

  detail::Shape shape_;
};

/// `count` runs of `length` elements, whose starts are `stride` apart from `start` on.
struct Strides {
  std::size_t start = 0;
  std::size_t count = 0;
  std::size_t stride = 1;
  std::size_t length = 1;
};

/// `length` of the `size` indices in one dimension of an array, from `start` on.
struct Extent {
  std::size_t size = 0;
  std::size_t start = 0;
  std::size_t length = 0;
};

namespace detail {

struct Member {
  std::ptrdiff_t offset;
  std::size_t size;
};

WEFT_EXPORT Shape strided_shape(std::size_t element_size, const Strides& strides);
WEFT_EXPORT Shape subarray_shape(std::size_t element_size, std::span<const Extent> extents);
WEFT_EXPORT Shape indexed_shape(std::size_t element_size, std::span<const std::size_t> indices);
WEFT_EXPORT Shape members_shape(std::size_t element_size, std::span<const Member> members);

template <class First, class... Others>
struct CommonValue
    : std::conditional<(std::is_same_v<First, Others> && ...), std::remove_all_extents_t<First>,
                       std::conditional_t<(std::is_same_v<Scalar<First>, Scalar<Others>> && ...),
                                          Scalar<First>, std::byte>> {};

}  // namespace detail

template <class T>
[[nodiscard]] Layout<T> strided(const Strides& strides) {
  return Layout<T>{detail::strided_shape(sizeof(T), strides)};
}

/// A box in an array whose last index varies fastest.
template <class T>
[[nodiscard]] Layout<T> subarray(detail::List<Extent> extents) {
  return Layout<T>{detail::subarray_shape(sizeof(T), extents)};
}

/// The elements at these indices, in this order.
template <class T>
[[nodiscard]] Layout<T> indexed(detail::List<std::size_t> indices) {
  return Layout<T>{detail::indexed_shape(sizeof(T), indices)};
}

/// These members of every element. Its values have the members' type if they share one, and else
/// are `std::byte`. The other members need not be trivially copyable.
template <class T, class... Type, class... Owner>
[[nodiscard]] auto members(Type Owner::*... pointers) {
  (detail::require_sendable<Type>(), ...);
  static_assert(!(std::is_const_v<Type> || ...), "weft: a const member cannot be in a layout");
  // In the Itanium C++ ABI a pointer to a data member is its offset.
  const detail::Member chosen[] = {
      {std::bit_cast<std::ptrdiff_t>(static_cast<Type T::*>(pointers)), sizeof(Type)}...};
  using Value = typename detail::CommonValue<Type...>::type;
  return Layout<T, Value>{detail::members_shape(sizeof(T), chosen)};
}

}  // namespace weft
