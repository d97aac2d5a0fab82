// Datatypes: which values an item holds, and where they lie. The terms are those of MPI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <weft/types.hpp>

#include "base/error.hpp"
#include "base/ref.hpp"
#include "data/element.hpp"
#include "data/layout.hpp"
#include "data/view.hpp"

namespace weft::impl {

/// Immutable, and held as `Ref<const Datatype>`. An array of a datatype is made of "items".
class Datatype : public Counted<Datatype> {
 public:
  /// The packed size of one item.
  [[nodiscard]] Bytes size() const { return Bytes{size_}; }
  [[nodiscard]] std::ptrdiff_t lower_bound() const { return bounds_.lower; }
  /// The distance from one item of an array to the next. It may be zero or negative.
  [[nodiscard]] std::ptrdiff_t extent() const { return bounds_.upper - bounds_.lower; }
  [[nodiscard]] std::ptrdiff_t true_lower_bound() const { return bounds_.true_lower; }
  [[nodiscard]] std::ptrdiff_t true_extent() const {
    return bounds_.true_upper - bounds_.true_lower;
  }
  [[nodiscard]] std::size_t alignment() const { return alignment_; }
  /// Whether an array of this type is one run of bytes.
  [[nodiscard]] bool is_dense() const { return dense_; }

  /// The one kind that the type is made of, else `Element::none` or `Element::mixed`.
  [[nodiscard]] Element element() const { return element_; }
  /// The packed size of that kind; without one, that of an item. Never zero.
  [[nodiscard]] Bytes element_size() const { return Bytes{element_size_}; }

  /// An array of `count` items at `base`, which is null if the displacements are addresses.
  [[nodiscard]] View view(const void* base, std::size_t count) const {
    // With all three signed, this is one multiplication and one branch.
    const auto items = static_cast<std::ptrdiff_t>(count);
    std::ptrdiff_t bytes = 0;
    if (items < 0 || __builtin_mul_overflow(items, static_cast<std::ptrdiff_t>(size_), &bytes))
        [[unlikely]] {
      fail(Errc::count, "count {} of a datatype of {} bytes overflows 63 bits", count, size_);
    }
    const auto address = reinterpret_cast<std::uintptr_t>(base) + view_offset_;
    return {.base = reinterpret_cast<std::byte*>(address),
            .layout = dense_ ? nullptr : this,
            .size = Bytes{static_cast<std::size_t>(bytes)}};
  }

  /// The distance in bytes to item `index` of an array. Refuses overflow.
  [[nodiscard]] std::ptrdiff_t offset_of(std::ptrdiff_t index) const;

  // In the next three, a value-index pair counts as two basic values.

  /// How many basic values the first packed `bytes` of an array hold; nothing if they cut one.
  [[nodiscard]] std::optional<std::size_t> values_in(Bytes bytes) const;
  /// The packed size of the first `values` basic values of an array.
  [[nodiscard]] Bytes bytes_of(std::size_t values) const;
  /// Calls `visit(kind, how_many)` for the basic values of `count` items, in packed order.
  void for_each_value(std::size_t count,
                      const std::function<void(Element, std::size_t)>& visit) const;

  /// Where the bytes of one item lie, and those of an endless array.
  [[nodiscard]] const Pattern& item_pattern() const { return item_; }
  [[nodiscard]] const Pattern& array_pattern() const { return array_; }

  /// What an API keeps for as long as the type lasts. Set it before the type is shared.
  mutable std::shared_ptr<void> attachment;

 private:
  friend class DatatypeBuilder;

  struct Bounds {
    std::ptrdiff_t lower = 0;
    std::ptrdiff_t upper = 0;
    std::ptrdiff_t true_lower = 0;
    std::ptrdiff_t true_upper = 0;
    /// A bound that was set on purpose overrides, in every type made from it, those that were not.
    bool lower_is_set = false;
    bool upper_is_set = false;
  };
  struct Part {
    Ref<const Datatype> type;
    std::size_t count;
  };

