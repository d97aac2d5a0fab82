#include <weft/layout.hpp>

#include <algorithm>
#include <vector>

#include "api/edge.hpp"
#include "data/datatype.hpp"
#include "data/datatype_builder.hpp"

namespace weft::detail {
namespace {

using impl::checked_product;
using TypeRef = impl::Ref<const impl::Datatype>;

const impl::Datatype& byte() { return impl::predefined(impl::Element::byte); }

/// Reductions bring their own type, so a layout only needs to know where the bytes are.
TypeRef element(std::size_t size) { return impl::contiguous(size, byte()); }

/// A shape that fits any array that holds its last byte.
Shape placed_once(const TypeRef& type, std::size_t element_size) {
  if (type->size() == 0) return {};
  return {*type, (type->true_lower_bound() + type->true_extent()) / element_size, false};
}

}  // namespace

Shape::Shape(const impl::Datatype& type, std::size_t reach, bool repeats) noexcept
    : type_{&type}, reach_{reach}, repeats_{repeats} {
  intrusive_ptr_add_ref(type_);
}

Shape::Shape(const Shape& other) noexcept
    : type_{other.type_}, reach_{other.reach_}, repeats_{other.repeats_} {
  if (type_ != nullptr) intrusive_ptr_add_ref(type_);
}

Shape::~Shape() {
  if (type_ != nullptr) intrusive_ptr_release(type_);
}

std::size_t Shape::bytes_in(std::size_t length) const {
  if (type_ == nullptr) return 0;
  if (length < reach_) {
    fail(Errc::buffer, "the layout needs an array of {} elements, but this one has {}", reach_,
         length);
  }
  return type_->size() * (repeats_ ? length : 1);
}

std::size_t selected_bytes(const Shape& shape, std::size_t length) {
  return as_call("Layout::of", [&] { return shape.bytes_in(length); });
}

Shape strided_shape(std::size_t element_size, const Strides& strides) {
  return as_call("strided", [&] {
    if (strides.count > 1 && strides.stride < strides.length) {
      fail(Errc::argument, "runs of length {} overlap at stride {}", strides.length,
           strides.stride);
    }
    const TypeRef runs =
        impl::strided(strides.count, strides.length, checked_product(strides.stride, element_size),
                      *element(element_size));
    const impl::Block start{checked_product(strides.start, element_size), 1};
    return placed_once(impl::indexed({&start, 1}, *runs), element_size);
  });
}

Shape subarray_shape(std::size_t element_size, std::span<const Extent> extents) {
  return as_call("subarray", [&]() -> Shape {
    if (extents.empty()) fail(Errc::dimensions, "an array needs at least one dimension");
    std::vector<impl::SubarrayDimension> dimensions;
    for (const auto& [size, start, length] : extents) {
      if (start > size || length > size - start) {
        fail(Errc::argument, "start {} and length {} do not fit dimension {}, of size {}", start,
             length, dimensions.size(), size);
      }
      dimensions.push_back({size, start, length});
    }
    if (std::ranges::count(extents, 0U, &Extent::length) != 0) return {};
    const TypeRef box =
        impl::subarray(dimensions, impl::ArrayOrder::row_major, *element(element_size));
    return {*box, box->extent() / element_size, false};
  });
}

Shape indexed_shape(std::size_t element_size, std::span<const std::size_t> indices) {
  return as_call("indexed", [&] {
    std::vector<impl::Block> places;
    places.reserve(indices.size());
    for (const std::size_t index : indices) {
      places.push_back({checked_product(index, element_size), 1});
    }
    return placed_once(impl::indexed(places, *element(element_size)), element_size);
  });
}

Shape members_shape(std::size_t element_size, std::span<const Member> members) {
  return as_call("members", [&]() -> Shape {
    std::vector<impl::Block> places;
    for (const Member& member : members) places.push_back({member.offset, member.size});
    const auto extent = static_cast<std::ptrdiff_t>(element_size);
    return {*impl::resized(*impl::indexed(places, byte()), 0, extent), 0, true};
  });
}

}  // namespace weft::detail
