// Finds the earlier steps that a step must follow because their slices overlap.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory_resource>
#include <vector>

#include "plan/ir/plan.hpp"

namespace weft::impl {

inline constexpr StepIndex no_step = std::numeric_limits<StepIndex>::max();

struct Dependency {
  StepIndex earlier;
  StepIndex later;

  auto operator<=>(const Dependency&) const = default;
};

/// Remembers, for each run of bytes, its last writer and its readers since. An access costs a
/// logarithmic search, and constant time for each dependency that it finds.
class Hazards {
 public:
  /// Slices of `output` run on into the next block after `block_size` bytes, unless that is 0.
  Hazards(std::size_t block_size, std::pmr::memory_resource* memory);

  void read(StepIndex step, Slice slice);
  void write(StepIndex step, Slice slice);
  void order(StepIndex earlier, StepIndex later);

  /// Sorted, without repeats.
  [[nodiscard]] std::pmr::vector<Dependency> take_dependencies();

 private:
  static constexpr std::uint32_t no_reader = std::numeric_limits<std::uint32_t>::max();

  struct Position {
    Space space;
    std::size_t block;
    std::size_t offset;

    auto operator<=>(const Position&) const = default;
  };
  /// Readers form linked lists, so that the halves of a run that is cut share theirs.
  struct Reader {
    StepIndex step;
    std::uint32_t next;
  };
  struct History {
    StepIndex writer = no_step;
    std::uint32_t readers = no_reader;
  };
  /// Each run lasts until the next one starts.
  using Runs = std::pmr::map<Position, History>;

  Runs::iterator cut(Slice slice, std::size_t at);

  std::size_t block_size_;
  Runs runs_;
  std::pmr::vector<Reader> readers_;
  std::pmr::vector<Dependency> dependencies_;
};

}  // namespace weft::impl
