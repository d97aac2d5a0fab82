// Collectives on pool buffers, between real processes.
#include <bit>
#include <deque>
#include <stdexcept>

#include "comm/collective_state.hpp"
#include "engine/pool_fixture.hpp"
#include "plan/select/thresholds.hpp"
#include "trace/counters.hpp"

namespace weft::impl {
namespace {

using enum Collective;

constexpr std::array mapped_kinds{bcast,          reduce, allreduce, reduce_scatter_block,
                                  reduce_scatter, gather, scatter,   allgather,
                                  alltoall};
constexpr std::size_t least_count = threshold::mapped_from / sizeof(Word);
// Several fragments of a reduction on three ranks, and a short one.
constexpr std::size_t long_block = 12'301;

// Of the maps x -> high * x + low. It is associative, and not commutative.
Word compose(Word first, Word second) {
  return (first >> 32) * (second >> 32) << 32 |
         static_cast<std::uint32_t>((second >> 32) * first + second);
}

Ref<const Operator> composition() {
  const auto apply = [](const void* in, void* inout, std::size_t count, std::intptr_t stride) {
    for (std::size_t at = 0; at < count * stride; at += stride) {
      Word& second = static_cast<Word*>(inout)[at];
      second = compose(static_cast<const Word*>(in)[at], second);
    }
  };
  return make_ref<Operator>(apply, false);
}

struct Shape {
  Collective kind{};
  std::size_t count = long_block;
  bool in_place = false;
  bool in_order = false;
  Rank root{};
};

/// One call with its buffers, and what must come of it.
class Attempt {
 public:
  Attempt(const Communicator& among, const Shape& shape, Home home)
      : shape_{shape},
        ranks_{among.size()},
        self_{among.rank()},
        is_root_{self_ == shape.root},
        in_place_{shape.in_place && (is_root_ || !has_root(shape.kind))},
        in_{shape.count * ranks_, home},
        out_{shape.count * ranks_, home} {
    in_.fill([&](std::size_t index) { return given(self_, index); });
    out_.fill([&](std::size_t index) { return before(index); });
    for (int rank = 0; rank < ranks_; ++rank) {
      shares_.emplace_back((start_of(rank + 1) - start_of(rank)) * sizeof(Word));
    }
  }

  [[nodiscard]] CollectiveCall call() const {
    CollectiveCall call{shape_.kind, shape_.root, in_place_};
    const std::size_t whole = shape_.kind == reduce_scatter ? shape_.count * ranks_ : shape_.count;
    const bool is_uneven = shape_.kind == reduce_scatter && !in_place_;
    if (shape_.kind == scatter ? is_root_ : !in_place_ && shape_.kind != bcast) {
      call.operands.input = {in_.view(whole)};
    }
    if (has_output()) call.operands.output = {out_.view(is_uneven ? result_count() : whole)};
    if (is_reduction(shape_.kind)) {
      call.operands.reduction = {*op_, in_.type(),
                                 in_.type().extent() / std::ptrdiff_t{sizeof(Word)}};
    }
    if (shape_.kind == reduce_scatter) call.shares = shares_;
    return call;
  }

  void check() const {
    EXPECT_TRUE(in_.holds([&](std::size_t index) { return given(self_, index); }));
    const auto after = [&](std::size_t index) {
      return index < result_count() ? result(index) : before(index);
    };
    // In place, a reduce-scatter may leave anything behind its result.
    const bool is_rest_kept = !in_place_ || !is_reduction(shape_.kind);
    EXPECT_TRUE(is_rest_kept ? out_.holds(after) : out_.holds(after, result_count()));
  }

 private:
  static Word given(int rank, std::size_t index) {
    return (index * 131 + rank + 1) * 0x9e3779b97f4a7c15 | Word{1} << 32;
  }
  [[nodiscard]] bool gathers() const { return shape_.kind == gather || shape_.kind == allgather; }
  [[nodiscard]] bool has_output() const {
    if (shape_.kind == scatter) return !in_place_;
    return is_root_ || (shape_.kind != reduce && shape_.kind != gather);
  }
  /// Of a rank's block. In `reduce_scatter`, the first rank leaves two thirds to the second.
  [[nodiscard]] std::size_t start_of(int rank) const {
    const bool is_moved = shape_.kind == reduce_scatter && rank == 1 && ranks_ > 1;
    return is_moved ? shape_.count / 3 : shape_.count * rank;
  }
  [[nodiscard]] std::size_t result_count() const {
    if (!has_output()) return 0;
    if (gathers() || shape_.kind == alltoall) return shape_.count * ranks_;
    return start_of(self_ + 1) - start_of(self_);
  }

