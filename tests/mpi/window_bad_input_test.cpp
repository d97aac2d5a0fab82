// Each refusal names its cause and changes no memory.
#include <cstdint>

#include "mpi/windows.hpp"

namespace weft::test {
namespace {

WINDOW_SUITE(WindowBadInput);

void do_nothing(void*, void*, int*, MPI_Datatype*) {}

TEST_P(WindowBadInput, AnOperationPastTheEndChangesNothing) {
  std::vector<int> data(length + 1, 1);
  const MPI_Datatype evens = make_type(MPI_Type_vector, length / 2 + 1, 1, 2, MPI_INT);
  const MPI_Datatype backwards = make_type(MPI_Type_vector, 2, 1, -1, MPI_INT);
  // Only its owner knows the extent of a dynamic window, so the error may come with the flush.
  const auto outcome = [&](int code) {
    return code != MPI_SUCCESS || GetParam() != WindowKind::dynamic ? code
                                                                    : MPI_Win_flush(next, win);
  };
  MPI_Win_lock_all(0, win);
  for (const int count : {2, length + 1}) {
    const MPI_Aint there = at(next, length + 1 - count);
    EXPECT_FAILS(outcome(MPI_Put(data.data(), count, MPI_INT, next, there, count, MPI_INT, win)),
                 MPI_ERR_RMA_RANGE);
    EXPECT_FAILS(outcome(MPI_Get(data.data(), count, MPI_INT, next, there, count, MPI_INT, win)),
                 MPI_ERR_RMA_RANGE);
  }
  EXPECT_FAILS(outcome(MPI_Accumulate(data.data(), length / 2 + 1, MPI_INT, next, at(next, 0), 1,
                                      evens, MPI_SUM, win)),
               MPI_ERR_RMA_RANGE);
  EXPECT_FAILS(outcome(MPI_Put(data.data(), 2, MPI_INT, next, at(next, 0), 1, backwards, win)),
               MPI_ERR_RMA_RANGE);
  EXPECT_FAILS(MPI_Put(data.data(), 1, MPI_INT, next, INT64_MAX, 1, MPI_INT, win),
               MPI_ERR_RMA_RANGE);
  EXPECT_FAILS(outcome(MPI_Put(data.data(), 1, MPI_INT, next, -1, 1, MPI_INT, win)),
               GetParam() == WindowKind::dynamic ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP);
  settle();
  EXPECT_EQ(std::ranges::count(own, 0), length);
  EXPECT_EQ(std::ranges::count(data, 1), length + 1);
  EXPECT_OK(MPI_Win_unlock_all(win));
}

TEST_P(WindowBadInput, BadArgumentsAreNamed) {
  std::array data{1, 1};
  int* const one = data.data();
  const MPI_Aint there = at(next, 0);
  auto users = ask<MPI_Op>(MPI_Op_create, do_nothing, 1);
  const MPI_Datatype derived = make_type(MPI_Type_contiguous, 1, MPI_INT);
  fence();
  EXPECT_FAILS(MPI_Put(one, 1, MPI_INT, size, there, 1, MPI_INT, win), MPI_ERR_RANK);
  EXPECT_FAILS(MPI_Put(one, 1, MPI_INT, MPI_ANY_SOURCE, there, 1, MPI_INT, win), MPI_ERR_RANK);
  EXPECT_FAILS(MPI_Put(one, 1, MPI_INT, next, there, -1, MPI_INT, win), MPI_ERR_COUNT,
               "target_count is -1");
  EXPECT_FAILS(MPI_Put(nullptr, 1, MPI_INT, next, there, 1, MPI_INT, win), MPI_ERR_BUFFER);
  EXPECT_FAILS(MPI_Put(one, 1, MPI_INT, next, there, 1, MPI_DATATYPE_NULL, win), MPI_ERR_TYPE,
               "target_type");
  EXPECT_FAILS(MPI_Put(one, 2, MPI_INT, next, there, 1, MPI_INT, win), MPI_ERR_TRUNCATE,
               "the origin has 8 bytes");
  EXPECT_FAILS(MPI_Get(one, 1, MPI_INT, next, there, 2, MPI_INT, win), MPI_ERR_TRUNCATE);
  EXPECT_FAILS(MPI_Put(one, 1, MPI_INT, next, there, 1, MPI_INT, MPI_WIN_NULL), MPI_ERR_WIN);
  EXPECT_FAILS(MPI_Rput(one, 1, MPI_INT, next, there, 1, MPI_INT, win, nullptr), MPI_ERR_ARG);

  for (const MPI_Op op : {users, MPI_NO_OP, MPI_MAXLOC, MPI_OP_NULL}) {
    EXPECT_FAILS(MPI_Accumulate(one, 1, MPI_INT, next, there, 1, MPI_INT, op, win), MPI_ERR_OP);
  }
  for (const MPI_Op op : {MPI_SUM, MPI_REPLACE}) {
    EXPECT_FAILS(MPI_Accumulate(one, 3, MPI_BYTE, next, there, 1, MPI_INT, op, win), MPI_ERR_TYPE);
  }
  EXPECT_FAILS(MPI_Accumulate(one, 1, MPI_INT, next, there, 1, MPI_FLOAT, MPI_SUM, win),
               MPI_ERR_TYPE, "the origin holds int32");
  EXPECT_FAILS(MPI_Fetch_and_op(one, one + 1, derived, next, there, MPI_SUM, win), MPI_ERR_TYPE);
  EXPECT_FAILS(MPI_Compare_and_swap(one, one, one + 1, MPI_FLOAT, next, there, win), MPI_ERR_TYPE);
  fence();
  EXPECT_EQ(std::ranges::count(own, 0), length);
  EXPECT_THAT(data, testing::Each(1));
  MPI_Op_free(&users);
}

TEST_P(WindowBadInput, CallsOutsideTheirEpochAreRefused) {
  const int one = 1;
  const auto put = [&](int to) {
    return MPI_Put(&one, 1, MPI_INT, to, at(to, 0), 1, MPI_INT, win);
  };
  EXPECT_FAILS(put(next), MPI_ERR_RMA_SYNC, "no access epoch is open");
  for (const int code : {MPI_Win_unlock(next, win), MPI_Win_unlock_all(win), MPI_Win_complete(win),
                         MPI_Win_wait(win), MPI_Win_flush(next, win), MPI_Win_flush_all(win)}) {
    EXPECT_FAILS(code, MPI_ERR_RMA_SYNC);
  }
  EXPECT_FAILS(MPI_Win_lock(0, next, 0, win), MPI_ERR_LOCKTYPE);
  EXPECT_FAILS(MPI_Win_lock(MPI_LOCK_SHARED, size, 0, win), MPI_ERR_RANK);
  EXPECT_FAILS(MPI_Win_lock_all(MPI_MODE_NOPUT, win), MPI_ERR_ASSERT);

  MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
  for (const int code :
       {MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win), MPI_Win_lock_all(0, win),
        MPI_Win_fence(0, win), MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_Win_free(&win)}) {
    EXPECT_FAILS(code, MPI_ERR_RMA_SYNC);
  }
  if (size > 1) {
    EXPECT_FAILS(put(next), MPI_ERR_RMA_SYNC, "does not include rank");
  }
  EXPECT_OK(MPI_Win_unlock(rank, win));

  MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
  EXPECT_FAILS(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC, "posted");
  EXPECT_OK(MPI_Win_wait(win));
  fence(MPI_MODE_NOSUCCEED);
  EXPECT_FAILS(put(next), MPI_ERR_RMA_SYNC);
  EXPECT_EQ(std::ranges::count(own, 0), length);
}

}  // namespace
}  // namespace weft::test
