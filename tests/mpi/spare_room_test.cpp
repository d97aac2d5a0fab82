// Programs may give more room for a block than is sent. The rest of the room stays as it was.
#include <functional>
#include <vector>

#include "mpi/bindings.hpp"

namespace weft::test {
namespace {

class SpareRoom : public Bindings, public testing::WithParamInterface<int> {
 protected:
  static constexpr int untouched = -1;

  SpareRoom() {
    for (int other = 0; other < size; ++other) starts.push_back(other * room);
  }

  /// Block `other` of the output must start with `count_of(other)` values of that rank.
  void expect_blocks(const std::function<int(int)>& count_of) const {
    std::vector<int> expected(output.size(), untouched);
    for (int other = 0; other < size; ++other) {
      std::fill_n(expected.begin() + starts[other], count_of(other), other);
    }
    EXPECT_TRUE(output == expected);
  }
  void expect_equal_blocks() const {
    expect_blocks([&](int /*other*/) { return sent; });
  }

  const int sent = GetParam();
  const int room = 2 * sent + 3;
  const std::vector<int> input = std::vector<int>(std::size_t{1} * size * room, rank);
  std::vector<int> output = std::vector<int>(std::size_t{1} * size * room, untouched);
  std::vector<int> rooms = std::vector<int>(size, room);
  std::vector<int> starts;
};

INSTANTIATE_TEST_SUITE_P(, SpareRoom, testing::Values(3, 20'000));

TEST_P(SpareRoom, InGather) {
  EXPECT_OK(MPI_Gather(input.data(), sent, MPI_INT, output.data(), room, MPI_INT, size - 1, comm));
  if (rank == size - 1) expect_equal_blocks();
}

TEST_P(SpareRoom, InAllgatherAndAlltoallThatOutliveTheirCalls) {
  for (const auto start : {MPI_Iallgather, MPI_Ialltoall}) {
    std::ranges::fill(output, untouched);
    auto request =
        ask<MPI_Request>(start, input.data(), sent, MPI_INT, output.data(), room, MPI_INT, comm);
    EXPECT_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    expect_equal_blocks();
  }
}

TEST_P(SpareRoom, WhereTheBlockEndsInsideAnItem) {
  auto every_other = ask<MPI_Datatype>(MPI_Type_vector, sent + 2, 1, 2, MPI_INT);
  MPI_Type_commit(&every_other);
  EXPECT_OK(MPI_Allgather(input.data(), sent, MPI_INT, output.data(), 1, every_other, comm));
  MPI_Type_free(&every_other);
  std::vector<int> expected(output.size(), untouched);
  for (int other = 0; other < size; ++other) {
    for (int index = 0; index < sent; ++index) expected[starts[other] + 2 * index] = other;
  }
  EXPECT_TRUE(output == expected);
}

TEST_P(SpareRoom, InGathervAndScatterv) {
  EXPECT_OK(MPI_Gatherv(input.data(), sent + rank % 2, MPI_INT, output.data(), rooms.data(),
                        starts.data(), MPI_INT, 0, comm));
  if (rank == 0) expect_blocks([&](int other) { return sent + other % 2; });

  std::ranges::fill(output, untouched);
  const std::vector<int> counts(size, sent);
  EXPECT_OK(MPI_Scatterv(input.data(), counts.data(), starts.data(), MPI_INT, output.data(), room,
                         MPI_INT, 0, comm));
  expect_blocks([&](int other) { return other == 0 ? sent : 0; });
}

TEST_P(SpareRoom, InAllgathervAlsoWhereRoomsDifferOrABlockIsEmpty) {
  const auto count_of = [&](int other) { return other % 3 * sent; };
  std::ranges::fill(rooms, room - rank % 2);
  EXPECT_OK(MPI_Allgatherv(input.data(), count_of(rank), MPI_INT, output.data(), rooms.data(),
                           starts.data(), MPI_INT, comm));
  expect_blocks(count_of);
}

TEST_P(SpareRoom, InAlltoallv) {
  const std::vector<int> counts(size, sent);
  EXPECT_OK(MPI_Alltoallv(input.data(), counts.data(), starts.data(), MPI_INT, output.data(),
                          rooms.data(), starts.data(), MPI_INT, comm));
  expect_equal_blocks();
}

TEST_P(SpareRoom, TooLittleIsStillAnError) {
  EXPECT_FAILS(MPI_Allgather(input.data(), room, MPI_INT, output.data(), sent, MPI_INT, comm),
               MPI_ERR_TRUNCATE);
}

}  // namespace
}  // namespace weft::test
