// Proves a collective call right by running every rank's plans on symbols.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "plan/select/schedule.hpp"

namespace weft::impl {

struct Contract;

/// One rank's view of the call, and what it would run.
struct Participant {
  Call call;
  TeamInfo team_info;
  Ref<const Schedule> schedule;
};

struct Flaw {
  enum class Kind : std::uint8_t {
    disagreement,     ///< ranks differ in algorithm, ring or fragments
    malformed,        ///< a step or a plan breaks a rule of step.hpp or plan.hpp
    out_of_bounds,    ///< a slice leaves its buffer or fragment, or the rank has no such buffer
    forbidden_write,  ///< to input, to another's slot, or to output that must be left alone
    undefined_read,
    size_mismatch,  ///< between a send and its receive
    wrong_result,   ///< also: a barrier lets a rank leave early
    operand_order,
    different_bits,  ///< the ranks of an allreduce order or bracket its operands differently
    deadlock,
    race,
    bank_reuse,  ///< a write to a slot can overtake an earlier call that still uses it
  };

  Kind kind;
  /// Names the fragment, the ranks and the steps.
  std::string counterexample;
};

/// The first flaw found, if any. `ranks` is indexed by rank.
///
/// No send is buffered, and plans without messages run in the order written. Races are judged by
/// dependencies, messages and signals alone, so one run stands for every order of execution.
/// Of an offloaded call it checks the chains, with no order but what their counters enforce.
std::optional<Flaw> verify(std::span<const Participant> ranks);

/// The same for a collective that is none of `Collective`, and has equal blocks. `meaning` gives a
/// rank's contract for a fragment that covers `length` of each.
using Meaning = std::function<Contract(int rank, std::size_t length)>;
std::optional<Flaw> verify(std::span<const Participant> ranks, std::string_view name,
                           const Meaning& meaning);

}  // namespace weft::impl
