// Wrappers that say more about a buffer: that a call may resize it, or how it divides into blocks.
#pragma once

#include <weft/detail/access.hpp>
#include <weft/detail/operand.hpp>
#include <weft/detail/values.hpp>
#include <weft/error.hpp>
#include <weft/layout.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

namespace weft {

/// What `resizing` returns.
template <class Value>
class Resizing {
 public:
  explicit Resizing(const detail::Resizer& resizer, std::span<Value> (*elements)(void*))
      : resizer_{resizer}, elements_{elements} {}

 private:
  friend detail::Access;

  [[nodiscard]] detail::Operand operand() const {
    const std::span<Value> now = elements_(resizer_.values.object);
    return {now.data(), now.size_bytes(), sizeof(Value), nullptr, &resizer_};
  }

  detail::Resizer resizer_;
  std::span<Value> (*elements_)(void*);
};

/// What `blocks` returns. Like a span, it refers to what it was made from.
template <class Value>
class Blocks {
 public:
  Blocks(const detail::Operand& whole, const detail::Partition& partition,
         const detail::Shape& shape = {})
      : whole_{whole}, partition_{partition}, shape_{shape} {}

 private:
  friend detail::Access;

  [[nodiscard]] detail::Operand operand() const {
    detail::Operand divided = whole_;
    divided.partition = &partition_;
    return divided;
  }

  detail::Operand whole_;
  detail::Partition partition_;
  detail::Shape shape_;  // keeps the layout of a selection alive
};

/// What `buckets` returns. Like a span, it refers to what it was made from.
template <class Value>
class Buckets {
 public:
  Buckets(const void* buckets, const detail::Partition& partition, const detail::Resizer& resizer)
      : buckets_{buckets}, partition_{partition}, resizer_{resizer} {}

 private:
  friend detail::Access;

  // Its one byte lets a call see that an input is also its output.
  [[nodiscard]] detail::Operand operand() const {
    const bool can_resize = resizer_.resize_bucket != nullptr;
    return {buckets_, 1, sizeof(Value), nullptr, can_resize ? &resizer_ : nullptr, &partition_};
  }

