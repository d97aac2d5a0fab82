// The one place where datatypes are put together; every constructor is a few calls of it.
#pragma once

#include <cstddef>

#include "base/error.hpp"
#include "data/datatype.hpp"
#include "data/layout.hpp"

namespace weft::impl {

std::ptrdiff_t checked_sum(auto a, auto b) {
  if (std::ptrdiff_t sum = 0; !__builtin_add_overflow(a, b, &sum)) return sum;
  fail(Errc::argument, "the datatype is too large: {} + {} overflows 63 bits", a, b);
}

std::ptrdiff_t checked_product(auto a, auto b) {
  if (std::ptrdiff_t product = 0; !__builtin_mul_overflow(a, b, &product)) return product;
  fail(Errc::argument, "the datatype is too large: {} * {} overflows 63 bits", a, b);
}

class DatatypeBuilder {
 public:
  /// Makes the type one value of a basic kind.
  DatatypeBuilder& add_value(Element element, std::size_t size, std::size_t alignment);
  /// Appends `repeats` copies of `block`, `stride` apart.
  DatatypeBuilder& add(const Datatype& type, Block block, std::size_t repeats = 1,
                       std::ptrdiff_t stride = 0);

  // These come after all that is added.
  DatatypeBuilder& set_bounds(std::optional<std::ptrdiff_t> lower,
                              std::optional<std::ptrdiff_t> upper);
  DatatypeBuilder& pad_to_alignment();
  /// Makes the two values that were added one element for reductions.
  DatatypeBuilder& name_pair(Element pair);

  [[nodiscard]] Ref<const Datatype> finish();

 private:
  void widen_bounds(const Datatype& type, std::ptrdiff_t lowest, std::ptrdiff_t highest);
  void add_values(const Datatype& type, std::size_t count);

  Ref<Datatype> made_{new Datatype};
  std::vector<Pattern> patterns_;
};

}  // namespace weft::impl
