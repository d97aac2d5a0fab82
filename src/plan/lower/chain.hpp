// A plan in the form that a network card runs by itself: operations that counters fire.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/ir/step.hpp"

namespace weft::impl {

/// An index among a chain's own counters, which all start at 0.
using CounterIndex = std::uint32_t;

/// Fires once the counter has reached the threshold, so at once if that is 0.
struct Trigger {
  CounterIndex counter = 0;
  std::uint32_t threshold = 0;

  bool operator==(const Trigger&) const = default;
};

enum class Work : std::uint8_t {
  receive,
  send,
  write,      ///< a copy, as a remote write to this very rank
  atomic,     ///< a reduction into one of its operands, as an atomic on this very rank
  add,        ///< nothing but the count, which joins several counters into one
  relay,      ///< an empty write, between two sends. See `Offload::relays_sends`
  processor,  ///< a step that the card cannot do: a thread does it, and counts it
};

struct Deferred {
  Work work{};
  /// A message has twice its index in the plan. Odd indices are ready-to-receive (RTR) tokens,
  /// which go the other way and say that the receive is posted and its memory free.
  Step step;
  Trigger trigger;
  /// Gains 1 when the operation has ended.
  CounterIndex counter = 0;

  /// Of an atomic, the operand that is not its target.
  [[nodiscard]] const Slice& operand() const {
    return step.first == step.target ? step.second : step.first;
  }
};

/// One rank's part in one fragment. `lower` makes it.
struct Chain {
  /// A message's index is below this.
  static constexpr std::uint16_t most_messages = 1 << 9;

  /// To be queued in this order. The receives come first and wait for nothing, since cards defer
  /// none. Every other operation comes after those that it waits for.
  std::vector<Deferred> operations;
  /// For each counter, the value at which it ends.
  std::vector<std::uint32_t> totals;
  /// Fires when all operations have ended.
  Trigger end;
  /// At least the plan's.
  Bytes scratch_size{};
  /// How many of the operations are `Work::processor`.
  std::size_t processor_steps = 0;

  /// How many of the card's queue slots the chain takes.
  [[nodiscard]] std::size_t slots() const { return operations.size() - processor_steps; }
};

}  // namespace weft::impl
