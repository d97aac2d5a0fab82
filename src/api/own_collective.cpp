// Runs and verifies the collectives that a program defines.
#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include <weft/plan.hpp>

#include "api/combiner.hpp"
#include "api/edge.hpp"
#include "api/operand.hpp"
#include "base/error.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/calls/requests.hpp"
#include "plan/ir/builder.hpp"
#include "plan/verify/contract.hpp"

namespace weft::detail {

using impl::fail;
using impl::Space;

/// What an algorithm may know of its call. Buffers are counted in values.
struct Occasion {
  Rank rank;
  int size = 1;
  std::size_t value_size = 1;
  bool in_place = false;
  std::size_t input_count = 0;
  std::size_t output_count = 0;
  bool has_operator = false;
};

/// The public builder checks each step, which Weft's own algorithms leave to the verifier.
struct Draft {
  explicit Draft(const Occasion& given) : occasion{given}, plan{Bytes{}, Bytes{given.value_size}} {}

  [[nodiscard]] impl::Slice readable(Slice slice) const {
    const auto [index, first, count] = Access::state(slice);
    if (count == 0) return {};
    const auto space = static_cast<Space>(index);
    const std::size_t room = space == Space::scratch  ? scratch_count
                             : space == Space::output ? occasion.output_count
                                                      : occasion.input_count;
    if (first + count > room) fail(Errc::buffer, "a slice comes from another plan");
    return {space, 0, first * occasion.value_size, count * occasion.value_size};
  }

  [[nodiscard]] impl::Slice writable(Slice slice) const {
    const impl::Slice bytes = readable(slice);
    if (bytes.space == Space::input) fail(Errc::buffer, "a plan cannot write its input");
    return bytes;
  }

  [[nodiscard]] impl::Slice operand(Slice slice, Slice target) const {
    if (slice.size() != target.size()) {
      fail(Errc::count, "a step's target has {} values, but its operand has {}", target.size(),
           slice.size());
    }
    const impl::Slice from = readable(slice);
    const impl::Slice to = readable(target);
    if (from != to && from.space == to.space && from.offset < to.offset + to.size &&
        to.offset < from.offset + from.size) {
      fail(Errc::buffer, "a step's target partly overlaps its operand");
    }
    return from;
  }

  [[nodiscard]] Rank peer(Rank rank) const {
    if (rank != no_rank && (rank < 0 || rank >= occasion.size)) {
      fail(Errc::rank, "a step names rank {}, but there are {} ranks", int{rank}, occasion.size);
    }
    return rank;
  }

  const Occasion& occasion;
  impl::PlanBuilder plan;
  std::size_t scratch_count = 0;
};

namespace {

Slice slice_of(Space space, std::size_t first, std::size_t count) {
  Slice slice;
  Access::state(slice) = {static_cast<std::uint8_t>(space), first, count};
  return slice;
}

/// One fragment, over messages. No step leaves its buffers, whatever the algorithm does.
impl::Ref<const impl::Schedule> schedule_of(const Algorithm& algorithm, const Occasion& occasion) {
  if (!algorithm) fail(Errc::argument, "the algorithm is an empty function");
  Draft draft{occasion};
  PlanBuilder builder{draft};
  algorithm(builder);
  // Slices of scratch count values, so it is one piece, in which each value is aligned.
  static_cast<void>(draft.plan.scratch(draft.scratch_count * occasion.value_size));
  auto schedule = impl::make_ref<impl::Schedule>();
  schedule->algorithm = "the program's own";
  schedule->fragments = 1;
  schedule->last = std::move(draft.plan).finish();
  return schedule;
}

std::vector<int> ranks_in_contract(const std::vector<Rank>& named, int ranks) {
  for (const int rank : named) {
    if (rank < 0 || rank >= ranks) {
      fail(Errc::rank, "a contract names rank {}, but there are {} ranks", rank, ranks);
    }
  }
  return {named.begin(), named.end()};
}

// Each value is one byte to the verifier.
impl::Contract verifiable(const Contract& given, int ranks) {
  const std::size_t input_size = given.in_place ? 0 : given.input_size;
  impl::Contract contract{.input_starts = {0, input_size},
                          .output_starts = {0, given.output_size},
                          .given = {impl::Space::input, 0, input_size},
                          .awaited = ranks_in_contract(given.awaited, ranks)};
  if (given.in_place) contract.given = {impl::Space::output, 0, given.output_size};
  for (const auto& [first, count, sources, position] : given.results) {
    if (first > given.output_size || count > given.output_size - first) {
      fail(Errc::buffer, "a contract's output of {} values has no {} values from {} on",
           given.output_size, count, first);
    }
    if (sources.empty()) fail(Errc::argument, "a contract has a result that comes from no rank");
    for (const impl::Contract::Result& other : contract.results) {
      if (std::max(first, other.address) < std::min(first + count, other.address + other.size)) {
        fail(Errc::argument, "a contract has two results for value {}",
             std::max(first, other.address));
      }
    }
    contract.results.push_back({first, count, ranks_in_contract(sources, ranks), position});
  }
  return contract;
}

std::optional<std::string> counterexample(const Algorithm& algorithm, int ranks,
                                          const std::function<Contract(Rank)>& contract_of) {
  if (ranks < 1 || ranks > most_verified_ranks) {
    fail(Errc::argument, "it takes 1 to {} ranks, not {}", most_verified_ranks, ranks);
  }
  std::vector<impl::Contract> contracts;
  std::vector<impl::Participant> participants;
  for (int rank = 0; rank < ranks; ++rank) {
    const Contract given = contract_of(Rank{rank});
    contracts.push_back(verifiable(given, ranks));
    const Occasion occasion{.rank = Rank{rank},
                            .size = ranks,
                            .in_place = given.in_place,
                            .input_count = contracts.back().input_starts.back(),
                            .output_count = given.output_size,
                            .has_operator = true};
    try {
      participants.push_back({.call = {.commutative = given.commutative},
                              .team_info = {.size = ranks, .self = Rank{rank}},
                              .schedule = schedule_of(algorithm, occasion)});
    } catch (const Error& error) {
      return fmt::format("rank {} of {} has no plan: {}", rank, ranks, error.what());
    }
  }
  const auto flaw = impl::verify(participants, "the plans",
                                 [&](int rank, std::size_t) { return contracts[rank]; });
  return flaw ? std::optional{flaw->counterexample} : std::nullopt;
}

}  // namespace

Request issue_own(const Communicator& among, const OwnArguments& arguments, Form form) {
  return as_call(arguments.call, [&] {
    impl::Communicator& core = core_of(among);
    const Operand& out = arguments.output;
    Occasion occasion{.rank = core.rank(),
                      .size = core.size(),
                      .value_size = out.value_size,
                      .in_place = arguments.input == nullptr,
                      .output_count = count_in(out, out.bytes),
                      .has_operator = arguments.combiner != nullptr};
    impl::Operands operands{.output = {view_of(out)}};
    if (const Operand* const in = arguments.input) {
      require_apart(*in, out);
      occasion.input_count = count_in(out, in->bytes);
      operands.input = {view_of(*in)};
    }
    BoundOperator op;
    if (occasion.has_operator) operands.reduction = op.bind(*arguments.combiner);

    const auto schedule = schedule_of(arguments.algorithm, occasion);
    const auto make = form == Form::persistent ? impl::persistent_schedule : impl::start_schedule;
    impl::Request* const request = make(core, *schedule, operands);
    if (form != Form::blocking) return wrap(request, arguments.call, form);
    impl::wait_and_finish(*request);
    return Request{};
  });
}

}  // namespace weft::detail

