// A buffer with its C++ type erased: what the templates hand to the library.
#pragma once

#include <weft/export.hpp>

#include <cstddef>
#include <span>
#include <utility>

namespace weft::impl {
class Datatype;
}

namespace weft::detail {

enum class Form : unsigned char { blocking, nonblocking, persistent };

/// A `Layout` without its types. Copies share the datatype.
class WEFT_EXPORT Shape {
 public:
  Shape() = default;
  /// An array needs `reach` elements. If it `repeats`, the datatype applies to each of them.
  Shape(const impl::Datatype& type, std::size_t reach, bool repeats) noexcept;
  Shape(const Shape& other) noexcept;
  Shape& operator=(Shape other) noexcept {
    std::swap(type_, other.type_);
    reach_ = other.reach_;
    repeats_ = other.repeats_;
    return *this;
  }
  ~Shape();

  /// Null if it selects nothing.
  [[nodiscard]] const impl::Datatype* type() const { return type_; }
  [[nodiscard]] bool repeats() const { return repeats_; }
  /// The packed size of what it selects from an array of `length` elements. Throws if that is too
  /// short.
  [[nodiscard]] std::size_t bytes_in(std::size_t length) const;

 private:
  const impl::Datatype* type_ = nullptr;
  std::size_t reach_ = 0;
  bool repeats_ = false;
};

/// `Shape::bytes_in` for `Layout::of`, which its errors name.
WEFT_EXPORT std::size_t selected_bytes(const Shape& shape, std::size_t length);

struct Container {
  void* object = nullptr;
  /// Returns the address of the first element.
  void* (*resize)(void* object, std::size_t count) = nullptr;
};

/// What `resizing` was given, or `buckets` as an output.
struct Resizer {
  Container values;
  Container counts;
  /// Set if `values` holds a container for each block. Returns that one's first element.
  void* (*resize_bucket)(void* object, std::size_t block, std::size_t count) = nullptr;
  /// A longer block is refused.
  std::size_t most_bytes = ~std::size_t{0};
  /// Resizing calls no allocator of the program's, and so may happen as a packet is handled.
  bool has_standard_allocator = true;
};

/// What `blocks` was given: counts and perhaps offsets, or else layouts. Or `buckets`, as an input.
struct Partition {
  std::size_t blocks = 0;
  const std::size_t* counts = nullptr;
  std::span<const std::size_t> offsets{};
  bool has_offsets = false;

  const void* layouts = nullptr;
  const Shape& (*shape_of)(const void* layouts, std::size_t block) = nullptr;
  /// How many elements the array has that the layouts select from.
  std::size_t length = 0;

  /// Is given the operand's base.
  std::span<const std::byte> (*bucket_of)(const void* buckets, std::size_t block) = nullptr;
};

struct Operand {
  const void* base = nullptr;
  /// Packed.
  std::size_t bytes = 0;
  std::size_t value_size = 1;
  /// Null where the values lie in a row.
  const impl::Datatype* layout = nullptr;
  const Resizer* resizer = nullptr;
  const Partition* partition = nullptr;
};

}  // namespace weft::detail
