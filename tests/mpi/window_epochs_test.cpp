#include <thread>

#include "mpi/windows.hpp"
#include "support/absence.hpp"

namespace weft::test {
namespace {

WINDOW_SUITE(WindowEpochs);

MPI_Group group_of(MPI_Win win, const std::vector<int>& ranks) {
  auto all = ask<MPI_Group>(MPI_Win_get_group, win);
  const auto some =
      ask<MPI_Group>(MPI_Group_incl, all, static_cast<int>(ranks.size()), ranks.data());
  MPI_Group_free(&all);
  return some;
}

TEST_P(WindowEpochs, AnOperationWaitsForItsTargetsPost) {
  MPI_Group origins = group_of(win, {previous});
  MPI_Group targets = group_of(win, {next});
  for (int round = 0; round < 20; ++round) {
    if (round == 1) Absence::of_world().be_late();
    own[0] = 100;
    EXPECT_OK(MPI_Win_post(origins, 0, win));
    EXPECT_OK(MPI_Win_start(targets, 0, win));
    MPI_Accumulate(&round, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, MPI_SUM, win);
    MPI_Put(&round, 1, MPI_INT, next, at(next, 1), 1, MPI_INT, win);
    EXPECT_OK(MPI_Win_complete(win));
    if (round % 2 == 0) {
      EXPECT_OK(MPI_Win_wait(win));
    } else {
      while (ask(MPI_Win_test, win) == 0) continue;
    }
    EXPECT_EQ(own[0], 100 + round);
    EXPECT_EQ(own[1], round);
  }
  MPI_Group_free(&origins);
  MPI_Group_free(&targets);
}

TEST_P(WindowEpochs, AWaitEndsOnlyWhenEveryOriginHasCompleted) {
  MPI_Group all = group_of(win, counting_from(0, size));
  const int share = length / size;
  for (const int assertions : {MPI_MODE_NOCHECK, 0}) {
    const std::vector<int> sent = counting_from(assertions + rank * share, share);
    MPI_Win_post(all, assertions, win);
    MPI_Barrier(comm);
    if (assertions == 0) Absence::of_world().be_late();
    MPI_Win_start(all, assertions, win);
    for (int target = 0; target < size; ++target) {
      MPI_Put(sent.data(), share, MPI_INT, target, at(target, MPI_Aint{rank} * share), share,
              MPI_INT, win);
    }
    MPI_Win_complete(win);
    EXPECT_OK(MPI_Win_wait(win));
    EXPECT_EQ(own_values(0, share * size), counting_from(assertions, share * size));
  }
  MPI_Group_free(&all);
}

// A writer changes two values one after the other, so a reader that got in would see them differ.
TEST_P(WindowEpochs, AnExclusiveLockKeepsOutWritersAndReaders) {
  constexpr int rounds = 30;
  const int host = size - 1;
  const auto read = [&] {
    std::array<int, 2> values{};
    MPI_Get(values.data(), 2, MPI_INT, host, at(host, 0), 2, MPI_INT, win);
    MPI_Win_flush(host, win);
    EXPECT_EQ(values[0], values[1]);
    return values[0];
  };
  for (int round = 0; round < rounds; ++round) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, host, 0, win);
    const int raised = read() + 1;
    for (const int index : {0, 1}) {
      MPI_Put(&raised, 1, MPI_INT, host, at(host, index), 1, MPI_INT, win);
      MPI_Win_flush(host, win);
    }
    MPI_Win_unlock(host, win);

    round % 2 == 0 ? MPI_Win_lock(MPI_LOCK_SHARED, host, 0, win) : MPI_Win_lock_all(0, win);
    EXPECT_GE(read(), raised);
    round % 2 == 0 ? MPI_Win_unlock(host, win) : MPI_Win_unlock_all(win);
  }
  MPI_Barrier(comm);
  MPI_Win_lock(MPI_LOCK_SHARED, host, MPI_MODE_NOCHECK, win);
  EXPECT_EQ(read(), rounds * size);
  MPI_Win_unlock(host, win);
}

