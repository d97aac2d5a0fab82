#include "plan/verify/fragment_run.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "plan/ir/placement.hpp"
#include "plan/select/policy.hpp"
#include "plan/verify/describe.hpp"
#include "plan/verify/trace.hpp"

namespace weft::impl {
namespace {

bool uses_slot(const Step& step) {
  return touches_bank(step) || step.action == Action::signal || step.action == Action::wait;
}

// What `rank` may still be doing, if the earlier call was like this one.
std::string last_use_by(const Trace& trace, int rank) {
  for (EventId event = trace.size() - 1; event >= 0; --event) {
    if (trace.rank_of(event) == rank && uses_slot(trace.step_of(event))) {
      return trace.describe(event);
    }
  }
  return fmt::format("rank {}", rank);
}

/// Proves that a fragment may take over its slots from any earlier fragment or call, or throws the
/// `Flaw`. `trace` has run.
///
/// A rank ends its fragments on a ring in order, each with all its steps, and one whose plan says
/// `writes_bank` starts only when all have ended the slots' last use. Slots change hands, so every
/// other write must follow news of this fragment from each rank that shares the bank.
void check_bank_reuse(Trace& trace, std::span<const Plan* const> plans) {
  for (EventId event = 0; event < trace.size(); ++event) {
    if (plans[trace.rank_of(event)]->writes_bank || !writes_bank(trace.step_of(event))) continue;
    const std::vector<bool> heard = trace.heard_before(event);
    const auto laggard = std::find(heard.begin(), heard.end(), false);
    if (laggard == heard.end()) continue;
    report(Flaw::Kind::bank_reuse,
           "{} does not wait for its slot,\n  and can overtake {} of the call that had it last",
           trace.describe(event), last_use_by(trace, static_cast<int>(laggard - heard.begin())));
  }
}

using enum Flaw::Kind;

constexpr Slice any_output{Space::output};

bool fits(std::size_t offset, std::size_t size, std::size_t limit) {
  return offset <= limit && size <= limit - offset;
}

bool share_a_node(const TeamInfo& team_info, int other) {
  const Placement* const placement = team_info.placement;
  return placement == nullptr || placement->node_of(other) == placement->node_of(team_info.self);
}

// Calls `visit` with pieces of `first` and `second` that lie side by side and are equally long.
void for_each_pair(std::vector<Symbols> first, std::vector<Symbols> second, auto visit) {
  for (auto a = first.begin(), b = second.begin(); a != first.end() && b != second.end();) {
    const std::size_t size = std::min(a->size, b->size);
    visit(Symbols{a->term, a->position, size}, Symbols{b->term, b->position, size});
    for (auto* run : {&a, &b}) {
      (*run)->position += size;
      (*run)->size -= size;
      if ((*run)->size == 0) ++*run;
    }
  }
}

std::string describe_operands(const std::vector<int>& ranks) {
  if (ranks.size() == 1) return fmt::format("r{}", ranks.front());
  const auto is_gap = [](int rank, int next) { return next != rank + 1; };
  if (std::ranges::adjacent_find(ranks, is_gap) == ranks.end()) {
    return fmt::format("r{} to r{} in order", ranks.front(), ranks.back());
  }
  return fmt::format("r{} in order", fmt::join(ranks, ", r"));
}

}  // namespace

FragmentRun::FragmentRun(std::span<const Participant> ranks, std::span<const Plan* const> plans,
                         std::vector<Contract> contracts)
    : ranks_{ranks},
      plans_{plans},
      contracts_{std::move(contracts)},
      trace_{plans},
      terms_{static_cast<int>(ranks.size())},
      memories_(ranks.size()) {
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    const Contract::Given& given = contracts_[rank].given;
    memory_of(rank, {given.space}).store(given.address, {rank, 0, given.size});
  }
}

void FragmentRun::check() {
  check_exposures();
  for (const EventId event : trace_.run()) {
    check_step(event);
    perform(event);
  }
  check_remote_end();
  // Only now is it clear that no write raced with the read, which would say more.
  if (undefined_read_) throw Flaw{*undefined_read_};
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    for (const auto& result : contracts_[rank].results) check_result(rank, result);
    if (contracts_[rank].has_same_bits) check_same_bits(rank);
    if (!contracts_[rank].awaited.empty()) check_awaited(rank);
  }
  check_bank_reuse(trace_, plans_);
}

