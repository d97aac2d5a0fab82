// MPI's rules of matching and the limits of an envelope, whoever matches.
#include <algorithm>
#include <list>
#include <random>

#include "comm/communicator.hpp"
#include "comm/construction.hpp"
#include "comm/fixtures.hpp"

namespace weft::impl {
namespace {

class Matching : public testing::Test {
 protected:
  ~Matching() override { barrier(all); }

  Communicator& all = world();
  Rank next = next_in(all);
  Rank previous = previous_in(all);
};

// With one sender, the order of the calls settles which message each receive gets. Bursts of both
// are longer than a provider holds, and probes and polls come between.
TEST_F(Matching, ReceivesGetTheirMessagesInOrderUnderWildcardsProbesAndBursts) {
  for (const int count : {40, 300, 1500, 40, 1500, 300}) {
    static unsigned seed = 0;
    std::mt19937 random{++seed};
    std::vector<std::vector<int>> outgoing;
    std::vector<Tag> tags;
    std::vector<Request*> requests;
    const bool receives_come_first = seed % 2 == 0;
    for (int i = 0; i < count; ++i) {
      outgoing.emplace_back(random() % 50 == 0 ? 20'000 : 1 + random() % 50, i);
      tags.emplace_back(static_cast<int>(random() % 6));
    }
    const auto send_all = [&] {
      for (int i = 0; i < count; ++i) {
        const SendMode mode = random() % 8 == 0 ? SendMode::synchronous : SendMode::standard;
        requests.push_back(start_send(all, view_of(outgoing[i]), next, tags[i], mode));
      }
    };

    if (!receives_come_first) send_all();
    std::list<int> left(count);
    std::iota(left.begin(), left.end(), 0);
    std::vector<std::vector<int>> incoming(count);
    while (!left.empty()) {
      const auto some = std::next(left.begin(), static_cast<int>(random() % left.size()));
      const Tag tag = random() % 4 == 0 ? any_tag : tags[*some];
      const Rank source = random() % 2 == 0 ? any_source : previous;
      const auto due =
          std::ranges::find_if(left, [&](int i) { return tag == any_tag || tags[i] == tag; });
      const std::size_t length = outgoing[*due].size();
      if (random() % 200 == 0 && !receives_come_first) {
        EXPECT_EQ(probe(all, source, tag).bytes, length * sizeof(int)) << "seed " << seed;
      }
      if (random() % 4 == 0) poll();
      incoming[*due].resize(length, -1);
      requests.push_back(start_receive(all, view_of(incoming[*due]), source, tag));
      left.erase(due);
    }
    if (receives_come_first) send_all();
    for (Request* const request : requests) complete(request);
    EXPECT_TRUE(incoming == outgoing) << "seed " << seed;
    barrier(all);
  }
}

TEST_F(Matching, ANamedSourceGetsOnlyThatRanksMessageInAnyOrderOfRanks) {
  const CommunicatorPtr reversed = split(all, 0, -all.rank());
  const int own = reversed->rank();
  std::vector<Request*> requests(all.size());
  for (int rank = 0; rank < all.size(); ++rank) {
    requests[rank] = start_send(*reversed, view_of(own), Rank{rank}, Tag{1});
  }
  for (int rank = all.size() - 1; rank >= 0; --rank) {
    int value = -1;
    EXPECT_EQ(complete(start_receive(*reversed, view_of(value), Rank{rank}, Tag{1})).source, rank);
    EXPECT_EQ(value, rank);
  }
  for (Request* const request : requests) complete(request);
}

TEST_F(Matching, AnyNumberOfWildcardReceivesOutlastCollectivesAndAreCancelled) {
  std::vector<Request*> requests(700);
  for (Request*& request : requests) request = start_receive(all, {}, any_source, any_tag);
  EXPECT_EQ(sum_all(*duplicate(all), 1), sum_all(all, 1));
  for (Request* const request : requests) cancel(*request);
  for (Request* const request : requests) EXPECT_TRUE(complete(request).cancelled);
}

TEST_F(Matching, AnUnmatchedSynchronousSendIsCancelledAndTheNextArrives) {
  const int first = 1;
  Request* const cancelled = start_send(all, view_of(first), next, Tag{1}, SendMode::synchronous);
  cancel(*cancelled);
  EXPECT_TRUE(complete(cancelled).cancelled);
  barrier(all);
  int value = 0;
  Status status;
  exchange(all, {view_of(2), next, Tag{1}, view_of(value), previous, Tag{1}}, status);
  EXPECT_EQ(value, 2);
}

TEST_F(Matching, RunningOutOfCommunicatorsFailsOnAllRanksAndFreeingOneMendsIt) {
  if (envelope_limits.communicators > 4096) GTEST_SKIP() << "too many to use up";
  std::vector<CommunicatorPtr> held;
  if (all.rank() == 0) {
    const auto fill = [&] {
      while (true) held.push_back(duplicate(self_communicator()));
    };
    EXPECT_EQ(error_of(fill), Errc::memory);
    EXPECT_EQ(held.size() + 2, envelope_limits.communicators);
  }
  EXPECT_EQ(error_of([&] { duplicate(all); }), Errc::memory);

  if (all.rank() == 0) held.pop_back();
  const CommunicatorPtr last = duplicate(all);
  EXPECT_EQ(last->id() + 1, envelope_limits.communicators);
  Status status;
  exchange(*last, {{}, next, Tag{1}, {}, previous, any_tag}, status);
  EXPECT_EQ(status.tag, 1);
}

}  // namespace
}  // namespace weft::impl
