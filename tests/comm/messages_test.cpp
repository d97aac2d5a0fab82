// Messages between real processes, each rank sending to the next.
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "comm/fixtures.hpp"
#include "transport/shm/channel_memory.hpp"

namespace weft::impl {
namespace {

class Messages : public testing::Test {
 protected:
  ~Messages() override { barrier(all); }

  static std::vector<std::uint8_t> pattern(std::size_t size, int seed) {
    std::vector<std::uint8_t> bytes(size);
    for (std::size_t i = 0; i < size; i += 1 + size / 4096) {
      bytes[i] = static_cast<std::uint8_t>((i + seed) % 251 + 1);
    }
    if (size > 0) bytes.back() = static_cast<std::uint8_t>(seed + 1);
    return bytes;
  }

  Communicator& all = world();
  Rank next = next_in(all);
  Rank previous = previous_in(all);
  Tag tag{7};
};

TEST_F(Messages, ArriveWholeOnBothSidesOfEveryThresholdAndByEveryRoute) {
  constexpr std::size_t eager = 8192;
  for (const std::size_t edge : {std::size_t{1}, std::size_t{32}, eager, 4 * eager,
                                 std::size_t{ChannelMemory::longest_ring}, std::size_t{3 << 20}}) {
    // The first six long messages of a size try the three routes.
    for (int round = 0; round < 9; ++round) {
      const std::size_t size = edge - 1 + round % 3;
      const auto outgoing = pattern(size, all.rank() + round);
      std::vector<std::uint8_t> incoming(size);
      Status status;
      exchange(all, {view_of(outgoing), next, tag, view_of(incoming), previous, tag}, status);
      EXPECT_EQ(status.bytes, size);
      EXPECT_EQ(status.source, previous);
      ASSERT_TRUE(incoming == pattern(size, previous + round)) << size << " bytes";
    }
  }
}

TEST_F(Messages, LayoutsMayDifferBetweenTheEnds) {
  for (const std::size_t count : {3, 1000, 100'003}) {
    std::vector<int> outgoing(2 * count);
    std::iota(outgoing.begin(), outgoing.end(), 0);
    std::vector<int> incoming(3 * count, -1);
    const auto every = [&](std::ptrdiff_t nth) {
      return strided(count, 1, nth * 4, predefined(Element::int32));
    };
    // The types are dropped while the transfers are in flight.
    Request* const sending = start_send(all, every(2)->view(outgoing.data(), 1), next, tag);
    Request* const receiving =
        start_receive(all, every(3)->view(incoming.data(), 1), previous, tag);
    complete(receiving);
    complete(sending);
    for (std::size_t i = 0; i < incoming.size(); ++i) {
      ASSERT_EQ(incoming[i], i % 3 == 0 ? static_cast<int>(i / 3 * 2) : -1);
    }
  }
}

TEST_F(Messages, AShortBufferIsFilledAndNotOverrun) {
  for (const std::size_t size : {10, 5000, 100'000}) {
    for (int round = 0; round < 6; ++round) {
      const std::vector<std::uint8_t> outgoing(size, 1);
      std::vector<std::uint8_t> incoming(size);
      Request* const sending = start_send(all, view_of(outgoing), next, tag);
      Status status;
      const View half = view_of(incoming).part(0, size / 2);
      EXPECT_EQ(error_of([&] { receive(all, half, previous, tag, status); }), Errc::truncated);
      complete(sending);
      EXPECT_EQ(status.bytes, size / 2);
      EXPECT_EQ(std::ranges::find(incoming, 0) - incoming.begin(), size / 2);
      EXPECT_EQ(std::ranges::count(incoming, 1), size / 2);
    }
  }
}

TEST_F(Messages, AFloodPastTheCreditCanBeReceivedBackwards) {
  constexpr int count = 30'000;
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  std::vector<Request*> requests;
  requests.reserve(count);
  for (const int& value : values) {
    requests.push_back(start_send(all, view_of(value), next, Tag{value}));
  }
  probe(all, previous, Tag{count - 1});
  std::vector<int> received(count);
  for (int i = count - 1; i >= 0; --i) {
    requests.push_back(start_receive(all, view_of(received[i]), any_source, Tag{i}));
  }
  for (Request* const request : requests) complete(request);
  EXPECT_TRUE(received == values);
}

TEST_F(Messages, AClaimedMessageIsOutOfMatching) {
  const std::vector<int> first(50'000, 1);
  const int second = 2;
  Request* const sending = start_send(all, view_of(first), next, tag);
  send(all, view_of(second), next, tag);

  Status status;
  Request& claimed = claim(all, any_source, any_tag, status);
  std::vector<int> long_one(status.bytes / sizeof(int));
  int short_one = 0;
  receive(all, view_of(short_one), any_source, any_tag, status);
  EXPECT_EQ(short_one, 2);
  receive_claimed(claimed, view_of(long_one));
  EXPECT_EQ(complete(&claimed).tag, tag);
  EXPECT_TRUE(long_one == first);
  complete(sending);
}

TEST_F(Messages, ACancelledReceiveLeavesTheMessageForTheNext) {
  int value = 0;
  Request* const cancelled = start_receive(all, view_of(value), any_source, tag);
  cancel(*cancelled);
  EXPECT_TRUE(complete(cancelled).cancelled);
  barrier(all);
  Status status;
  exchange(all, {view_of(5), next, tag, view_of(value), previous, tag}, status);
  EXPECT_EQ(value, 5);
}

TEST_F(Messages, PersistentRequestsRunAgain) {
  std::vector<int> outgoing(10'000);
  std::vector<int> incoming(10'000);
  Request* const sending = persistent_send(all, view_of(outgoing), next, tag);
  Request* const receiving = persistent_receive(all, view_of(incoming), previous, tag);
  for (int round = 1; round <= 3; ++round) {
    std::ranges::fill(outgoing, round);
    start(*sending);
    EXPECT_EQ(error_of([&] { start(*sending); }), Errc::request);
    start(*receiving);
    complete(sending);
    complete(receiving);
    EXPECT_TRUE(incoming == outgoing);
  }
  abandon(*sending);
  abandon(*receiving);
  EXPECT_EQ(all.open_requests, 0);
}

TEST_F(Messages, AnExchangeMayReplaceItsOwnData) {
  std::vector<int> values(40'000, all.rank());
  complete(start_exchange(all, {view_of(values), next, tag, view_of(values), previous, tag, true}));
  EXPECT_TRUE(values == std::vector<int>(40'000, previous));
}

TEST_F(Messages, ABackgroundExchangeCountsAsBytesMoved) {
  std::vector<int> values(10);
  const std::uint64_t before = CallHistory::own().bytes.get();
  complete(start_exchange(all, {view_of(values), next, tag, view_of(values), previous, tag, true}));
  EXPECT_EQ(CallHistory::own().bytes.get() - before, 10 * sizeof(int));
}

TEST_F(Messages, BadRanksAndTagsAreRefused) {
  Status status;
  EXPECT_EQ(error_of([&] { send(all, {}, Rank{all.size()}, tag); }), Errc::rank);
  EXPECT_EQ(error_of([&] { send(all, {}, any_source, tag); }), Errc::rank);
  EXPECT_EQ(error_of([&] { send(all, {}, next, any_tag); }), Errc::tag);
  EXPECT_EQ(error_of([&] { receive(all, {}, Rank{-9}, tag, status); }), Errc::rank);
  EXPECT_EQ(error_of([&] { receive(all, {}, next, Tag{-9}, status); }), Errc::tag);
  receive(all, {}, no_rank, tag, status);
  EXPECT_EQ(status.source, no_rank);
}

TEST_F(Messages, ARankThatWaitsLongGoesToSleep) {
  const auto sleeps = [] {
    rusage usage{};
    ::getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
  };
  const auto before = sleeps();
  if (all.rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds{300});
  barrier(all);
  EXPECT_GT(sleeps(), before);
}

}  // namespace
}  // namespace weft::impl