  Datatype() = default;

  [[nodiscard]] bool has_bounds() const {
    return size_ != 0 || bounds_.lower_is_set || bounds_.upper_is_set;
  }

  std::size_t size_ = 0;
  std::uintptr_t view_offset_ = 0;
  std::size_t element_size_ = 1;
  bool dense_ = true;
  Element element_ = Element::none;
  Bounds bounds_;
  std::size_t alignment_ = 1;
  std::size_t depth_ = 0;
  Pattern item_;
  Pattern array_;
  /// The sequence of values in an item. Empty where they are all of one basic kind.
  std::vector<Part> parts_;
  std::size_t values_ = 0;
};

/// How deeply constructors may be nested. It bounds the stack that walking a type takes.
inline constexpr std::size_t max_datatype_depth = 4096;

/// One datatype for each kind, in their order. Only for `predefined`.
[[nodiscard]] const Datatype* const* make_predefined_datatypes();

/// One value of a kind. It lives for ever.
[[nodiscard]] inline const Datatype& predefined(Element element) {
  static const Datatype* const* const types = make_predefined_datatypes();
  return *types[static_cast<std::size_t>(element)];
}

/// Empty types that, as fields of a `structure`, set its bounds: MPI-1's MPI_LB and MPI_UB.
[[nodiscard]] const Datatype& lower_bound_marker();
[[nodiscard]] const Datatype& upper_bound_marker();

// Constructors. Strides and displacements are in bytes; see `Datatype::offset_of`. Each throws
// where a size or a bound would not fit in 63 bits.

/// `count` items in a row, at `displacement`.
struct Block {
  std::ptrdiff_t displacement;
  std::size_t count;
};

struct Field {
  std::ptrdiff_t displacement;
  std::size_t count;
  const Datatype* type;
};

[[nodiscard]] Ref<const Datatype> contiguous(std::size_t count, const Datatype& type);
/// `count` blocks of `block_length` items, `stride` apart.
[[nodiscard]] Ref<const Datatype> strided(std::size_t count, std::size_t block_length,
                                          std::ptrdiff_t stride, const Datatype& type);
[[nodiscard]] Ref<const Datatype> indexed(std::span<const Block> blocks, const Datatype& type);
/// Pads the extent to the fields' alignment, as a compiler does, unless a field sets a bound.
[[nodiscard]] Ref<const Datatype> structure(std::span<const Field> fields);
[[nodiscard]] Ref<const Datatype> resized(const Datatype& type, std::ptrdiff_t lower_bound,
                                          std::ptrdiff_t extent);

/// The first `kept` packed bytes of `count` items, which may cut one, with the extent of them all.
[[nodiscard]] Ref<const Datatype> narrowed(std::size_t count, const Datatype& type, Bytes kept);

/// Whether the last index of an array varies fastest, as in C, or the first, as in Fortran.
enum class ArrayOrder { row_major, column_major };

/// `length` of a dimension's `size` indices, from `start`.
struct SubarrayDimension {
  std::size_t size;
  std::size_t start;
  std::size_t length;
};

[[nodiscard]] Ref<const Datatype> subarray(std::span<const SubarrayDimension> dimensions,
                                           ArrayOrder order, const Datatype& type);

enum class Distribution { none, block, cyclic };

/// How a dimension's `size` indices are dealt to `processes`, `block_length` at a time.
struct DistributedDimension {
  std::size_t size;
  Distribution distribution;
  /// By default 1 if cyclic, and else an even share.
  std::optional<std::size_t> block_length;
  std::size_t processes;
};

/// The share of an array that falls to `rank` of a row-major grid of processes.
[[nodiscard]] Ref<const Datatype> distributed_array(
    std::span<const DistributedDimension> dimensions, std::size_t rank, ArrayOrder order,
    const Datatype& type);

}  // namespace weft::impl
