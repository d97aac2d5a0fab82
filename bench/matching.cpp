// The time to pair a message with a receive, which should not grow with how many are waiting.
// They come in opposite orders, the worst case for a list.
#include <benchmark/benchmark.h>

#include <vector>

#include "p2p/matcher.hpp"

namespace weft::impl {
namespace {

Envelope envelope_of(std::size_t tag, Rank source = Rank{1}) {
  return {.source = source, .tag = tag};
}

void match_posted(benchmark::State& state, Rank wanted) {
  Matcher matcher;
  std::vector<Request> receives(state.range(0));
  while (state.KeepRunningBatch(state.range(0))) {
    for (std::size_t tag = 0; tag < receives.size(); ++tag) {
      receives[tag].key = envelope_of(tag, wanted);
      matcher.post(receives[tag]);
    }
    for (std::size_t tag = receives.size(); tag-- > 0;) {
      if (matcher.take_receive(envelope_of(tag)) != &receives[tag]) {
        state.SkipWithError("a message took the wrong receive");
      }
    }
  }
}

void match_arrived(benchmark::State& state, Rank wanted) {
  Matcher matcher;
  std::vector<UnexpectedMessage> arrivals(state.range(0));
  while (state.KeepRunningBatch(state.range(0))) {
    for (std::size_t tag = 0; tag < arrivals.size(); ++tag) {
      arrivals[tag].envelope = envelope_of(tag);
      matcher.add(arrivals[tag]);
    }
    for (std::size_t tag = arrivals.size(); tag-- > 0;) {
      if (matcher.find_unexpected(envelope_of(tag, wanted)) != &arrivals[tag]) {
        state.SkipWithError("a receive found the wrong message");
      }
      matcher.remove(arrivals[tag]);
    }
  }
}

void few_to_many(benchmark::internal::Benchmark* depths) {
  depths->ArgName("waiting")->Arg(1)->Arg(1'000)->Arg(100'000);
}

BENCHMARK_CAPTURE(match_posted, exact, Rank{1})->Apply(few_to_many);
BENCHMARK_CAPTURE(match_posted, any_source, any_source)->Apply(few_to_many);
BENCHMARK_CAPTURE(match_arrived, exact, Rank{1})->Apply(few_to_many);
BENCHMARK_CAPTURE(match_arrived, any_source, any_source)->Apply(few_to_many);

}  // namespace
}  // namespace weft::impl
