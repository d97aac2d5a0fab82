// Collectives between two groups of unequal size, whose ranks are interleaved in the job.
#include <functional>
#include <numeric>
#include <vector>

#include "mpi/bindings.hpp"

namespace weft::test {
namespace {

using Ints = std::vector<int>;

class Across : public Bindings {
 protected:
  void SetUp() override {
    if (size < 2) GTEST_SKIP();
    auto own = ask<MPI_Comm>(MPI_Comm_split, comm, side_of(rank), 0);
    inter = ask<MPI_Comm>(MPI_Intercomm_create, own, 0, comm, 1 - side_of(rank), 0);
    MPI_Comm_free(&own);
    for (int other = 0; other < size; ++other) {
      (side_of(other) == side_of(rank) ? local : remote).push_back(other);
    }
    seat = ask(MPI_Comm_rank, inter);
  }
  void TearDown() override {
    if (inter != MPI_COMM_NULL) MPI_Comm_free(&inter);
  }

  static int side_of(int world_rank) { return world_rank % 3 == 1 ? 1 : 0; }

  /// Calls `test` with each rank of the job as the root, and what this rank has to pass for it.
  void for_each_root(const std::function<void(int root, int given)>& test) const {
    for (int root = 0; root < size; ++root) {
      const auto place = static_cast<int>(std::ranges::find(remote, root) - remote.begin());
      const int beside = root == rank ? MPI_ROOT : MPI_PROC_NULL;
      test(root, side_of(root) == side_of(rank) ? beside : place);
    }
  }

  [[nodiscard]] int remote_sum() const { return std::accumulate(remote.begin(), remote.end(), 0); }

