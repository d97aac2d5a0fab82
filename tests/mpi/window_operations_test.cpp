#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cfenv>
#include <cstdint>

#include "mpi/windows.hpp"

namespace weft::test {
namespace {

using testing::Each;

WINDOW_SUITE(WindowOperations);

// A target that polls makes the copies, and the origin takes them back from one that leaves.
TEST_P(WindowOperations, PutsAndGetsAreWholeWhileTheirTargetComesAndGoes) {
  EXPECT_OK(MPI_Win_lock_all(0, win));
  for (int round = 0; round < 600; ++round) {
    if ((round + rank) % 7 == 0) ::usleep(round % 5 * 20);
    const int count = std::array{1, 9, 700, 5000, length}[round / 3 % 5];
    const std::vector<int> sent = counting_from(round, count);
    std::vector<int> fetched(count);
    EXPECT_OK(MPI_Put(sent.data(), count, MPI_INT, next, at(next, 0), count, MPI_INT, win));
    EXPECT_OK(MPI_Win_flush(next, win));
    EXPECT_OK(MPI_Get(fetched.data(), count, MPI_INT, next, at(next, 0), count, MPI_INT, win));
    EXPECT_OK(MPI_Win_flush(next, win));
    EXPECT_TRUE(fetched == sent) << round;
  }
  settle();
  EXPECT_TRUE(own_values(0, length) == counting_from(599, length));
  EXPECT_OK(MPI_Win_unlock_all(win));
}

TEST_P(WindowOperations, AnAccumulateRoundsAsItsOriginDoes) {
  constexpr float tiny = 0x1p-60F;
  const int one = std::bit_cast<int>(1.0F);
  own[0] = one;
  fence();
  if (rank == 0) {
    std::fesetround(FE_UPWARD);
    EXPECT_OK(
        MPI_Accumulate(&tiny, 1, MPI_FLOAT, previous, at(previous, 0), 1, MPI_FLOAT, MPI_SUM, win));
    std::fesetround(FE_TONEAREST);
  }
  fence();
  EXPECT_EQ(own[0], next == 0 ? one + 1 : one);
}

TEST_P(WindowOperations, OnlyASharedWindowSeesAForkedChildsStores) {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(own.front() = own.back() = 7);
  int status = 0;
  ASSERT_EQ(::waitpid(child, &status, 0), child);
  EXPECT_EQ(WEXITSTATUS(status), 7);
  EXPECT_THAT((std::array{own.front(), own.back()}),
              Each(GetParam() == WindowKind::shared ? 7 : 0));
}

TEST_P(WindowOperations, PutAndGetMoveExactlyTheirRange) {
  for (const int count : {1, 300, 5000, length - 2}) {
    std::ranges::fill(own, -1);
    const std::vector<int> sent = counting_from(rank * length, count);
    fence();
    EXPECT_OK(MPI_Put(sent.data(), count, MPI_INT, next, at(next, 1), count, MPI_INT, win));
    fence();
    EXPECT_EQ(own_values(1, count), counting_from(previous * length, count));
    EXPECT_EQ(own[0], -1);
    EXPECT_EQ(own[count + 1], -1);

    std::vector<int> fetched(count);
    EXPECT_OK(MPI_Get_c(fetched.data(), count, MPI_INT, next, at(next, 1), count, MPI_INT, win));
    fence();
    EXPECT_EQ(fetched, sent);
  }
}

TEST_P(WindowOperations, AFloodOfShortOperationsArrives) {
  constexpr int count = 10'000;
  const std::vector<int> sent = counting_from(rank * length, count);
  std::vector<int> fetched(count);
  fence();
  for (int i = 0; i < count; ++i) MPI_Put(&sent[i], 1, MPI_INT, next, at(next, i), 1, MPI_INT, win);
  fence();
  for (int i = 0; i < count; ++i) {
    MPI_Get(&fetched[i], 1, MPI_INT, next, at(next, i), 1, MPI_INT, win);
  }
  fence();
  EXPECT_EQ(own_values(0, count), counting_from(previous * length, count));
  EXPECT_EQ(fetched, sent);
}

TEST_P(WindowOperations, EachEndHasItsOwnLayout) {
  constexpr int count = 20'000;
  std::vector<int> places(count);  // irregular, backwards, and too many for one batch
  for (int i = 0; i < count; ++i) places[i] = 2 * (count - 1 - i) + i / 7 % 2;
  const MPI_Datatype scattered =
      make_type(MPI_Type_create_indexed_block, count, 1, places.data(), MPI_INT);
  const MPI_Datatype thirds = make_type(MPI_Type_vector, count, 1, 3, MPI_INT);
  const std::vector<int> sent = counting_from(1, 3 * count);
  std::vector<int> fetched(3UL * count);

  fence();
  EXPECT_OK(MPI_Put(sent.data(), 1, thirds, next, at(next, 0), 1, scattered, win));
  fence();
  EXPECT_OK(MPI_Accumulate(sent.data(), 1, thirds, next, at(next, 0), 1, scattered, MPI_SUM, win));
  fence();
  EXPECT_OK(MPI_Get(fetched.data(), 1, thirds, next, at(next, 0), 1, scattered, win));
  fence();

  std::vector<int> in_window(length);
  std::vector<int> in_origin(3UL * count);
  for (std::size_t i = 0; i < count; ++i) in_window[places[i]] = in_origin[3 * i] = 2 * sent[3 * i];
  EXPECT_EQ(own_values(0, length), in_window);
  EXPECT_EQ(fetched, in_origin);
}

TEST_P(WindowOperations, ATypeMayBeFreedWhileItIsInUse) {
  std::iota(own.begin(), own.end(), 0);
  std::vector<int> fetched(2000, -1);
  fence();
  for (const MPI_Datatype there : {MPI_INT, make_type(MPI_Type_create_resized, MPI_INT, 0, 8)}) {
    auto evens = ask<MPI_Datatype>(MPI_Type_vector, 1000, 1, 2, MPI_INT);
    MPI_Type_commit(&evens);
    EXPECT_OK(MPI_Get(fetched.data(), 1, evens, next, at(next, 0), 1000, there, win));
    MPI_Type_free(&evens);
    fence();
    EXPECT_EQ(fetched[1998], there == MPI_INT ? 999 : 1998);
    EXPECT_EQ(fetched[1999], -1);
  }
}

TEST_P(WindowOperations, AccumulatesFromAllRanksLoseNothing) {
  constexpr int rounds = 5;
  const std::vector<int> ones(length, 1);
  const MPI_Datatype backwards = make_type(MPI_Type_vector, length, 1, -1, MPI_INT);
  fence();
  for (int round = 0; round < rounds; ++round) {
    MPI_Accumulate_c(ones.data(), length, MPI_INT, 0, at(0, 0), length, MPI_INT, MPI_SUM, win);
    MPI_Accumulate(ones.data(), length, MPI_INT, 0, at(0, length - 1), 1, backwards, MPI_SUM, win);
  }
  fence();
  EXPECT_EQ(std::ranges::count(own, rank == 0 ? 2 * rounds * size : 0), length);
}

TEST_P(WindowOperations, AccumulatesOfOneOriginKeepTheirOrder) {
  const std::vector<int> fives(length, 5);
  const int three = 3;
  int before = 0;
  int after = 0;
  const MPI_Aint last = at(next, length - 1);
  fence();
  MPI_Accumulate(fives.data(), length, MPI_INT, next, at(next, 0), length, MPI_INT, MPI_REPLACE,
                 win);
  MPI_Fetch_and_op(&three, &before, MPI_INT, next, last, MPI_PROD, win);
  MPI_Accumulate(&three, 1, MPI_INT, next, last, 1, MPI_INT, MPI_BXOR, win);
  MPI_Fetch_and_op(nullptr, &after, MPI_INT, next, last, MPI_NO_OP, win);
  fence();
  EXPECT_EQ(before, 5);
  EXPECT_EQ(after, 15 ^ 3);
}

TEST_P(WindowOperations, GetAccumulateFetchesAlsoWhatItDoesNotChange) {
  std::iota(own.begin(), own.end(), 0);
  constexpr int changed = length / 2;
  const std::vector<int> tens(changed, 10);
  std::vector<int> before(length);
  fence();
  EXPECT_OK(MPI_Get_accumulate_c(tens.data(), changed, MPI_INT, before.data(), length, MPI_INT,
                                 next, at(next, 0), length, MPI_INT, MPI_SUM, win));
  fence();
  EXPECT_EQ(before, counting_from(0, length));
  EXPECT_EQ(own_values(0, changed), counting_from(10, changed));
  EXPECT_EQ(own_values(changed, changed), counting_from(changed, changed));
}

TEST_P(WindowOperations, PairsWithPaddingAreReducedWhole) {
  struct Pair {
    double value;
    int index;
  };
  constexpr int count = 12'000;
  std::vector<Pair> pairs(count);
  for (int i = 0; i < count; ++i) pairs[i] = {i % size == rank ? 2.0 : 1.0, rank};
  fence();
  EXPECT_OK(MPI_Accumulate(pairs.data(), count, MPI_DOUBLE_INT, 0, at(0, 0), count, MPI_DOUBLE_INT,
                           MPI_MAXLOC, win));
  fence();
  MPI_Get(pairs.data(), count, MPI_DOUBLE_INT, 0, at(0, 0), count, MPI_DOUBLE_INT, win);
  fence();
  int right = 0;
  for (int i = 0; i < count; ++i) right += pairs[i].value == 2.0 && pairs[i].index == i % size;
  EXPECT_EQ(right, count);
}

TEST_P(WindowOperations, FetchAndOpAndCompareAndSwapAreAtomicWithEachOther) {
  constexpr int draws = 100;
  std::vector<std::int64_t> tickets(draws);
  const std::int64_t one = 1;
  MPI_Win_lock_all(0, win);
  for (int draw = 0; draw < draws; draw += 2) {
    MPI_Fetch_and_op(&one, &tickets[draw], MPI_INT64_T, 0, at(0, 0), MPI_SUM, win);
    MPI_Win_flush(0, win);
    std::int64_t seen = tickets[draw];
    for (std::int64_t expected = -1; seen != expected;) {
      expected = seen;
      const std::int64_t desired = expected + 1;
      MPI_Compare_and_swap(&desired, &expected, &seen, MPI_INT64_T, 0, at(0, 0), win);
      MPI_Win_flush_local(0, win);
    }
    tickets[draw + 1] = seen;
  }
  MPI_Win_unlock_all(win);
  std::vector<int> takers(std::size_t{draws} * size);
  for (const std::int64_t ticket : tickets) ++takers.at(ticket);
  MPI_Allreduce(MPI_IN_PLACE, takers.data(), draws * size, MPI_INT, MPI_SUM, comm);
  EXPECT_THAT(takers, Each(1));
}

TEST_P(WindowOperations, ARequestEndsWhenItsBufferIsFree) {
  const auto wait = [](MPI_Request request) { EXPECT_OK(MPI_Wait(&request, MPI_STATUS_IGNORE)); };
  const MPI_Aint there = at(next, 0);
  MPI_Win_lock_all(0, win);
  for (const int count : {2, length}) {
    std::vector<int> data = counting_from(0, count);
    wait(ask<MPI_Request>(MPI_Rput, data.data(), count, MPI_INT, next, there, count, MPI_INT, win));
    std::ranges::fill(data, 7);
    MPI_Win_flush(next, win);
    wait(ask<MPI_Request>(MPI_Raccumulate, data.data(), count, MPI_INT, next, there, count, MPI_INT,
                          MPI_SUM, win));
    std::ranges::fill(data, 1);
    std::vector<int> before(count);
    wait(ask<MPI_Request>(MPI_Rget_accumulate_c, data.data(), count, MPI_INT, before.data(), count,
                          MPI_INT, next, there, count, MPI_INT, MPI_SUM, win));
    EXPECT_EQ(before, counting_from(7, count));
    MPI_Win_flush(next, win);
    auto get =
        ask<MPI_Request>(MPI_Rget, data.data(), count, MPI_INT, next, there, count, MPI_INT, win);
    for (int is_over = 0; is_over == 0;) MPI_Test(&get, &is_over, MPI_STATUS_IGNORE);
    EXPECT_EQ(data, counting_from(8, count));
  }
  MPI_Win_unlock_all(win);
}

TEST_P(WindowOperations, NoTargetAndNoDataChangeNothing) {
  int value = 9;
  fence();
  EXPECT_OK(MPI_Put(&value, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win));
  EXPECT_OK(MPI_Get(&value, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win));
  EXPECT_OK(MPI_Fetch_and_op(&rank, &value, MPI_INT, MPI_PROC_NULL, 0, MPI_SUM, win));
  EXPECT_OK(MPI_Compare_and_swap(&rank, &rank, &value, MPI_INT, MPI_PROC_NULL, 0, win));
  EXPECT_OK(MPI_Put(nullptr, 0, MPI_INT, next, at(next, length), 0, MPI_INT, win));
  EXPECT_OK(MPI_Accumulate(&value, 0, MPI_INT, next, at(next, 0), 0, MPI_DOUBLE, MPI_SUM, win));
  EXPECT_OK(MPI_Accumulate(&value, 0, MPI_BYTE, next, at(next, 0), 0, MPI_BYTE, MPI_SUM, win));
  fence();
  EXPECT_EQ(value, 9);
  EXPECT_EQ(std::ranges::count(own, 0), length);
}

}  // namespace
}  // namespace weft::test
