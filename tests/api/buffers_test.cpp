// Layouts, blocks and outputs that size themselves.
#include <array>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class Layouts : public Api {
 protected:
  Ints picked(const Layout<int>& layout) {
    const Ints array = count_from(0, 24);
    Ints values;
    world.exchange(layout.of(array), next, resizing(values), previous);
    EXPECT_EQ(layout.of(array).size(), values.size());
    return values;
  }
};

TEST_F(Layouts, PickTheirElements) {
  EXPECT_THAT(picked(strided<int>({.start = 3, .count = 3, .stride = 10})), ElementsAre(3, 13, 23));
  EXPECT_THAT(picked(strided<int>({.count = 2, .stride = 5, .length = 2})),
              ElementsAre(0, 1, 5, 6));
  EXPECT_THAT(picked(strided<int>({.start = 7, .count = 2})), ElementsAre(7, 8));
  EXPECT_THAT(picked(subarray<int>({{2, 1, 1}, {3, 0, 2}, {4, 2, 2}})),
              ElementsAre(14, 15, 18, 19));
  EXPECT_THAT(picked(indexed<int>({9, 2, 2, 23})), ElementsAre(9, 2, 2, 23));
  EXPECT_THAT(picked(subarray<int>({{24, 24, 0}})), ElementsAre());
  EXPECT_THAT(picked(indexed<int>({})), ElementsAre());
  EXPECT_THAT(picked({}), ElementsAre());
}

TEST_F(Layouts, OutliveTheirHandlesInARequest) {
  Ints array(5, 1);
  Request request = world.persistent_allreduce(indexed<int>({4, 0}).of(array), sum);
  request.start();
  request.wait();
  EXPECT_THAT(array, ElementsAre(ranks, 1, 1, 1, ranks));
}

struct Named {
  std::string name = "kept";
  int id = 0;
};
struct Particle : Named {
  double mass = 0;
  double position[2] = {};
};

TEST_F(Layouts, ChooseMembersOfAStruct) {
  std::vector<Particle> particles(3, {{.id = me}, 1, {2, 3}});
  world.allreduce(members<Particle>(&Particle::position, &Particle::mass).of(particles), sum);
  world.bcast(members<Particle>(&Particle::id, &Particle::mass).of(particles[1]), last);
  EXPECT_EQ(particles[0].id, me);
  EXPECT_EQ(particles[1].id, last);
  for (const Particle& particle : particles) {
    EXPECT_EQ(particle.name, "kept");
    EXPECT_EQ(particle.mass, ranks);
    EXPECT_THAT(particle.position, ElementsAre(2 * ranks, 3 * ranks));
  }

  Ints ids;
  world.allgather(members<Particle>(&Particle::id).of(particles[0]), resizing(ids));
  EXPECT_EQ(ids, count_from(0, ranks));
}

using BlockLists = Api;

TEST_F(BlockLists, LieAtTheirOffsets) {
  Counts offsets;
  Ints expected;
  for (int rank = last; rank >= 0; --rank) {
    offsets.push_back(3UL * rank);
    expected.insert(expected.end(), {rank, rank, -1});
  }
  Ints all(3UL * ranks, -1);
  world.allgatherv(Ints{me, me}, blocks(all, Counts(ranks, 2), offsets));
  EXPECT_EQ(all, expected);
}

TEST_F(BlockLists, HaveLayoutsOfTheirOwn) {
  // Each rank has two rows of a matrix, and ends with two rows of its transpose.
  const std::size_t width = 2UL * ranks;
  std::vector<Layout<int>> tiles;
  std::vector<Layout<int>> transposed;
  for (std::size_t at = 0; at < width; at += 2) {
    tiles.push_back(subarray<int>({{2, 0, 2}, {width, at, 2}}));
    transposed.push_back(indexed<int>({at, width + at, at + 1, width + at + 1}));
  }
  const Ints rows = count_from(4 * ranks * me, 4 * ranks);
  Ints columns(rows.size());
  world.ialltoallv(blocks(rows, tiles), blocks(columns, transposed)).wait();
  for (std::size_t at = 0; at < columns.size(); ++at) {
    EXPECT_EQ(columns[at], at % width * width + 2UL * me + at / width);
  }
}

class Resize : public Api {
 protected:
  Resize() {
    for (int rank = 0; rank < ranks; ++rank) {
      triangle.insert(triangle.end(), rank, rank);
      rising.push_back(rank);
    }
  }

  const Ints mine = Ints(me, me);
  Ints triangle;  // every rank's `mine`
  Counts rising;  // and their sizes
  Ints out{-1, -1};
  Counts counts;
};

TEST_F(Resize, FollowsTheRoot) {
  std::string text = me == last ? "from the root" : "x";
  world.bcast(resizing(text), last);
  EXPECT_EQ(text, "from the root");
  world.scatter(me == last ? count_from(0, 3 * ranks) : Ints{}, resizing(out), last);
  EXPECT_EQ(out, count_from(3 * me, 3));
  if (me != last) rising.clear();
  world.scatterv(blocks(triangle, rising), resizing(out), last);
  EXPECT_EQ(out, mine);
}

TEST_F(Resize, LeavesTheOutputOfOtherRanksAlone) {
  world.gather(me, resizing(out), last);
  EXPECT_EQ(out, me == last ? count_from(0, ranks) : Ints(2, -1));
  world.reduce(Ints{1, 1, 1}, resizing(out), sum, last);
  EXPECT_EQ(out, me == last ? Ints(3, ranks) : Ints(2, -1));
  world.gatherv(mine, resizing(out, counts), last);
  EXPECT_EQ(out, me == last ? triangle : Ints(2, -1));
  EXPECT_EQ(counts, me == last ? rising : Counts{});
}

TEST_F(Resize, WorksOutTheCounts) {
  world.allgatherv(mine, resizing(out, counts));
  EXPECT_EQ(out, triangle);
  EXPECT_EQ(counts, rising);
  world.alltoallv(blocks(triangle, rising), resizing(out, counts));
  EXPECT_EQ(out, Ints(1UL * me * ranks, me));
  EXPECT_EQ(counts, Counts(ranks, me));
  world.reduce_scatterv(blocks(triangle, rising), resizing(out), sum);
  EXPECT_EQ(out, Ints(me, me * ranks));
  world.alltoall(count_from(0, ranks), resizing(out));
  EXPECT_EQ(out, Ints(ranks, me));
}

TEST_F(Resize, GetsNothingFromAMissingNeighbor) {
  const Grid line = world.grid({Axis{}});
  Ints expected;
  if (me != 0) expected.insert(expected.end(), previous, previous);
  if (me != last) expected.insert(expected.end(), next, next);
  line.neighbor_allgatherv(mine, resizing(out));
  EXPECT_EQ(out, expected);

  const Ints both{1, 2, 2};
  line.neighbor_alltoallv(blocks(both, Counts{1, 2}), resizing(out, counts));
  EXPECT_THAT(counts, ElementsAre(me != 0 ? 2 : 0, me != last ? 1 : 0));
}

TEST_F(Resize, GathersArraysAsElements) {
  std::vector<std::array<int, 2>> pairs;
  world.allgather(std::array{7, 8}, resizing(pairs));
  EXPECT_EQ(pairs.size(), ranks);
  EXPECT_THAT(pairs, Each(ElementsAre(7, 8)));
}

}  // namespace
}  // namespace weft::test