  const void* buckets_;
  detail::Partition partition_;
  detail::Resizer resizer_;
};

/// See <weft/serialized.hpp>.
template <class T>
class Serialized;

namespace detail {

enum class Wrapper { none, selection, resizing, blocks, buckets, serialized };

template <class Value, Wrapper kind>
struct Wrapped {
  using Element = Value;
  static constexpr Wrapper wrapper = kind;
};

template <class Argument, class Bare = std::remove_cvref_t<Argument>>
struct Describe : Wrapped<ElementOf<Argument>, Wrapper::none> {};
template <class Argument, class Value>
struct Describe<Argument, Selection<Value>> : Wrapped<Value, Wrapper::selection> {};
template <class Argument, class Value>
struct Describe<Argument, Resizing<Value>> : Wrapped<Value, Wrapper::resizing> {};
template <class Argument, class Value>
struct Describe<Argument, Blocks<Value>> : Wrapped<Value, Wrapper::blocks> {};
template <class Argument, class Value>
struct Describe<Argument, Buckets<Value>> : Wrapped<Value, Wrapper::buckets> {};
template <class Argument, class T>
struct Describe<Argument, Serialized<T>> : Wrapped<T, Wrapper::serialized> {};

template <class Argument>
using ValueOf = std::remove_const_t<typename Describe<Argument>::Element>;
template <class Argument>
inline constexpr Wrapper wrapper_of = Describe<Argument>::wrapper;
template <class Argument, class Bare = std::remove_cvref_t<Argument>>
inline constexpr bool is_serialized = false;
template <class Argument, class T>
inline constexpr bool is_serialized<Argument, Serialized<T>> = true;
/// Whether a call sets its size, if it is an output.
template <class Argument>
inline constexpr bool resizes =
    wrapper_of<Argument> == Wrapper::resizing || wrapper_of<Argument> == Wrapper::buckets;

/// The calls on serialized values, which <weft/serialized.hpp> defines.
template <Form form>
struct SerializedCalls;

template <class Argument>
Operand operand_of(Argument& argument) {
  if constexpr (wrapper_of<Argument> == Wrapper::none) {
    require_sendable<ValueOf<Argument>>();
    const auto elements = as_span(argument);
    return {elements.data(), elements.size_bytes(), sizeof(ValueOf<Argument>)};
  } else if constexpr (is_serialized<Argument>) {
    static_assert(never<Argument>,
                  "weft: this call takes no serialized value; use it on both sides of a blocking "
                  "or nonblocking message, bcast, gather, scatter, allgather or alltoall");
    return {};
  } else {
    return Access::operand(argument);
  }
}

template <class Values>
concept Resizable = std::ranges::contiguous_range<Values> &&
                    requires(Values& values) { values.resize(std::size_t{}); };

template <class Values>
Container erase_container(Values& values) {
  static_assert(Resizable<Values>,
                "weft: resizing needs a contiguous container with resize(), such as std::vector or "
                "std::string, that is not const");
  return {&values, [](void* object, std::size_t count) -> void* {
            static_cast<Values*>(object)->resize(count);
            return std::ranges::data(*static_cast<Values*>(object));
          }};
}

template <class Values>
concept HasStandardAllocator =
    std::same_as<typename Values::allocator_type, std::allocator<typename Values::value_type>>;

template <class Values>
Resizing<ValueOf<Values>> make_resizing(Values& values, Resizer resizer) {
  require_sendable<ValueOf<Values>>();
  resizer.values = erase_container(values);
  resizer.has_standard_allocator &= HasStandardAllocator<Values>;
  return Resizing<ValueOf<Values>>{
      resizer, [](void* object) { return as_span(*static_cast<Values*>(object)); }};
}

template <class Outer>
Resizer bucket_resizer(Outer& all) {
  const auto resize = [](void* object, std::size_t count) -> void* {
    Outer& outer = *static_cast<Outer*>(object);
    if constexpr (requires { outer.resize(count); }) {
      outer.resize(count);
    } else if (std::ranges::size(outer) != count) {
      throw Error{Errc::count, "the output has " + std::to_string(std::ranges::size(outer)) +
                                   " buckets, but needs " + std::to_string(count)};
    }
    return nullptr;
  };
  const auto resize_bucket = [](void* object, std::size_t block, std::size_t count) -> void* {
    auto& bucket = (*static_cast<Outer*>(object))[block];
    bucket.resize(count);
    return std::ranges::data(bucket);
  };
  return {.values = {&all, resize}, .counts = {}, .resize_bucket = resize_bucket};
}

template <class Data>
auto make_blocks(Data&& data, const Partition& partition) {
  using Result = Blocks<typename Describe<Data>::Element>;
  if constexpr (wrapper_of<Data> == Wrapper::selection) {
    return Result{operand_of(data), partition, Access::shape(data)};
  } else {
    static_assert(wrapper_of<Data> == Wrapper::none, "weft: blocks divides a range or a selection");
    static_assert(Lasting<Data>, "weft: blocks cannot divide a temporary");
    return Result{operand_of(data), partition};
  }
}

template <class Array, class T, class Value>
auto make_blocks(Array&& array, std::span<const Layout<T, Value>> layouts) {
  using Element = ElementOf<Array>;
  static_assert(std::is_same_v<std::remove_const_t<Element>, T>,
                "weft: the layouts were made for another element type");
  static_assert(Lasting<Array>, "weft: blocks cannot divide a temporary");
  const auto elements = as_span(array);
  const auto shape_of = [](const void* all, std::size_t block) -> const Shape& {
    return Access::shape(static_cast<const Layout<T, Value>*>(all)[block]);
  };
  return Blocks<ConstLike<Element, Value>>{{elements.data(), elements.size_bytes(), sizeof(Value)},
                                           {.blocks = layouts.size(),
                                            .layouts = layouts.data(),
                                            .shape_of = shape_of,
                                            .length = elements.size()}};
}

template <class T>
inline constexpr bool is_layout = false;
template <class T, class Value>
inline constexpr bool is_layout<Layout<T, Value>> = true;

}  // namespace detail

/// As an output: the call resizes `values` to just what arrives.
template <class Values>
[[nodiscard]] auto resizing(Values& values) {
  return detail::make_resizing(values, {});
}

/// Also sets `counts` to the number of values in each block that arrived.
template <class Values, class Counts>
[[nodiscard]] auto resizing(Values& values, Counts& counts) {
  static_assert(std::is_same_v<detail::ElementOf<Counts>, std::size_t>,
                "weft: counts are std::size_t");
  return detail::make_resizing(values,
                               {.values = {},
                                .counts = detail::erase_container(counts),
                                .has_standard_allocator = detail::HasStandardAllocator<Counts>});
}

/// Divides `data` into one block for each peer. `parts` holds their counts (`std::size_t`), if they
/// follow each other and fill `data`, or else a `Layout` for each.
template <class Data, class Parts>
[[nodiscard]] auto blocks(Data&& data, const Parts& parts) {
  using Part = detail::ValueOf<const Parts>;
  const std::span<const Part> all = detail::as_span(parts);
  if constexpr (detail::is_layout<Part>) {
    return detail::make_blocks(std::forward<Data>(data), all);
  } else {
    static_assert(std::is_same_v<Part, std::size_t>, "weft: counts are std::size_t");
    return detail::make_blocks(std::forward<Data>(data),
                               {.blocks = all.size(), .counts = all.data()});
  }
}

/// Block `i` is `counts[i]` values from index `offsets[i]` on.
template <class Data>
[[nodiscard]] auto blocks(Data&& data, std::span<const std::size_t> counts,
                          std::span<const std::size_t> offsets) {
  return detail::make_blocks(
      std::forward<Data>(data),
      {.blocks = counts.size(), .counts = counts.data(), .offsets = offsets, .has_offsets = true});
}

/// One block for each peer, each in a contiguous range of its own, as in a vector of vectors. As an
/// output, the call resizes `all` and each bucket if they can be; spans must have the right sizes.
template <std::ranges::random_access_range Outer>
[[nodiscard]] auto buckets(Outer& all) {
  using Bucket = std::remove_reference_t<std::ranges::range_reference_t<Outer>>;
  using Value = detail::ValueOf<Bucket>;
  detail::require_sendable<Value>();
  detail::Partition partition;
  partition.blocks = std::ranges::size(all);
  partition.bucket_of = [](const void* object, std::size_t block) {
    return std::as_bytes(detail::as_span((*static_cast<const Outer*>(object))[block]));
  };
  if constexpr (detail::Resizable<Bucket>) {
    return Buckets<Value>{&all, partition, detail::bucket_resizer(all)};
  } else {
    return Buckets<detail::ElementOf<Bucket>>{&all, partition, {}};
  }
}

}  // namespace weft
