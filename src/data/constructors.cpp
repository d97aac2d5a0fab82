// The constructors of derived datatypes.
#include <algorithm>
#include <array>

#include "data/datatype.hpp"
#include "data/datatype_builder.hpp"
#include "data/strips.hpp"

namespace weft::impl {
namespace {

/// Of `size` indices: `length` in a row from `start`, and again every `period`.
struct Selection {
  std::size_t size;
  std::size_t start;
  std::size_t length;
  std::size_t period;
};

/// The selected items of a one-dimensional array, with the bounds of the whole.
Ref<const Datatype> select(const Selection& selection, const Datatype& type) {
  const auto [size, start, length, period] = selection;
  const auto offset = [&](std::size_t index) { return checked_product(index, type.extent()); };
  DatatypeBuilder builder;
  if (start < size) {
    const std::size_t periods = (size - start) / period;
    const std::size_t rest = (size - start) % period;
    if (periods != 0) builder.add(type, {offset(start), length}, periods, offset(period));
    builder.add(type, {offset(size - rest), std::min(rest, length)});
  }
  return builder.set_lower_bound(0).set_upper_bound(offset(size)).finish();
}

Ref<const Datatype> select(std::vector<Selection> dimensions, ArrayOrder order,
                           const Datatype& type) {
  if (dimensions.empty()) fail(Errc::dimensions, "an array needs at least one dimension");
  if (order == ArrayOrder::row_major) std::ranges::reverse(dimensions);
  Ref<const Datatype> result = &type;
  for (const Selection& dimension : dimensions) result = select(dimension, *result);
  return result;
}

std::size_t block_length_of(const DistributedDimension& dimension, std::size_t index) {
  const auto& [size, distribution, block_length, processes] = dimension;
  if (distribution == Distribution::none) return size;
  if (block_length == std::size_t{0}) {
    fail(Errc::argument, "dimension {} is dealt in blocks of 0", index);
  }
  if (distribution == Distribution::cyclic) return block_length.value_or(1);
  const std::size_t even_share = (size + processes - 1) / processes;
  if (block_length && *block_length < even_share) {
    fail(Errc::argument, "{} blocks of {} do not cover the {} indices of dimension {}", processes,
         *block_length, size, index);
  }
  return block_length.value_or(even_share);
}

}  // namespace

Ref<const Datatype> contiguous(std::size_t count, const Datatype& type) {
  return DatatypeBuilder{}.add(type, {0, count}).finish();
}

Ref<const Datatype> strided(std::size_t count, std::size_t block_length, std::ptrdiff_t stride,
                            const Datatype& type) {
  return DatatypeBuilder{}.add(type, {0, block_length}, count, stride).finish();
}

Ref<const Datatype> indexed(std::span<const Block> blocks, const Datatype& type) {
  DatatypeBuilder builder;
  for (const Block& block : blocks) builder.add(type, block);
  return builder.finish();
}

Ref<const Datatype> structure(std::span<const Field> fields) {
  DatatypeBuilder builder;
  for (const Field& field : fields) builder.add(*field.type, {field.displacement, field.count});
  return builder.pad_to_alignment().finish();
}

Ref<const Datatype> resized(const Datatype& type, std::ptrdiff_t lower_bound,
                            std::ptrdiff_t extent) {
  return DatatypeBuilder{}
      .add(type, {0, 1})
      .set_lower_bound(lower_bound)
      .set_upper_bound(checked_sum(lower_bound, extent))
      .finish();
}

Ref<const Datatype> narrowed(std::size_t count, const Datatype& type, Bytes kept) {
  const std::size_t whole_items = kept / type.size();
  DatatypeBuilder builder;
  builder.add(type, {0, whole_items});
  View rest = type.view(nullptr, count).part(whole_items * type.size(), kept % type.size());
  for (std::array<Strip, 64> strips; rest.size != 0;) {
    const Listed listed = list_strips(rest, strips);
    for (const Strip& strip : std::span{strips}.first(listed.strips)) {
      builder.add(predefined(Element::byte), {strip.offset, strip.length}, strip.count,
                  strip.stride);
    }
    rest = rest.part(listed.bytes, rest.size - listed.bytes);
  }
  const std::ptrdiff_t extent = checked_product(count, type.extent());
  return builder.set_lower_bound(0).set_upper_bound(extent).finish();
}

Ref<const Datatype> subarray(std::span<const SubarrayDimension> dimensions, ArrayOrder order,
                             const Datatype& type) {
  std::vector<Selection> selections;
  for (const auto [size, start, length] : dimensions) {
    if (start > size || length > size - start) {
      fail(Errc::argument, "{} indices from {} do not fit in dimension {}, which has {}", length,
           start, selections.size(), size);
    }
    selections.push_back({size, start, length, size});
  }
  return select(std::move(selections), order, type);
}

Ref<const Datatype> distributed_array(std::span<const DistributedDimension> dimensions,
                                      std::size_t rank, ArrayOrder order, const Datatype& type) {
  std::vector<Selection> selections(dimensions.size());
  std::size_t outer_rank = rank;
  for (std::size_t index = dimensions.size(); index-- != 0;) {
    const DistributedDimension& dimension = dimensions[index];
    const std::size_t processes = dimension.processes;
    if (processes == 0) fail(Errc::argument, "dimension {} is dealt to 0 processes", index);
    if (dimension.distribution == Distribution::none && processes != 1) {
      fail(Errc::argument, "dimension {} is not distributed, but has {} processes", index,
           processes);
    }
    const std::size_t length = std::min(block_length_of(dimension, index), dimension.size);
    const std::size_t period = checked_product(length, processes);
    selections[index] = {dimension.size, outer_rank % processes * length, length, period};
    outer_rank /= processes;
  }
  if (outer_rank != 0) fail(Errc::rank, "rank {} lies outside the grid of processes", rank);
  return select(std::move(selections), order, type);
}

}  // namespace weft::impl
