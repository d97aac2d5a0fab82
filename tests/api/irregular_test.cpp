// Buckets, sparse exchanges, and nonblocking calls that size their own output.
#include <map>
#include <random>
#include <unordered_map>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using Nested = std::vector<Ints>;

class Irregular : public Api {
 protected:
  /// What one rank has for another in a round. It may be empty, or long enough for a rendezvous.
  static Ints block_of(int from, int to, int round = 0) {
    std::minstd_rand random(1 + from + 100 * to + 10'000 * round);
    random.discard(3);
    constexpr std::array lengths{0, 1, 7, 3'000, 90'000};
    return count_from(from * 1000 + to, lengths[random() % lengths.size()]);
  }
  [[nodiscard]] Nested outgoing(int round = 0) const {
    Nested all;
    for (int to = 0; to < ranks; ++to) all.push_back(block_of(me, to, round));
    return all;
  }
  [[nodiscard]] Nested incoming(int to, int round = 0) const {
    Nested all;
    for (int from = 0; from < ranks; ++from) all.push_back(block_of(from, to, round));
    return all;
  }
  static bool is_edge(int from, int to, int round) { return (from * 7 + to * 3 + round) % 4 == 0; }
};

TEST_F(Irregular, BucketsGoToEachRank) {
  const Nested sent = outgoing();
  Nested received(17, Ints(5));
  world.alltoallv(buckets(sent), buckets(received));
  EXPECT_EQ(received, incoming(me));
  EXPECT_EQ(world.alltoallv(buckets(sent)), incoming(me));
  EXPECT_EQ(world.ialltoallv(buckets(sent)).get(), incoming(me));

  Ints flat;
  Counts counts;
  world.ialltoallv(buckets(sent), resizing(flat, counts)).wait();
  Ints expected;
  for (int from = 0; const Ints& block : incoming(me)) {
    expected.insert(expected.end(), block.begin(), block.end());
    EXPECT_EQ(counts.at(from++), block.size());
  }
  EXPECT_EQ(flat, expected);
}

TEST_F(Irregular, SpansAreBucketsOfFixedSize) {
  Nested storage(ranks);
  for (int rank = 0; rank < ranks; ++rank) storage[rank].resize(block_of(rank, 0).size());
  const std::vector<std::span<int>> spans(storage.begin(), storage.end());
  world.allgatherv(block_of(me, 0), buckets(spans));
  EXPECT_EQ(storage, incoming(0));
}

TEST_F(Irregular, BadBucketsAreRefused) {
  Nested all(ranks, Ints(1));
  const Nested too_many(ranks + 1);
  EXPECT_ERROR(count, "blocks, but needs", world.alltoallv(buckets(too_many), buckets(all)));
  EXPECT_ERROR(buffer, "overlap", world.alltoallv(buckets(all), buckets(all)));
  EXPECT_ERROR(buffer, "overlap", world.allgatherv(all[me], buckets(all)));
  std::span<Ints> none;
  EXPECT_ERROR(count, "has 0 buckets", world.allgatherv(too_many[0], buckets(none)));
  EXPECT_ERROR(root, "root", world.igatherv(too_many[0], buckets(all), Rank{ranks}));
  EXPECT_ERROR(topology, "neither", world.ineighbor_allgatherv(too_many[0], buckets(all)));
}

// From 6 ranks on, rank 4 passes the broadcast on.
TEST_F(Irregular, ARankWithNoRoomForABroadcastHoldsUpNoOther) {
  if (me == 4) {
    std::vector<std::array<char, 5>> unfit;
    EXPECT_THROW(world.ibcast(resizing(unfit), Rank{0}).wait(), Error);
    return;
  }
  Ints values = me == 0 ? Ints{1, 2, 3} : Ints{};
  world.ibcast(resizing(values), Rank{0}).wait();
  EXPECT_THAT(values, testing::ElementsAre(1, 2, 3));
}

TEST_F(Irregular, UnsizedCallsRunBesideEachOtherAndOtherCollectives) {
  constexpr int rounds = 3;
  struct Round {
    Nested sent, exchanged, gathered, everywhere;
    Ints own, scattered, broadcast;
  };
  std::array<Round, rounds> all;
  std::vector<Request> requests;
  for (int number = 0; Round & round : all) {
    const Rank root{number % ranks};
    round = {.sent = outgoing(number), .own = block_of(me, root, number), .scattered = Ints(3)};
    round.broadcast = count_from(me, 70'000 * number + me);
    requests.push_back(world.ialltoallv(buckets(round.sent), buckets(round.exchanged)));
    requests.push_back(world.igatherv(round.own, buckets(round.gathered), root));
    EXPECT_EQ(world.allreduce(1, sum), ranks);
    requests.push_back(world.iallgatherv(round.own, buckets(round.everywhere)));
    requests.push_back(world.iscatterv(buckets(round.sent), resizing(round.scattered), root));
    requests.push_back(world.ibcast(resizing(round.broadcast), root));
    ++number;
  }
  if (me % 2 == 1) std::ranges::reverse(requests);
  wait_all(requests);
  for (int number = 0; number < rounds; ++number) {
    const int root = number % ranks;
    EXPECT_EQ(all[number].exchanged, incoming(me, number));
    EXPECT_EQ(all[number].gathered, me == root ? incoming(root, number) : Nested{});
    EXPECT_EQ(all[number].everywhere, incoming(root, number));
    EXPECT_EQ(all[number].scattered, block_of(root, me, number));
    EXPECT_EQ(all[number].broadcast, count_from(root, 70'000 * number + root));
  }
}

TEST_F(Irregular, NeighboursGetWhatTheBlockingCallGives) {
  for (const bool is_periodic : {true, false}) {
    const Grid grid = world.grid({{.periodic = is_periodic}, {.periodic = true}});
    Nested sent;
    for (int side = 0; side < 4; ++side) sent.push_back(count_from(10 * me + side, 1 + side + me));
    Nested expected;
    Nested received;
    grid.neighbor_alltoallv(buckets(sent), buckets(expected));
    grid.ineighbor_alltoallv(buckets(sent), buckets(received)).wait();
    EXPECT_EQ(received, expected);
    std::array<Ints, 4> sides;
    grid.neighbor_alltoallv(buckets(sent), buckets(sides));
    EXPECT_THAT(sides, testing::ElementsAreArray(expected));
    grid.neighbor_allgatherv(sent[0], buckets(expected));
    grid.ineighbor_allgatherv(sent[0], buckets(received)).wait();
    EXPECT_EQ(received, expected);
  }
}

TEST_F(Irregular, AReceiveSizesItselfAndKeepsItsPlaceInTheOrder) {
  Ints first;
  int second = 0;
  Ints emptied(3);
  Counts counts;
  std::vector<int, Allocator<int>> pooled;
  std::array requests{world.ireceive(resizing(first, counts), previous),
                      world.ireceive(second, previous), world.ireceive(resizing(emptied), previous),
                      world.ireceive(resizing(pooled), previous)};
  world.barrier();
  world.send(count_from(me, 200'000), next);
  world.send(7, next);
  world.send(Ints{}, next);
  world.send(Ints(9, me), next);
  wait_all(requests);
  EXPECT_EQ(first, count_from(previous, 200'000));
  EXPECT_EQ(counts, Counts{200'000});
  EXPECT_EQ(second, 7);
  EXPECT_EQ(emptied, Ints{});
  EXPECT_THAT(pooled, testing::ElementsAreArray(Ints(9, previous)));
}

TEST_F(Irregular, AnOutputStaysAsItWasIfNothingFits) {
  Ints kept{1, 2};
  Request cancelled = world.ireceive(resizing(kept), previous, Tag{1});
  cancelled.cancel();
  EXPECT_TRUE(cancelled.wait().cancelled);
  const std::string odd = "abc";
  Request sent = world.isend(odd, next);
  EXPECT_ERROR(type, "3 bytes", world.ireceive(resizing(kept), previous).wait());
  EXPECT_EQ(kept, (Ints{1, 2}));

  // The next receive must not inherit the container.
  char too_short = 0;
  sent = world.isend(odd, next);
  EXPECT_ERROR(truncated, "does not fit", world.ireceive(too_short, previous).wait());
}

TEST_F(Irregular, SparseExchangesFindTheirSenders) {
  constexpr int rounds = 12;
  std::vector<std::map<int, Ints>> sent(rounds);
  std::vector<std::unordered_map<int, Ints>> received(rounds, {{99, {1}}});
  std::vector<Request> requests;
  for (int round = 0; round < rounds; ++round) {
    for (int to = 0; to < ranks; ++to) {
      if (is_edge(me, to, round)) sent[round][to] = block_of(me, to, round);
    }
    if (round % 3 == 0) {
      world.sparse_alltoall(sent[round], received[round]);
    } else {
      requests.push_back(world.isparse_alltoall(sent[round], received[round]));
    }
  }
  world.barrier();
  wait_all(requests);
  for (int round = 0; round < rounds; ++round) {
    std::unordered_map<int, Ints> expected;
    for (int from = 0; from < ranks; ++from) {
      if (is_edge(from, me, round)) expected[from] = block_of(from, me, round);
    }
    EXPECT_EQ(received[round], expected) << "round " << round;
  }
}

TEST_F(Irregular, ASparseExchangeGivesAMap) {
  const Communicator reversed = world.split(0, -me);
  using Letters = std::map<Rank, std::string>;
  const Rank own = reversed.rank();
  const Letters expected{{Rank{(own + ranks - 1) % ranks}, "hello"}};
  const Letters sent{{Rank{(own + 1) % ranks}, "hello"}, {no_rank, "lost"}};
  EXPECT_EQ(reversed.sparse_alltoall(sent), expected);
  EXPECT_EQ(reversed.isparse_alltoall(Letters{sent}).get(), expected);
  EXPECT_EQ(reversed.sparse_alltoall(Letters{}), Letters{});
}

TEST_F(Irregular, BadDestinationsAreRefused) {
  std::map<int, Ints> kept{{ranks, {1}}};
  const std::vector<std::pair<int, Ints>> twice{{0, {1}}, {0, {2}}};
  EXPECT_ERROR(rank, "is not among", world.sparse_alltoall(kept));
  EXPECT_ERROR(rank, "named twice", world.sparse_alltoall(twice, kept));
  EXPECT_ERROR(buffer, "one map", world.sparse_alltoall(kept, kept));
  EXPECT_EQ(kept.size(), 1);
}

TEST_F(Irregular, ARevocationEndsThem) {
  if (ranks == 1) GTEST_SKIP() << "needs a rank that stays out";
  const Communicator other = world.duplicate();
  const Nested sent = outgoing();
  const std::map<int, Ints> parcels{{last, Ints(100'000)}};
  if (me == last) {
    other.barrier();
    return world.revoke();
  }
  Future<Nested> dense = world.ialltoallv(buckets(sent));
  auto sparse = world.isparse_alltoall(parcels);
  other.barrier();
  EXPECT_ERROR(revoked, "sparse_alltoall", world.sparse_alltoall(parcels));
  EXPECT_ERROR(revoked, "ialltoallv", dense.get());
  EXPECT_ERROR(revoked, "isparse_alltoall", sparse.get());
}

}  // namespace
}  // namespace weft::test
