#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "plan/ir/step.hpp"

namespace weft::impl {

using StepIndex = std::uint32_t;

/// For a copy whose target is too short.
[[noreturn, gnu::cold]] void refuse_own_block(std::size_t size, std::size_t room);

/// What a mapped plan lets the other ranks reach of one of this rank's buffers.
struct SharedBlock {
  /// Of `input` or `output`. It is empty where nothing is open.
  Slice block;
  /// Rank r gets block r, and `block` is the first. Else all get `block` itself.
  bool is_by_rank = false;
};

/// One rank's part in one fragment of a collective: a graph of steps. `PlanBuilder` writes it.
struct Plan {
  /// In the order written, so that every step comes after those that it depends on.
  std::vector<Step> steps;
  /// For each step, how many must finish before it starts.
  std::vector<std::uint32_t> dependency_counts;
  /// The lists of `dependents`, end to end, and where each starts (one more entry than steps).
  std::vector<StepIndex> dependent_lists;
  std::vector<std::uint32_t> dependent_starts;

  Bytes scratch_size{};
  /// Without messages, the steps also run without deadlock one by one in the order written.
  bool has_messages = false;
  /// Whether it signals or writes in a bank slot, and so must wait until that slot is free.
  bool writes_bank = false;
  /// What other ranks may put into, if it has remote steps. The same on all ranks.
  std::optional<Space> exposed;
  /// Of an exposed `output`, how many of its equal blocks.
  std::uint32_t exposed_blocks = 0;
  /// What the others name as this rank's `peer_input` and `peer_output`. Their steps may touch it
  /// at any time between this rank's entering the call and its leaving.
  std::array<SharedBlock, 2> opened;

  [[nodiscard]] std::span<const StepIndex> dependents(StepIndex step) const {
    return std::span{dependent_lists}.subspan(dependent_starts[step],
                                              dependent_starts[step + 1] - dependent_starts[step]);
  }
};

}  // namespace weft::impl