  [[nodiscard]] Word before(std::size_t index) const {
    if (shape_.kind == bcast ? !is_root_ : !in_place_) return 0;
    if (!gathers()) return given(self_, index);
    return std::cmp_equal(index / shape_.count, self_) ? given(self_, index % shape_.count) : 0;
  }

  [[nodiscard]] Word result(std::size_t index) const {
    const auto block = static_cast<int>(index / shape_.count);
    if (gathers()) return given(block, index % shape_.count);
    if (shape_.kind == alltoall) return given(block, start_of(self_) + index % shape_.count);
    if (shape_.kind == bcast) return given(shape_.root, index);
    if (shape_.kind == scatter) return given(shape_.root, start_of(self_) + index);
    if (shape_.kind != reduce && shape_.kind != allreduce) index += start_of(self_);
    Word sum = given(0, index);
    for (int rank = 1; rank < ranks_; ++rank) {
      sum = shape_.in_order ? compose(sum, given(rank, index)) : sum + given(rank, index);
    }
    return sum;
  }

  Shape shape_;
  int ranks_;
  int self_;
  bool is_root_;
  bool in_place_;
  Words in_;
  Words out_;
  std::vector<Bytes> shares_;
  Ref<const Operator> op_ = shape_.in_order ? composition() : &predefined(OperatorKind::sum);
};

class PoolCollectives : public testing::Test {
 protected:
  [[nodiscard]] std::uint64_t mapped_runs() const {
    return read_counters()[Total::mapped_collectives] - earlier_runs;
  }
  /// So many calls on pool buffers are mapped, where the placement allows it.
  [[nodiscard]] std::uint64_t if_on_one_node(std::uint64_t calls) const {
    return all.collective_state().bank && all.collective_state().placement.nodes() == 1 ? calls : 0;
  }

  /// Runs each kind blocking and not, in place and not, and returns how many calls that makes.
  std::uint64_t run_each_kind(std::size_t count, Home home) {
    int calls = 0;
    for (const Collective kind : mapped_kinds) {
      for (int choice = 0; choice < 4; ++choice, ++calls) {
        const bool in_place = choice / 2 == 1 && kind != bcast;
        SCOPED_TRACE(testing::Message() << name_of(kind) << ", choice " << choice);
        const Shape shape{kind, count, in_place, ++turn % 3 == 0, Rank{calls % all.size()}};
        const Attempt attempt{all, shape, home};
        if (choice % 2 == 0) {
          run_collective(all, attempt.call());
        } else {
          complete(start_collective(all, attempt.call()));
        }
        attempt.check();
      }
    }
    return calls;
  }

