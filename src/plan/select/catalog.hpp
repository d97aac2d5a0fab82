// Every algorithm but the hierarchical and mapped ones: its name, parameters and what it can serve.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "plan/ir/call.hpp"

namespace weft::impl {

class Arguments;
class PlanBuilder;

/// How many of a fragment's blocks an algorithm puts in one slot of the bank.
enum class SlotUse : std::uint8_t { no_bank, one_block, block_per_peer, block_per_rank };

/// Every algorithm takes any root, and serves calls in place, even on some ranks only.
struct Traits {
  /// How many radices the algorithm takes: none, one, or one for each of two phases. Each is 2 or
  /// more.
  int radices = 0;
  /// For a user who names the algorithm and no radix.
  int usual_radix = 2;
  /// Operands meet in rank order, as a non-commutative operator needs.
  bool keeps_order = true;
  /// It joins blocks into one slice, so a call cannot be cut into fragments.
  bool is_whole = false;
  /// It is quick only if a long call is cut into fragments.
  bool is_pipelined = false;
  /// Some rank's steps, or the hops, grow in proportion to the rank count.
  bool is_linear = false;
  /// It has remote steps, so it serves a whole call and no stage of one.
  bool is_one_sided = false;
  SlotUse slot_use = SlotUse::no_bank;
  int most_ranks = std::numeric_limits<int>::max();

  [[nodiscard]] constexpr bool needs_bank() const { return slot_use != SlotUse::no_bank; }
  /// Neither the model nor `weft tune` chooses it: its time leaves out the exposing of memory.
  [[nodiscard]] constexpr bool is_only_on_request() const { return is_one_sided; }
  [[nodiscard]] std::size_t blocks_in_slot(int ranks) const;
};

struct Algorithm {
  Collective kind;
  std::string_view name;
  Traits traits;
  void (*write)(PlanBuilder& plan, const Arguments& arguments);
};

/// The algorithms of one collective are adjacent.
std::span<const Algorithm> all_algorithms();
std::span<const Algorithm> algorithms_of(Collective kind);

/// What a call, or one stage of it, asks of an algorithm.
struct Requirements {
  int ranks = 1;
  /// Of each block, where they are equal.
  std::size_t bytes = 0;
  std::size_t element = 1;
  bool commutative = true;
  /// Of the longest slot, or 0 if the ranks may use no bank.
  std::size_t slot_size = 0;
};

/// Why the algorithm cannot serve, in words that follow its name. Empty if it can.
std::string_view why_unsupported(const Algorithm& algorithm, const Requirements& needs);

}  // namespace weft::impl