TEST_P(WindowEpochs, SharedLocksAreHeldTogether) {
  for (int target = 0; target < size; ++target) MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
  MPI_Barrier(comm);
  MPI_Put(&rank, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, win);
  settle();
  EXPECT_EQ(own[0], previous);
  for (int target = 0; target < size; ++target) EXPECT_OK(MPI_Win_unlock(target, win));
}

TEST_P(WindowEpochs, ALocalFlushFreesTheBuffer) {
  std::vector<int> data = counting_from(0, length);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  MPI_Put(data.data(), length, MPI_INT, next, at(next, 0), length, MPI_INT, win);
  EXPECT_OK(MPI_Win_flush_local_all(win));
  std::ranges::fill(data, -1);
  settle();
  EXPECT_EQ(own_values(0, length), counting_from(0, length));
  MPI_Win_unlock_all(win);
}

TEST_P(WindowEpochs, PassiveOperationsEndWhileTheirTargetIsOutsideTheLibrary) {
  Absence& absence = Absence::of_world();
  const std::vector<int> sent = counting_from(0, length);
  std::vector<int> fetched(length);
  absence.meet();
  for (int target = 1; rank == 0 && target < size; ++target) {
    const MPI_Aint there = at(target, 0);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
    MPI_Put(sent.data(), length, MPI_INT, target, there, length, MPI_INT, win);
    MPI_Win_flush(target, win);
    MPI_Accumulate(sent.data(), length, MPI_INT, target, there, length, MPI_INT, MPI_SUM, win);
    MPI_Win_flush(target, win);
    MPI_Get(fetched.data(), length, MPI_INT, target, there, length, MPI_INT, win);
    MPI_Win_unlock(target, win);
    EXPECT_EQ(fetched.back(), 2 * sent.back());
  }
  absence.meet();
  MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
  EXPECT_EQ(own.back(), rank == 0 ? 0 : 2 * sent.back());
  MPI_Win_unlock(rank, win);
}

// Queue locks hand over like this, though the standard promises nothing before a flush.
TEST_P(WindowEpochs, OperationsArriveUnflushedWhileTheirOriginIsOutsideTheLibrary) {
  Absence& absence = Absence::of_world();
  const std::vector<int> sent = counting_from(1, 20);
  MPI_Win_lock_all(0, win);
  for (int index = 0; index < std::ssize(sent); ++index) {
    MPI_Accumulate(&sent[index], 1, MPI_INT, next, at(next, index), 1, MPI_INT, MPI_REPLACE, win);
  }
  const auto has_arrived = [&] {
    int last = 0;
    MPI_Fetch_and_op(nullptr, &last, MPI_INT, rank, at(rank, std::ssize(sent) - 1), MPI_NO_OP, win);
    MPI_Win_flush(rank, win);
    return last == sent.back();
  };
  if (rank % 2 == 1) {
    EXPECT_TRUE(eventually(has_arrived));
  }
  absence.meet();
  MPI_Win_unlock_all(win);
}

TEST_P(WindowEpochs, ThreadsShareAnEpoch) {
  constexpr int rounds = 30;
  constexpr int threads = 3;
  const auto work = [&](int thread) {
    const int one = 1;
    for (int round = 0; round < rounds * size; ++round) {
      const int target = round % size;
      const MPI_Aint slot = at(target, 1 + rank * threads + thread);
      int seen = -1;
      MPI_Accumulate(&one, 1, MPI_INT, target, at(target, 0), 1, MPI_INT, MPI_SUM, win);
      MPI_Put(&round, 1, MPI_INT, target, slot, 1, MPI_INT, win);
      MPI_Win_flush(target, win);
      MPI_Get(&seen, 1, MPI_INT, target, slot, 1, MPI_INT, win);
      MPI_Win_flush_local_all(win);
      EXPECT_EQ(seen, round);
    }
  };
  MPI_Win_lock_all(0, win);
  std::vector<std::jthread> workers(threads);
  for (int thread = 0; thread < threads; ++thread) workers[thread] = std::jthread{work, thread};
  workers.clear();
  settle();
  EXPECT_EQ(own[0], rounds * threads * size);
  MPI_Win_unlock_all(win);
}

}  // namespace
}  // namespace weft::test
