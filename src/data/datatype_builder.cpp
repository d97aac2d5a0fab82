// The builder of datatypes, and the constructors that stand on it.
#include "data/datatype_builder.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>
#include <utility>

#include "data/strided_run.hpp"

namespace weft::impl {
namespace {

std::ptrdiff_t checked_distance(std::ptrdiff_t lower, std::ptrdiff_t upper) {
  if (std::ptrdiff_t span = 0; !__builtin_sub_overflow(upper, lower, &span)) return span;
  fail(Errc::argument, "the datatype is too large: it spans from {} to {}", lower, upper);
}

/// Takes the outer of two bounds, unless only one of them was set on purpose.
template <class IsOuter>
void merge_bound(std::ptrdiff_t& bound, bool& is_set, std::ptrdiff_t other, bool other_is_set,
                 IsOuter is_outer) {
  if (is_set == other_is_set ? is_outer(other, bound) : other_is_set) bound = other;
  is_set = is_set || other_is_set;
}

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
  return builder.set_bounds(0, offset(size)).finish();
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

DatatypeBuilder& DatatypeBuilder::add_value(Element element, std::size_t size,
                                            std::size_t alignment) {
  made_->element_ = element;
  made_->size_ = made_->element_size_ = size;
  made_->bounds_.upper = made_->bounds_.true_upper = static_cast<std::ptrdiff_t>(size);
  made_->alignment_ = alignment;
  made_->values_ = 1;
  append_pattern(patterns_, Pattern::run(size));
  return *this;
}

DatatypeBuilder& DatatypeBuilder::add(const Datatype& type, Block block, std::size_t repeats,
                                      std::ptrdiff_t stride) {
  if (type.depth_ >= max_datatype_depth) {
    fail(Errc::type, "datatypes cannot be nested more than {} deep", max_datatype_depth);
  }
  made_->depth_ = std::max(made_->depth_, type.depth_ + 1);
  if (block.count == 0 || repeats == 0 || !type.has_bounds()) return *this;

  std::ptrdiff_t lowest = block.displacement;
  std::ptrdiff_t highest = block.displacement;
  for (const std::ptrdiff_t reach :
       {checked_product(block.count - 1, type.extent()), checked_product(repeats - 1, stride)}) {
    std::ptrdiff_t& end = reach < 0 ? lowest : highest;
    end = checked_sum(end, reach);
  }
  widen_bounds(type, lowest, highest);
  if (type.size_ == 0) return *this;

  add_values(type, checked_product(block.count, repeats));
  Pattern pattern = repeat(repeat(type.item_, block.count, type.extent()), repeats, stride);
  pattern.offset += block.displacement;
  append_pattern(patterns_, std::move(pattern));
  return *this;
}

/// Takes in items of `type` that start from `lowest` to `highest`.
void DatatypeBuilder::widen_bounds(const Datatype& type, std::ptrdiff_t lowest,
                                   std::ptrdiff_t highest) {
  Datatype::Bounds& bounds = made_->bounds_;
  const Datatype::Bounds& other = type.bounds_;
  const std::ptrdiff_t lower = checked_sum(lowest, other.lower);
  const std::ptrdiff_t upper = checked_sum(highest, other.upper);
  if (!made_->has_bounds()) {
    bounds.lower = lower;
    bounds.upper = upper;
  }
  merge_bound(bounds.lower, bounds.lower_is_set, lower, other.lower_is_set, std::less{});
  merge_bound(bounds.upper, bounds.upper_is_set, upper, other.upper_is_set, std::greater{});
  if (type.size_ == 0) return;

  const bool first = made_->size_ == 0;
  const std::ptrdiff_t true_lower = checked_sum(lowest, other.true_lower);
  const std::ptrdiff_t true_upper = checked_sum(highest, other.true_upper);
  bounds.true_lower = first ? true_lower : std::min(bounds.true_lower, true_lower);
  bounds.true_upper = first ? true_upper : std::max(bounds.true_upper, true_upper);
  checked_distance(bounds.true_lower, bounds.true_upper);
}

void DatatypeBuilder::add_values(const Datatype& type, std::size_t count) {
  Datatype& made = *made_;
  made.size_ = checked_sum(made.size_, checked_product(count, type.size_));
  made.values_ += count * type.values_;
  made.alignment_ = std::max(made.alignment_, type.alignment_);
  const bool uniform = made.element_ == Element::none || made.element_ == type.element_;
  made.element_ = uniform ? type.element_ : Element::mixed;
  made.element_size_ = made.element_ == Element::mixed ? made.size_ : type.element_size_;
  if (!made.parts_.empty() && made.parts_.back().type == &type) {
    made.parts_.back().count += count;
  } else {
    made.parts_.push_back({&type, count});
  }
}

DatatypeBuilder& DatatypeBuilder::set_bounds(std::optional<std::ptrdiff_t> lower,
                                             std::optional<std::ptrdiff_t> upper) {
  Datatype::Bounds& bounds = made_->bounds_;
  if (lower) std::tie(bounds.lower, bounds.lower_is_set) = std::pair{*lower, true};
  if (upper) std::tie(bounds.upper, bounds.upper_is_set) = std::pair{*upper, true};
  return *this;
}

DatatypeBuilder& DatatypeBuilder::pad_to_alignment() {
  Datatype::Bounds& bounds = made_->bounds_;
  if (bounds.lower_is_set || bounds.upper_is_set) return *this;
  const std::size_t excess = checked_distance(bounds.lower, bounds.upper) % made_->alignment_;
  if (excess != 0) bounds.upper = checked_sum(bounds.upper, made_->alignment_ - excess);
  return *this;
}

DatatypeBuilder& DatatypeBuilder::name_pair(Element pair) {
  made_->element_ = pair;
  made_->element_size_ = made_->size_;
  return *this;
}

Ref<const Datatype> DatatypeBuilder::finish() {
  Datatype& made = *made_;
  // Without data, a bound that no marker sets is 0, as it is for programs built against MPICH.
  if (made.size_ == 0 && !made.bounds_.lower_is_set) made.bounds_.lower = 0;
  if (made.size_ == 0 && !made.bounds_.upper_is_set) made.bounds_.upper = 0;
  const std::ptrdiff_t extent = checked_distance(made.bounds_.lower, made.bounds_.upper);
  made.item_ = join_patterns(std::move(patterns_));
  // Two items show the pattern; the loops that walk it do not stop at its count.
  made.array_ = repeat(made.item_, 2, extent);
  made.dense_ = made.size_ == 0 || made.array_.is_run();
  made.view_offset_ = made.dense_ ? made.bounds_.true_lower : 0;
  if (is_basic(made.element_)) made.parts_ = std::vector<Datatype::Part>{};
  return std::move(made_);
}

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
  const std::ptrdiff_t upper_bound = checked_sum(lower_bound, extent);
  return DatatypeBuilder{}.add(type, {0, 1}).set_bounds(lower_bound, upper_bound).finish();
}

Ref<const Datatype> narrowed(std::size_t count, const Datatype& type, Bytes kept) {
  const std::size_t whole_items = kept / type.size();
  DatatypeBuilder builder;
  builder.add(type, {0, whole_items});
  View rest = type.view(nullptr, count).part(whole_items * type.size(), kept % type.size());
  for (std::array<StridedRun, 64> runs; rest.size != 0;) {
    const ListedRuns listed = list_runs(rest, runs);
    for (const StridedRun& run : std::span{runs}.first(listed.runs)) {
      builder.add(predefined(Element::byte), {run.offset, run.length}, run.count, run.stride);
    }
    rest = rest.part(listed.bytes, rest.size - listed.bytes);
  }
  const std::ptrdiff_t extent = checked_product(count, type.extent());
  return builder.set_bounds(0, extent).finish();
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
