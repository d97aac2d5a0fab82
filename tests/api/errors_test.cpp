// Misuse that shows only at run time. Every rank makes the same mistake, so none is left waiting.
#include <array>
#include <limits>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;

class Errors : public Api {
 protected:
  /// No refusal may have written anything, or put the ranks out of step.
  void TearDown() override {
    EXPECT_EQ(out, Ints(2UL * ranks, -1));
    int one = 1;
    world.allreduce(one, sum);
    EXPECT_EQ(one, ranks);
  }

  const Rank beyond{ranks};
  const Ints in = Ints(2UL * ranks, 1);
  Ints out = Ints(2UL * ranks, -1);
  const Counts twos = Counts(ranks, 2);
};

TEST_F(Errors, NameTheCallTheRankAndTheCause) {
  const std::string rank = " on rank " + std::to_string(me) + ": ";
  EXPECT_ERROR(rank, "weft::send" + rank, world.send(in, beyond));
  EXPECT_ERROR(rank, "-7", world.isend(in, Rank{-7}));
  EXPECT_ERROR(rank, "weft::probe" + rank, world.probe(beyond));
  EXPECT_ERROR(rank, "weft::exchange" + rank, world.exchange(in, next, resizing(out), beyond));
  EXPECT_ERROR(tag, "-5", world.persistent_receive(out, previous, Tag{-5}));
  EXPECT_ERROR(tag, "weft::send" + rank, world.send(in, next, any_tag));
  EXPECT_ERROR(root, "weft::ibcast" + rank, world.ibcast(out, beyond));
  EXPECT_ERROR(root, "weft::persistent_gather" + rank, world.persistent_gather(out, no_rank));
  EXPECT_ERROR(root, "weft::gatherv" + rank, world.gatherv(in, resizing(out), beyond));
  EXPECT_FALSE(world.try_probe(any_source, any_tag));
}

TEST_F(Errors, SizesMustFit) {
  const Ints three(3);
  EXPECT_ERROR(count, "but the input makes 3", world.allreduce(three, out, sum));
  EXPECT_ERROR(count, "but the input makes " + std::to_string(3 * ranks),
               world.allgather(three, out));
  EXPECT_ERROR(count, "but the input makes 2",
               world.reduce_scatter(in, std::span{out}.first(1), sum));
  EXPECT_ERROR(truncated, "12 bytes", world.allgatherv(three, blocks(out, twos)));
  if (ranks > 1) {
    EXPECT_ERROR(count, "do not divide into", world.alltoall(std::span{out}.subspan(1)));
  }
  std::vector<std::array<int, 2>> pairs;
  EXPECT_ERROR(type, "12 bytes", world.allgather(three, resizing(pairs)));
}

TEST_F(Errors, BlocksMustFit) {
  const Counts zeros(ranks);
  const Counts huge(ranks, std::numeric_limits<std::size_t>::max());
  EXPECT_ERROR(count, "has 0 blocks", world.allgatherv(blocks(out, Counts{})));
  EXPECT_ERROR(count, "add up to 0", world.allgatherv(blocks(out, zeros)));
  EXPECT_ERROR(count, "block 0 has", world.alltoallv(blocks(in, huge), blocks(out, twos)));
  EXPECT_ERROR(count, "block 0 has", world.alltoallv(blocks(out, twos, huge)));
  EXPECT_ERROR(count, "0 offsets", world.alltoallv(blocks(out, twos, {})));
  EXPECT_ERROR(argument, "counts alone", world.reduce_scatterv(blocks(out, zeros, zeros), sum));
  if (ranks > 1) {
    EXPECT_ERROR(buffer, "overlap", world.alltoallv(blocks(out, twos, zeros)));
  }
  const std::vector layouts(ranks, indexed<int>({99}));
  EXPECT_ERROR(buffer, "100 elements", world.alltoallv(blocks(out, layouts)));
}

TEST_F(Errors, InputAndOutputMustNotOverlap) {
  EXPECT_ERROR(buffer, "overlap", world.allreduce(out, out, sum));
  EXPECT_ERROR(buffer, "overlap", world.allgatherv(out[1], resizing(out)));
  EXPECT_ERROR(buffer, "overlap", world.exchange(out[0], next, out, previous));
}

TEST_F(Errors, LayoutsMustFit) {
  EXPECT_ERROR(buffer, "array of 101 elements", strided<int>({.count = 2, .stride = 100}).of(out));
  EXPECT_ERROR(buffer, "array of 100 elements", subarray<int>({{10, 0, 1}, {10, 0, 1}}).of(out));
  EXPECT_ERROR(argument, "overlap at stride 1", strided<int>({.count = 2, .length = 2}));
  EXPECT_ERROR(argument, "dimension 1", subarray<int>({{4, 0, 1}, {4, 3, 2}}));
  EXPECT_ERROR(argument, "overflows", indexed<int>({std::size_t{1} << 62}));
}

TEST_F(Errors, AMessageMustFit) {
  int room[3] = {-1, -1, -1};
  world.send(Ints{1, 2, 3}, me);
  EXPECT_ERROR(truncated, "weft::receive", world.receive(std::span{room, 2}, me));
  EXPECT_THAT(room, ElementsAre(1, 2, -1));

  world.send('c', me);
  EXPECT_ERROR(count, "has 1 bytes, but the value has 4", world.receive<int>(me));

  for (const std::size_t length : {5, 1'000'001}) {
    const std::string odd(length, 'x');
    Request sent = world.isend(odd, next);
    EXPECT_ERROR(type, "not a whole number", world.receive(resizing(out), previous));
    sent.wait();
  }
}

TEST_F(Errors, HandlesMustSuitTheCall) {
  EXPECT_ERROR(communicator, "empty", Communicator{}.barrier());
  EXPECT_ERROR(topology, "neither a grid nor a graph", world.neighbor_allgather(in, out));
  EXPECT_ERROR(topology, "not a Cartesian grid", Grid{world.duplicate()});
  Request barrier = world.ibarrier();
  EXPECT_ERROR(request, "not persistent", barrier.start());
  EXPECT_ERROR(request, "ibarrier is a collective", barrier.cancel());
}

TEST_F(Errors, GroupsAndGridsMustExist) {
  EXPECT_ERROR(rank, "weft::subgroup", world.subgroup({me, me}));
  EXPECT_ERROR(rank, "weft::graph", world.graph({beyond}, {}));
  EXPECT_ERROR(dimensions, "weft::grid", world.grid({{.size = ranks + 1}}));
  EXPECT_ERROR(dimensions, "weft::grid", world.grid({{.size = -1}, {}}));
  const Grid line = world.grid({Axis{}});
  EXPECT_ERROR(dimensions, "dimension 1", line.neighbor(1, 1));
  EXPECT_ERROR(dimensions, "2 coordinates", line.rank_at({0, 0}));
  EXPECT_ERROR(dimensions, "rising order", line.subgrid({0, 0}));
  EXPECT_ERROR(rank, "Grid::coordinate", line.coordinate(0, beyond));
}

}  // namespace
}  // namespace weft::test
