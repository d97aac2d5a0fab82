// Results as values, averages, pairs and tuples, and waits with a limit.
#include <chrono>
#include <complex>
#include <thread>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;

class Results : public Api {
 protected:
  const int sum_of_ranks = ranks * (ranks - 1) / 2;
};

TEST_F(Results, AConstOrTemporaryOperandGivesANewValue) {
  const int own = me;
  EXPECT_EQ(world.allreduce(own, sum), sum_of_ranks);
  EXPECT_EQ(world.scan(1, sum), me + 1);
  EXPECT_EQ(world.exscan(2, sum), 2 * me);
  EXPECT_EQ(world.reduce(own, max, last), me == last ? last : 0);
  EXPECT_EQ(world.allreduce(std::array{1, own}, sum), (std::array{ranks, sum_of_ranks}));
  EXPECT_EQ(world.allreduce(Located{own % 2, own}, maxloc).index, ranks > 1 ? 1 : 0);
  const Ints values{1, own};
  EXPECT_THAT(world.allreduce(values, sum), ElementsAre(ranks, sum_of_ranks));
  EXPECT_THAT(world.allreduce(std::span{values}.last(1), sum), ElementsAre(sum_of_ranks));
  EXPECT_THAT(world.reduce_scatter(count_from(0, ranks), sum), ElementsAre(me * ranks));
}

TEST_F(Results, AVariableIsReducedInPlaceAndReturned) {
  int value = me;
  const auto total = world.allreduce(value, sum);
  EXPECT_EQ(total, sum_of_ranks);
  EXPECT_EQ(value, sum_of_ranks);
}

TEST_F(Results, MovementGivesVectors) {
  int own = me;
  EXPECT_EQ(world.allgather(own), count_from(0, ranks));
  EXPECT_EQ(world.gather(own, last), me == last ? count_from(0, ranks) : Ints{});
  EXPECT_EQ(world.allgatherv(count_from(me * (me - 1) / 2, me)), count_from(0, sum_of_ranks));
  EXPECT_THAT(world.scatter(me == last ? count_from(5, ranks) : Ints{}, last), ElementsAre(5 + me));
  EXPECT_EQ(world.alltoall(Ints(ranks, me)), count_from(0, ranks));
  EXPECT_EQ(world.bcast(std::string(me + 1, 'x'), last), std::string(ranks, 'x'));
  EXPECT_EQ(world.bcast(own + 7, last), last + 7);
}

TEST_F(Results, AFutureKeepsATemporaryOperand) {
  Future<int> total = world.iallreduce(me + 0, sum);
  Future<Ints> long_sum = world.iallreduce(Ints(100'000, 1), sum);
  Future<Ints> all = world.iallgatherv(Ints(me, 3));
  Future<std::string> text = world.ibcast(std::string(50 + me, 'y'), last);
  EXPECT_EQ(text.get(), std::string(50 + last, 'y'));
  EXPECT_EQ(all.get(), Ints(sum_of_ranks, 3));
  EXPECT_EQ(long_sum.get(), Ints(100'000, ranks));
  while (!total.test()) continue;
  EXPECT_EQ(total.get(), sum_of_ranks);
  EXPECT_ERROR(request, "has given its value", total.get());
}

TEST_F(Results, AnAverageIsTheSumOverTheRanks) {
  const double mean = static_cast<double>(sum_of_ranks) / ranks;
  EXPECT_EQ(world.allreduce(1.0 * me, average), mean);
  EXPECT_EQ(world.allreduce(std::complex<double>(me, 2), average), std::complex(mean, 2.0));
  EXPECT_EQ(world.allreduce(bfloat16(2.0 * me), average), 2 * mean);
  EXPECT_EQ(world.allreduce(float16(2.0 * me), average), 2 * mean);
  EXPECT_EQ(world.allreduce(1.0L * me, average), mean);
  std::vector<float> values(70'001, static_cast<float>(me));
  world.iallreduce(values, average).wait();
  EXPECT_THAT(values, Each(mean));

  double own = me;
  world.reduce(own, average, last);
  EXPECT_EQ(own, me == last ? mean : me);
}

TEST_F(Results, AnAverageDividesOnlyTheResultAndOnlyOnce) {
  const double mean = static_cast<double>(sum_of_ranks) / ranks;
  std::vector<double> matrix(2000, me);
  world.allreduce(strided<double>({.start = 0, .count = 1000, .stride = 2}).of(matrix), average);
  for (std::size_t i = 0; i < matrix.size(); ++i) ASSERT_EQ(matrix[i], i % 2 == 0 ? mean : me);

  std::vector<double> shares(std::size_t{2} * ranks, me);
  world.reduce_scatterv(blocks(shares, Counts(ranks, 2)), average);
  EXPECT_THAT(std::span{shares}.first(2), Each(mean));

  const double own = me;
  double result = 0;
  Request again = world.persistent_allreduce(own, result, average);
  for (int round = 0; round < 2; ++round) {
    again.start();
    again.wait();
    again.wait();
    EXPECT_EQ(result, mean);
  }
}

TEST_F(Results, PairsAndTuplesAreValues) {
  using Entry = std::tuple<int, std::pair<char, double>, std::array<short, 3>>;
  const auto entry_of = [](int rank) { return Entry{rank, {'a', rank / 2.0}, {1, 2, 3}}; };
  const std::vector<Entry> all = world.allgather(entry_of(me));
  for (int rank = 0; rank < ranks; ++rank) EXPECT_EQ(all.at(rank), entry_of(rank));

  using Pair = std::pair<int, double>;
  const auto least = [](const Pair& a, const Pair& b) { return std::min(a, b); };
  EXPECT_EQ(world.allreduce(Pair{-me, me / 2.0}, least), Pair(-last, last / 2.0));
  std::vector<std::array<Pair, 2>> received;
  world.exchange(std::array{Pair{me, 1}, Pair{me, 2}}, next, resizing(received), previous);
  EXPECT_THAT(received, ElementsAre(ElementsAre(Pair{previous, 1}, Pair{previous, 2})));
}

TEST_F(Results, AWaitWithALimitLeavesTheOperationRunning) {
  int value = -1;
  Request receive = world.ireceive(value, previous);
  const auto start = std::chrono::steady_clock::now();
  EXPECT_FALSE(receive.wait_for(30ms));
  EXPECT_GE(std::chrono::steady_clock::now() - start, 30ms);
  EXPECT_FALSE(receive.wait_for(-1s));
  EXPECT_TRUE(receive.active());
  world.barrier();
  world.send(me, next);
  EXPECT_TRUE(receive.wait_for(std::chrono::hours::max()));
  EXPECT_FALSE(receive.active());
  EXPECT_EQ(value, previous);
  EXPECT_EQ(receive.status().source, previous);
}

TEST_F(Results, AWaitWithALimitThrowsTheOperationsError) {
  char too_short = 0;
  Request receive = world.ireceive(too_short, previous);
  world.send(1.0, next);
  EXPECT_ERROR(truncated, "weft::ireceive", receive.wait_for(1min));
}

}  // namespace
}  // namespace weft::test