FragmentRun::Owned FragmentRun::resolve(EventId event, Slice slice) const {
  const int rank = trace_.rank_of(event);
  if (!is_peers(slice.space)) return {rank, slice};
  const auto owner = static_cast<int>(slice.block);
  if (!ranks_[rank].schedule->is_mapped() || slice.block >= ranks_.size() || owner == rank) {
    report(malformed, "{} names no peer of a mapped schedule", trace_.describe(event));
  }
  const SharedBlock& shared = plans_[owner]->opened[side_of(slice.space)];
  if (!fits(slice.offset, slice.size, shared.block.size)) {
    report(out_of_bounds, "{} names {}, where rank {} has opened {} bytes", trace_.describe(event),
           describe(slice), owner, shared.block.size);
  }
  Slice owned = shared.block.part(slice.offset, slice.size);
  if (shared.is_by_rank) owned.block += rank;
  return {owner, owned};
}

void FragmentRun::check_counter_step(EventId event) const {
  const Step& step = trace_.step_of(event);
  const Participant& rank = ranks_[trace_.rank_of(event)];
  const auto refuse = [&](std::string_view why) {
    report(malformed, "{} {}", trace_.describe(event), why);
  };
  const bool is_mapped = rank.schedule->is_mapped();
  if (rank.schedule->ring == BankRing::none && !is_mapped) refuse("is in a call without a bank");
  if (step.index >= (is_mapped ? 1 : counters_per_slot)) refuse("names no counter");
  if (step.action == Action::wait && !share_a_node(rank.team_info, step.peer)) {
    refuse("looks into another node's bank");
  }
}

void FragmentRun::check_step(EventId event) const {
  const Step& step = trace_.step_of(event);
  const auto refuse = [&](std::string_view why) {
    report(malformed, "{} {}", trace_.describe(event), why);
  };
  if (step.action == Action::signal || step.action == Action::wait)
    return check_counter_step(event);
  if (step.action != Action::copy && step.action != Action::reduce) {
    if (ranks_[trace_.rank_of(event)].schedule->is_mapped()) refuse("is in a mapped schedule");
    return;
  }
  if (step.target.space == Space::peer_input) {
    report(forbidden_write, "{} writes another's input", trace_.describe(event));
  }

  const auto [owner, target] = resolve(event, step.target);
  const std::size_t start = address_in(owner, event, target);
  for (const Slice named : {step.first, step.action == Action::copy ? step.first : step.second}) {
    if (named.size != target.size) refuse("has slices of different sizes");
    const auto [holder, operand] = resolve(event, named);
    const std::size_t address = address_in(holder, event, operand);
    const bool is_same_buffer = holder == owner && operand.space == target.space &&
                                (operand.space != Space::bank || operand.block == target.block);
    const bool overlaps =
        is_same_buffer && address < start + operand.size && start < address + operand.size;
    if (overlaps && (step.action == Action::copy || operand != target)) {
      refuse("has a target that overlaps an operand");
    }
  }
}

void FragmentRun::check_write(EventId event, int rank, Slice target) const {
  const auto refuse = [&](std::string_view what) {
    report(forbidden_write, "{} writes {}", trace_.describe(event), what);
  };
  if (target.space == Space::input) refuse("the input");
  if (target.space == Space::bank && std::cmp_not_equal(target.block, rank))
    refuse("another's slot");
  if (target.space != Space::output) return;
  const std::size_t start = address_in(rank, event, target);
  std::size_t allowed = 0;
  for (const auto& result : contracts_[rank].results) {
    const std::size_t end = std::min(start + target.size, result.address + result.size);
    allowed += end - std::min(end, std::max(start, result.address));
  }
  if (allowed != target.size) refuse("output that must be left alone");
}

std::size_t FragmentRun::address_in(int rank, EventId event, Slice slice) const {
  const Schedule& schedule = *ranks_[rank].schedule;
  std::size_t start = 0;
  std::size_t room = 0;
  if (slice.space == Space::scratch) {
    if (slice.block == 0) room = plans_[rank]->scratch_size;
  } else if (slice.space == Space::bank) {
    const bool exists = schedule.ring != BankRing::none && slice.block < ranks_.size();
    const TeamInfo& team_info = ranks_[rank].team_info;
    if (exists && share_a_node(team_info, static_cast<int>(slice.block))) {
      room = (team_info.policy != nullptr ? *team_info.policy : default_policy())
                 .slot_size(schedule.ring);
    }
  } else {
    const Contract& contract = contracts_[rank];
    const auto& starts =
        slice.space == Space::input ? contract.input_starts : contract.output_starts;
    if (slice.block < starts.size() - 1) {
      const bool may_run_on = schedule.fragments == 1 && has_equal_blocks(ranks_[rank].call.kind);
      start = starts[slice.block];
      room = (may_run_on ? starts.back() : starts[slice.block + 1]) - start;
    }
  }
  if (!fits(slice.offset, slice.size, room)) {
    report(out_of_bounds, "{} names {}, where it has {} bytes", trace_.describe(event),
           describe(slice), room);
  }
  return start + slice.offset;
}

Memory& FragmentRun::memory_of(int rank, Slice slice) {
  const std::size_t owner = slice.space == Space::bank ? slice.block : rank;
  return memories_[owner][static_cast<std::size_t>(slice.space)];
}

