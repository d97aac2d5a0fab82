#include "data/datatype_builder.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace weft::impl {
namespace {

std::ptrdiff_t checked_distance(std::ptrdiff_t lower, std::ptrdiff_t upper) {
  std::ptrdiff_t distance = 0;
  if (__builtin_sub_overflow(upper, lower, &distance)) {
    fail(Errc::argument, "the datatype is too large: it spans from {} to {}", lower, upper);
  }
  return distance;
}

/// Takes the outer of two bounds, unless only one of them was set on purpose.
template <class IsOuter>
void merge_bound(std::ptrdiff_t& bound, bool& is_set, std::ptrdiff_t other, bool other_is_set,
                 IsOuter is_outer) {
  if (is_set == other_is_set ? is_outer(other, bound) : other_is_set) bound = other;
  is_set = is_set || other_is_set;
}

}  // namespace

DatatypeBuilder& DatatypeBuilder::add_value(Element element, std::size_t size,
                                            std::size_t alignment) {
  made_->element_ = element;
  made_->size_ = made_->element_size_ = size;
  made_->bounds_.upper = made_->bounds_.true_upper = static_cast<std::ptrdiff_t>(size);
  made_->alignment_ = alignment;
  made_->values_ = 1;
  patterns_.append(Pattern::run(size));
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
  patterns_.append(std::move(pattern));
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

DatatypeBuilder& DatatypeBuilder::set_lower_bound(std::ptrdiff_t bound) {
  made_->bounds_.lower = bound;
  made_->bounds_.lower_is_set = true;
  return *this;
}

DatatypeBuilder& DatatypeBuilder::set_upper_bound(std::ptrdiff_t bound) {
  made_->bounds_.upper = bound;
  made_->bounds_.upper_is_set = true;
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
  made.item_ = std::move(patterns_).finish();
  // Two items show the pattern; the loops that walk it do not stop at its count.
  made.array_ = repeat(made.item_, 2, extent);
  made.dense_ = made.size_ == 0 || made.array_.is_run();
  made.view_offset_ = made.dense_ ? made.bounds_.true_lower : 0;
  if (is_basic(made.element_)) made.parts_ = std::vector<Datatype::Part>{};
  return std::move(made_);
}

}  // namespace weft::impl