namespace weft {

std::optional<std::string> verify(const Algorithm& algorithm, int ranks,
                                  const std::function<Contract(Rank)>& contract_of) {
  return detail::as_call("verify",
                         [&] { return detail::counterexample(algorithm, ranks, contract_of); });
}

Slice Slice::part(std::size_t first, std::size_t count) const {
  if (first > size() || count > size() - first) {
    impl::fail(Errc::buffer, "a slice of {} values has no {} values from {} on", size(), count,
               first);
  }
  Slice piece = *this;
  piece.state_.first += first;
  piece.state_.count = count;
  return piece;
}

Rank PlanBuilder::rank() const { return draft_.occasion.rank; }
int PlanBuilder::size() const { return draft_.occasion.size; }

Slice PlanBuilder::input() const {
  if (draft_.occasion.in_place) return output();
  return detail::slice_of(impl::Space::input, 0, draft_.occasion.input_count);
}

Slice PlanBuilder::output() const {
  return detail::slice_of(impl::Space::output, 0, draft_.occasion.output_count);
}

Slice PlanBuilder::scratch(std::size_t count) {
  const std::size_t most = std::numeric_limits<std::ptrdiff_t>::max() / draft_.occasion.value_size;
  const std::size_t first = draft_.scratch_count;
  if (count > most - first) impl::fail(Errc::memory, "no scratch can hold {} more values", count);
  draft_.scratch_count += count;
  return detail::slice_of(impl::Space::scratch, first, count);
}

Step PlanBuilder::send(Slice data, Rank destination) {
  return Step{draft_.plan.send(draft_.readable(data), draft_.peer(destination))};
}

Step PlanBuilder::receive(Slice data, Rank source) {
  return Step{draft_.plan.recv(draft_.writable(data), draft_.peer(source))};
}

Step PlanBuilder::send_token(Rank destination) {
  return Step{draft_.plan.send_token(draft_.peer(destination))};
}

Step PlanBuilder::receive_token(Rank source) {
  return Step{draft_.plan.recv_token(draft_.peer(source))};
}

Step PlanBuilder::copy(Slice target, Slice source) {
  return Step{draft_.plan.copy(draft_.writable(target), draft_.operand(source, target))};
}

Step PlanBuilder::reduce(Slice target, Slice first, Slice second) {
  if (!draft_.occasion.has_operator) {
    impl::fail(Errc::operation, "the plan reduces, but the call has no operator");
  }
  return Step{draft_.plan.reduce(draft_.writable(target), draft_.operand(first, target),
                                 draft_.operand(second, target))};
}

void PlanBuilder::after(Step step, Step earlier) {
  draft_.plan.after(static_cast<impl::StepIndex>(step), static_cast<impl::StepIndex>(earlier));
}

}  // namespace weft