void FragmentRun::perform(EventId event) {
  const Step& step = trace_.step_of(event);
  switch (step.action) {
    case Action::send:
      in_flight_[event] = read(event, step.first);
      break;
    case Action::recv: {
      const EventId send = trace_.partner_of(event);
      if (trace_.step_of(send).first.size != step.target.size) {
        report(size_mismatch, "{}\n  does not fit {}", trace_.describe(send),
               trace_.describe(event));
      }
      write(event, step.target, in_flight_.extract(send).mapped());
      break;
    }
    case Action::copy:
      write(event, step.target, read(event, step.first));
      break;
    case Action::reduce:
      write(event, step.target, reduce(event, read(event, step.first), read(event, step.second)));
      break;
    case Action::signal:
    case Action::wait:
      break;
    case Action::put:
    case Action::remote_signal:
    case Action::remote_wait:
      perform_remote(event);
      break;
  }
}

FragmentRun::Data FragmentRun::read(EventId event, Slice slice) {
  if (slice == Slice{}) return {};  // a token
  const auto [owner, owned] = resolve(event, slice);
  const std::size_t address = address_in(owner, event, owned);
  Data data = memory_of(owner, owned).read(trace_, event, address, slice.size);
  const auto is_undefined = [](Symbols symbols) { return symbols.term == undefined_term; };
  if (!undefined_read_ && std::any_of(data.begin(), data.end(), is_undefined)) {
    undefined_read_ = {undefined_read, fmt::format("{} reads bytes of {} that nothing has written",
                                                   trace_.describe(event), describe(slice))};
  }
  return data;
}

void FragmentRun::write(EventId event, Slice slice, const Data& data) {
  if (slice == Slice{}) return;  // a token
  const Step& step = trace_.step_of(event);
  const auto [owner, owned] =
      step.action == Action::put ? Owned{step.peer, slice} : resolve(event, slice);
  const std::size_t address = address_in(owner, event, owned);
  check_write(event, owner, owned);
  memory_of(owner, owned).write(trace_, event, address, data);
}

FragmentRun::Data FragmentRun::reduce(EventId event, Data first, Data second) {
  const Step& step = trace_.step_of(event);
  if (undefined_read_) return {{.size = step.target.size}};
  const std::size_t element =
      std::max<std::size_t>(1, ranks_[trace_.rank_of(event)].call.element_size);
  Data result;
  std::size_t done = 0;
  for_each_pair(std::move(first), std::move(second), [&](Symbols a, Symbols b) {
    if (a.position != b.position) {
      report(wrong_result, "{} combines byte {} of {} with byte {} of {}", trace_.describe(event),
             a.position, terms_.describe(a.term), b.position, terms_.describe(b.term));
    }
    if (a.position % element != done % element || step.target.size % element != 0) {
      report(wrong_result, "{} cuts an element of {} bytes", trace_.describe(event), element);
    }
    result.push_back({terms_.combine(a.term, b.term), a.position, a.size});
    done += a.size;
  });
  return result;
}

void FragmentRun::check_result(int rank, const Contract::Result& result) {
  const std::vector<int>& wanted = result.ranks;
  std::size_t done = 0;
  for (const Symbols found : memory_of(rank, any_output).load(result.address, result.size)) {
    const std::vector<int> operands = terms_.operands(found.term, wanted.size() + 1);
    const bool is_in_order = operands == wanted;
    const bool is_right = (is_in_order || std::ranges::is_permutation(operands, wanted)) &&
                          found.position == result.position + done;
    if (!is_right || (!is_in_order && !ranks_[rank].call.commutative)) {
      report(is_right ? operand_order : wrong_result,
             "byte {} of rank {}'s output should come from byte {} of {}, but holds {}{}",
             result.address + done, rank, result.position + done, describe_operands(wanted),
             found.term == undefined_term ? "" : fmt::format("byte {} of ", found.position),
             terms_.describe(found.term));
    }
    done += found.size;
  }
}

void FragmentRun::check_same_bits(int rank) {
  const auto result_of = [&](int owner) {
    return memory_of(owner, any_output).load(0, contracts_[owner].output_starts.back());
  };
  for_each_pair(result_of(0), result_of(rank), [&](Symbols a, Symbols b) {
    if (a.term == b.term) return;
    report(different_bits, "byte {} is {} on rank 0 but {} on rank {}", a.position,
           terms_.describe(a.term), terms_.describe(b.term), rank);
  });
}

void FragmentRun::check_awaited(int rank) {
  const std::vector<bool> heard = trace_.heard_by(rank);
  for (const int other : contracts_[rank].awaited) {
    if (heard[other]) continue;
    report(wrong_result, "rank {} can leave before rank {} enters", rank, other);
  }
}

}  // namespace weft::impl