  MPI_Comm inter = MPI_COMM_NULL;
  /// By their ranks in the job.
  Ints local;
  Ints remote;
  int seat = 0;
};

/// Long enough for several fragments, the last of them shorter.
constexpr int long_count = 300'001;

TEST_F(Across, BroadcastAndReduceTouchOnlyTheRootAndTheOtherGroup) {
  for (const int count : {0, 3, long_count}) {
    for_each_root([&](int root, int given) {
      Ints data(count, rank);
      EXPECT_OK(MPI_Bcast(data.data(), count, MPI_INT, given, inter));
      EXPECT_TRUE(data == Ints(count, given >= 0 ? root : rank));
      const Ints own(count, rank);
      Ints sum(count, -1);
      EXPECT_OK(MPI_Reduce(own.data(), sum.data(), count, MPI_INT, MPI_SUM, given, inter));
      EXPECT_TRUE(sum == Ints(count, given == MPI_ROOT ? remote_sum() : -1));
    });
  }
}

TEST_F(Across, RanksBesideTheRootNeedNoValidBuffers) {
  for_each_root([&](int /*root*/, int given) {
    const bool is_idle = given == MPI_PROC_NULL;
    Ints all(remote.size(), -1);
    EXPECT_OK(MPI_Gather(is_idle ? nullptr : &rank, is_idle ? -1 : 1, MPI_INT, all.data(),
                         is_idle ? -1 : 1, MPI_INT, given, inter));
    EXPECT_EQ(all, given == MPI_ROOT ? remote : Ints(remote.size(), -1));
    int mine = -1;
    EXPECT_OK(MPI_Scatter(all.data(), 1, MPI_INT, &mine, 1, MPI_INT, given, inter));
    EXPECT_EQ(mine, given >= 0 ? rank : -1);
  });
}

void append_digit(void* in, void* inout, int* count, MPI_Datatype* /*type*/) {
  for (int i = 0; i < *count; ++i) {
    int& second = static_cast<int*>(inout)[i];
    second = std::stoi(std::to_string(static_cast<int*>(in)[i]) + std::to_string(second));
  }
}

TEST_F(Across, AllreduceGivesTheOtherGroupsResultInItsOrder) {
  auto op = ask<MPI_Op>(MPI_Op_create, append_digit, 0);
  const int digit = rank + 1;
  int number = 0;
  EXPECT_OK(MPI_Allreduce(&digit, &number, 1, MPI_INT, op, inter));
  std::string expected;
  for (const int other : remote) expected += std::to_string(other + 1);
  EXPECT_EQ(std::to_string(number), expected);
  MPI_Op_free(&op);
  EXPECT_FAILS(MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER);
}

TEST_F(Across, TheTwoDirectionsMayDifferInSize) {
  const int sent = side_of(rank) * 2;
  const int received = 2 - sent;
  const Ints own(sent * remote.size(), rank);
  Ints expected;
  for (const int other : remote) expected.insert(expected.end(), received, other);
  Ints all(expected.size(), -1);
  EXPECT_OK(MPI_Allgather(own.data(), sent, MPI_INT, all.data(), received, MPI_INT, inter));
  EXPECT_EQ(all, expected);
  std::ranges::fill(all, -1);
  EXPECT_OK(MPI_Alltoall(own.data(), sent, MPI_INT, all.data(), received, MPI_INT, inter));
  EXPECT_EQ(all, expected);
}

TEST_F(Across, AlltoallvGivesEachPairItsOwnBlock) {
  const Ints ones(remote.size(), 1);
  Ints backwards(remote.size());
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  Ints outgoing(remote.size());
  Ints expected(remote.size());
  for (std::size_t i = 0; i < remote.size(); ++i) {
    outgoing[backwards[i]] = 100 * rank + remote[i];
    expected[backwards[i]] = 100 * remote[i] + rank;
  }
  Ints incoming(remote.size());
  EXPECT_OK(MPI_Alltoallv(outgoing.data(), ones.data(), backwards.data(), MPI_INT, incoming.data(),
                          ones.data(), backwards.data(), MPI_INT, inter));
  EXPECT_EQ(incoming, expected);
}

TEST_F(Across, EachGroupCutsTheOthersSumInItsOwnWay) {
  const int share = static_cast<int>(remote.size());
  const int total = share * static_cast<int>(local.size());
  Ints vector(total);
  std::iota(vector.begin(), vector.end(), rank);
  const auto sums_from = [&](int first, int count) {
    Ints sums(count);
    for (int i = 0; i < count; ++i) sums[i] = remote_sum() + (first + i) * share;
    return sums;
  };
  Ints mine(share);
  EXPECT_OK(MPI_Reduce_scatter_block(vector.data(), mine.data(), share, MPI_INT, MPI_SUM, inter));
  EXPECT_EQ(mine, sums_from(seat * share, share));

  Ints counts(local.size());
  counts.back() = total;
  mine.assign(counts[seat], -1);
  EXPECT_OK(MPI_Reduce_scatter(vector.data(), mine.data(), counts.data(), MPI_INT, MPI_SUM, inter));
  EXPECT_EQ(mine, sums_from(0, counts[seat]));
}

TEST_F(Across, NonblockingAndPersistentFormsRunSideBySide) {
  Ints own(long_count, rank);
  Ints sum(long_count);
  auto again = ask<MPI_Request>(MPI_Allreduce_init, own.data(), sum.data(), long_count, MPI_INT,
                                MPI_SUM, inter, MPI_INFO_NULL);
  for (int round = 0; round < 2; ++round) {
    Ints all(remote.size());
    std::array requests{
        ask<MPI_Request>(MPI_Iallgather, &rank, 1, MPI_INT, all.data(), 1, MPI_INT, inter),
        ask<MPI_Request>(MPI_Ibarrier, inter), again};
    MPI_Start(&again);
    EXPECT_OK(MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE));
    EXPECT_EQ(all, remote);
    EXPECT_TRUE(sum == Ints(long_count, round == 0 ? remote_sum() : 0));
    std::ranges::fill(own, 0);
  }
  MPI_Request_free(&again);
}

}  // namespace
}  // namespace weft::test
