// Random nested datatypes, each beside its typemap as the MPI standard spells it out.
#pragma once

#include <cstddef>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "data/datatype.hpp"

namespace weft::impl::test {

struct Entry {
  Element element;
  std::ptrdiff_t displacement;
};

struct Typemap {
  Ref<const Datatype> type;
  std::string description;
  std::vector<Entry> entries;
  /// The bounds of everything that it was made from; padding moves the upper ones.
  std::vector<std::ptrdiff_t> lowers, uppers;
  std::vector<std::ptrdiff_t> lower_markers, upper_markers;

  [[nodiscard]] std::ptrdiff_t lower() const;
  [[nodiscard]] std::ptrdiff_t extent() const;
  /// The displacement of each packed byte of `count` items.
  [[nodiscard]] std::vector<std::ptrdiff_t> bytes(std::size_t count) const;
};

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_{seed} {}

  /// Both ends are included.
  std::ptrdiff_t between(std::ptrdiff_t low, std::ptrdiff_t high) {
    return std::uniform_int_distribution<std::ptrdiff_t>{low, high}(engine_);
  }
  std::size_t below(std::size_t end) { return engine_() % end; }
  std::vector<std::byte> bytes(std::size_t count);
  /// Made only of `element`, if one is given.
  Typemap typemap(int depth, std::optional<Element> element = {});

 private:
  std::mt19937_64 engine_;
};

/// Random memory under an array of a datatype, with a margin on both sides.
class Array {
 public:
  Array(const Typemap& map, std::size_t count, Random& random);

  [[nodiscard]] void* base() { return memory_.data() + origin_; }
  [[nodiscard]] View view() { return type_->view(base(), count_); }
  [[nodiscard]] const std::vector<std::byte>& memory() const { return memory_; }
  [[nodiscard]] bool overlaps_itself() const;
  [[nodiscard]] std::vector<std::byte> packed() const;
  void unpack(const std::vector<std::byte>& packed, std::size_t skip = 0);

 private:
  Ref<const Datatype> type_;
  std::size_t count_;
  std::vector<std::ptrdiff_t> displacements_;
  std::ptrdiff_t origin_;
  std::vector<std::byte> memory_;
};

}  // namespace weft::impl::test
