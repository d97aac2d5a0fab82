#include "api/fixture.hpp"
#include "support/placement.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

class Communicators : public Api {
 protected:
  /// The members' ranks in the world.
  Ints members_of(const Communicator& communicator) {
    Ints all;
    communicator.allgather(me, resizing(all));
    return all;
  }
};

TEST_F(Communicators, ADuplicateHasItsOwnMessages) {
  const Communicator twin = world.duplicate();
  const int values[] = {1, 2};
  const Request first = world.isend(values[0], next);
  const Request second = twin.isend(values[1], next);
  EXPECT_EQ(twin.receive<int>(previous), 2);
  EXPECT_EQ(world.receive<int>(previous), 1);
}

TEST_F(Communicators, SplitByColorAndKey) {
  Ints expected;
  for (int rank = last; rank >= 0; --rank) {
    if (rank % 2 == me % 2) expected.push_back(rank);
  }
  EXPECT_EQ(members_of(world.split(-(me % 2), -me)), expected);

  const Communicator rest = world.split(me == 0 ? std::nullopt : std::optional{1});
  EXPECT_EQ(bool{rest}, me != 0);
  EXPECT_EQ(rest.size(), me == 0 ? 0 : ranks - 1);
}

TEST_F(Communicators, OfTheNodeAndOfOneself) {
  EXPECT_EQ(members_of(world.split_by_node()), ranks_beside(me, ranks));
  EXPECT_THAT(members_of(job.self()), ElementsAre(me));
}

TEST_F(Communicators, OnlyMembersTakePartInASubgroup) {
  if (ranks == 1) {
    EXPECT_THAT(members_of(world.subgroup({me})), ElementsAre(0));
  } else if (me == 0 || me == last) {
    EXPECT_THAT(members_of(world.subgroup({last, Rank{0}})), ElementsAre(last, 0));
  } else if (me == 1) {
    EXPECT_FALSE(world.subgroup({last, Rank{0}}));
  }
}

TEST_F(Communicators, AGridPlacesRanksRowByRow) {
  const Grid grid = world.grid({{.periodic = true}, {}});
  const int rows = grid.axis(0).size;
  const int columns = grid.axis(1).size;
  const int row = me / columns;
  const int column = me % columns;
  EXPECT_EQ(grid.dimensions(), 2);
  EXPECT_EQ(rows * columns, ranks);
  EXPECT_EQ(columns, ranks == 9 ? 3 : ranks > 2 && ranks % 2 == 0 ? 2 : 1);
  EXPECT_TRUE(grid.axis(0).periodic && !grid.axis(1).periodic);
  EXPECT_EQ(grid.coordinate(0), row);
  EXPECT_EQ(grid.coordinate(1), column);
  EXPECT_EQ(grid.coordinate(0, last), rows - 1);
  EXPECT_EQ(grid.rank_at({row - 2 * rows, column}), me);
  EXPECT_EQ(grid.rank_at({row, columns}), no_rank);
  EXPECT_EQ(grid.neighbor(0, 1), (me + columns) % ranks);
  EXPECT_EQ(grid.neighbor(1, -1), column == 0 ? no_rank : me - 1);

  const Grid own_row = grid.subgrid({1});
  EXPECT_EQ(own_row.dimensions(), 1);
  EXPECT_EQ(members_of(own_row), count_from(row * columns, columns));
  EXPECT_EQ(Grid{grid.duplicate()}.axis(1).size, columns);
}

TEST_F(Communicators, WhatGoesToTheLowerNeighborArrivesFromItsUpperOne) {
  const Grid grid = world.grid({{.periodic = true}, {.size = 1, .periodic = true}, {.size = 1}});
  EXPECT_THAT(std::vector(grid.sources().begin(), grid.sources().end()),
              ElementsAre(previous, next, me, me, no_rank, no_rank));
  Ints halo(6, -1);
  grid.neighbor_alltoall(count_from(10 * me, 6), halo);
  EXPECT_THAT(halo, ElementsAre(10 * previous + 1, 10 * next, 10 * me + 3, 10 * me + 2, -1, -1));
}

}  // namespace
}  // namespace weft::test