  CommunicatorPtr owner = duplicate(world());
  Communicator& all = *owner;
  bool is_last = all.rank() + 1 == all.size();
  Profiling counting;
  std::uint64_t earlier_runs = read_counters()[Total::mapped_collectives];
  int turn = 0;
};

TEST_F(PoolCollectives, AreMappedIfAllRanksUseThePool) {
  const std::uint64_t calls =
      run_each_kind(least_count, Home::pool) + run_each_kind(long_block, Home::pool);
  EXPECT_EQ(mapped_runs(), if_on_one_node(calls));
}

TEST_F(PoolCollectives, TheRootHelpsWithALongBroadcast) {
  constexpr std::size_t count = threshold::mapped_writes_from / sizeof(Word) + 1;
  const Attempt attempt{
      all, {.kind = bcast, .count = count, .root = Rank{all.size() - 1}}, Home::pool};
  run_collective(all, attempt.call());
  attempt.check();
  EXPECT_EQ(mapped_runs(), if_on_one_node(1));
}

TEST_F(PoolCollectives, AreStagedIfShortOrIfAnyRankCannotOpenItsBuffers) {
  run_each_kind(least_count / 4 * 3, Home::pool);  // the size class below
  run_each_kind(least_count + 1, Home::heap);
  run_each_kind(least_count + 1, is_last ? Home::heap : Home::pool);
  run_each_kind(least_count + 1, is_last ? Home::pool : Home::heap_with_gaps);
  run_each_kind(least_count + 1, all.rank() == 0 ? Home::pool_with_gaps : Home::pool);
  EXPECT_EQ(mapped_runs(), 0);
}

TEST_F(PoolCollectives, MappedAndStagedCallsAreInFlightTogether) {
  std::deque<Attempt> attempts;
  std::vector<Request*> requests;
  std::uint64_t in_pool = 0;
  for (int call = 0; call < 45; ++call) {
    const bool is_staged = call % 4 == 1 || call % 7 == 0;
    const Shape shape{mapped_kinds[call % mapped_kinds.size()], 2 * least_count + call, false,
                      call % 5 == 0, Rank{call % all.size()}};
    const bool is_private = is_staged && all.rank() == call / 2 % all.size();
    const Attempt& attempt =
        attempts.emplace_back(all, shape, is_private ? Home::heap : Home::pool);
    in_pool += is_staged ? 0 : 1;
    if (call % 16 == 15) {
      run_collective(all, attempt.call());
    } else {
      requests.push_back(start_collective(all, attempt.call()));
    }
  }
  if (is_last) std::ranges::reverse(requests);
  for (Request* const request : requests) complete(request);
  for (const Attempt& attempt : attempts) attempt.check();
  EXPECT_EQ(mapped_runs(), if_on_one_node(in_pool));
}

TEST_F(PoolCollectives, APrivateRootWaitsForNobody) {
  const Attempt attempt{all, {bcast, least_count}, all.rank() == 0 ? Home::heap : Home::pool};
  const bool goes_first = all.rank() == 0 || if_on_one_node(1) == 0;
  if (goes_first) run_collective(all, attempt.call());
  impl::barrier(world());
  if (!goes_first) run_collective(all, attempt.call());
  attempt.check();
}

TEST_F(PoolCollectives, AThrowingOperatorHangsNobody) {
  if (if_on_one_node(1) == 0) GTEST_SKIP() << "only in a mapped call does every rank reduce";
  const Words data{long_block, Home::pool};
  const auto op = make_ref<Operator>(
      [&](const void*, void*, std::size_t, std::intptr_t) {
        if (is_last) throw Error{Errc::operation, "out of luck"};
      },
      true);
  const CollectiveCall call{.kind = allreduce,
                            .in_place = true,
                            .operands = {.output = {data.view()}, .reduction = {*op, data.type()}}};
  const Errc expected = is_last ? Errc::operation : Errc::none;
  EXPECT_EQ(error_of([&] { run_collective(all, call); }), expected);
  EXPECT_EQ(error_of([&] { complete(start_collective(all, call)); }), expected);
  EXPECT_EQ(mapped_runs(), 2);
  run_each_kind(least_count, Home::heap);
}

TEST_F(PoolCollectives, GiveTheBitsOfPrivateBuffersIfReproducible) {
  if (!settings().reproducible) GTEST_SKIP() << "needs WEFT_REPRODUCIBLE";
  const auto sum_in = [&](Home home) {
    Words data{long_block, home};
    data.fill([&](std::size_t index) {
      return std::bit_cast<Word>(1.0 / static_cast<double>(index + Word{7} * all.rank() + 1));
    });
    const Reduction sum{predefined(OperatorKind::sum), predefined(Element::float64)};
    run_collective(all, {allreduce, {}, true, {.output = {data.view()}, .reduction = sum}});
    const auto* const words = reinterpret_cast<const Word*>(data.view().base);
    return std::vector(words, words + long_block);
  };
  const std::vector<Word> staged = sum_in(Home::heap);
  EXPECT_TRUE(sum_in(Home::pool) == staged);
  EXPECT_EQ(mapped_runs(), if_on_one_node(1));
}

TEST_F(PoolCollectives, ARankThatCannotMapStillDoesItsPart) {
  run_each_kind(least_count, Home::heap);  // starts the engine and opens the connections
  std::optional<AddressShortage> shortage;
  if (is_last) shortage.emplace();
  const std::uint64_t calls = run_each_kind(long_block, Home::fresh_span);
  EXPECT_EQ(mapped_runs(), if_on_one_node(calls));
}

TEST_F(PoolCollectives, LeaveToTheBankWhatOneRankCannotOpen) {
  for (const Home home : {Home::write_only, Home::heap_with_gaps, Home::heap}) {
    const Attempt attempt{all, {alltoall, long_block, false}, is_last ? home : Home::pool};
    run_collective(all, attempt.call());
    attempt.check();
  }
  EXPECT_EQ(mapped_runs(), 0);
}

}  // namespace
}  // namespace weft::impl
