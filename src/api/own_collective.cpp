// Runs and verifies the collectives that a program defines.
#include <algorithm>
#include <vector>

#include "api/combiner.hpp"
#include "api/draft.hpp"
#include "api/edge.hpp"
#include "api/operand.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/calls/requests.hpp"
#include "plan/verify/contract.hpp"

namespace weft::detail {
namespace {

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

std::optional<std::string> weft::verify(const Algorithm& algorithm, int ranks,
                                        const std::function<Contract(Rank)>& contract_of) {
  return detail::as_call("verify",
                         [&] { return detail::counterexample(algorithm, ranks, contract_of); });
}
