// Messages from and into pool buffers, between real processes.
#include "engine/pool_fixture.hpp"
#include "trace/counters.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t long_message = 20'001;

Words::Contents words_of(int sender) {
  return [sender](std::size_t index) { return index * 1000 + sender; };
}

/// Each rank sends to the next.
class PoolMessages : public testing::Test {
 protected:
  /// In words: what this rank has read from the previous one's buffer, and written into the next's.
  using Copied = std::pair<std::size_t, std::size_t>;

  static Copied copied() {
    const Counters counters = read_counters();
    return {counters[Total::mapped_read_bytes] / sizeof(Word),
            counters[Total::mapped_written_bytes] / sizeof(Word)};
  }

  Copied pass_on(Words& sent, Words& received, SendMode mode = SendMode::standard) const {
    const Copied before = copied();
    sent.fill(words_of(ring.rank()));
    impl::barrier(ring);
    Request* const send = start_send(ring, sent.view(), next_in(ring), Tag{1}, mode);
    complete(start_receive(ring, received.view(), previous_in(ring), Tag{1}));
    complete(send);
    EXPECT_TRUE(received.holds(words_of(previous_in(ring))));
    return {copied().first - before.first, copied().second - before.second};
  }

  Copied pass_on(Home from, Home to, std::size_t count = long_message,
                 SendMode mode = SendMode::standard) const {
    Words sent{count, from};
    Words received{count, to};
    return pass_on(sent, received, mode);
  }

  /// Nothing is copied straight between nodes, and a message to oneself needs no pool.
  bool is_neighbour(Rank rank) const {
    return rank != ring.rank() && shares_memory_with(Process{rank});
  }
  Copied where_near(std::size_t read, std::size_t written) const {
    return {is_neighbour(previous_in(ring)) ? read : 0, is_neighbour(next_in(ring)) ? written : 0};
  }

  Profiling counting;
  CommunicatorPtr owner = duplicate(world());
  Communicator& ring = *owner;
};

TEST_F(PoolMessages, TheReceiverCopiesFromThePool) {
  for (const Home to : {Home::heap, Home::heap_with_gaps, Home::pool_with_gaps}) {
    EXPECT_EQ(pass_on(Home::pool, to), where_near(long_message, 0));
  }
}

TEST_F(PoolMessages, TheSenderCopiesIntoThePool) {
  for (const Home from : {Home::heap, Home::heap_with_gaps, Home::pool_with_gaps}) {
    EXPECT_EQ(pass_on(from, Home::pool), where_near(0, long_message));
  }
}

TEST_F(PoolMessages, BothEndsShareTheWorkBetweenPoolBuffers) {
  constexpr int rounds = 6;  // each route is tried twice at first
  constexpr std::size_t count = 70'001;
  Words sent{count, Home::pool};
  const Words received{count, Home::pool};
  sent.fill(words_of(0));
  const Copied before = copied();
  const Rank last{ring.size() - 1};
  for (int round = 0; round < rounds && last != 0; ++round) {
    if (ring.rank() == 0) send(ring, sent.view(), last, Tag{1});
    if (ring.rank() != last) continue;
    complete(start_receive(ring, received.view(), Rank{0}, Tag{1}));
    EXPECT_TRUE(received.holds(words_of(0)));
  }
  const Copied all{copied().first - before.first, copied().second - before.second};
  const bool sends_straight = ring.rank() == 0 && is_neighbour(last);
  EXPECT_EQ(all.second > 0, sends_straight);
  EXPECT_EQ(sum_all(ring, static_cast<int>(all.first + all.second)),
            sum_all(ring, sends_straight ? static_cast<int>(rounds * count) : 0));
}

TEST_F(PoolMessages, EachByteIsCopiedOnceWhileBothEndsSend) {
  const Copied once = pass_on(Home::pool, Home::pool);
  EXPECT_EQ(sum_all(ring, static_cast<int>(once.first + once.second)),
            sum_all(ring, static_cast<int>(where_near(long_message, 0).first)));
}

TEST_F(PoolMessages, OtherBuffersAreLeftToTheOtherRoutes) {
  EXPECT_EQ(pass_on(Home::heap, Home::heap), Copied{});
  EXPECT_EQ(pass_on(Home::pool_with_gaps, Home::pool_with_gaps), Copied{});
}

TEST_F(PoolMessages, AShortOneGoesEagerlyEvenIfSynchronous) {
  EXPECT_EQ(pass_on(Home::pool, Home::pool, 300, SendMode::synchronous), Copied{});
  EXPECT_EQ(pass_on(Home::pool, Home::pool, 0, SendMode::synchronous), Copied{});
  EXPECT_EQ(pass_on(Home::pool, Home::pool, 300), Copied{});
}

TEST_F(PoolMessages, OneOfUpToAChunkIsOfferedOnlyFromThePool) {
  for (const std::size_t count : {1025, 4096}) {
    EXPECT_EQ(pass_on(Home::pool, Home::heap, count), where_near(count, 0));
    EXPECT_EQ(pass_on(Home::heap, Home::pool, count), Copied{});
  }
  EXPECT_EQ(pass_on(Home::heap, Home::pool, 4097), where_near(0, 4097));
}

TEST_F(PoolMessages, TruncationWritesOnlyWhatFits) {
  for (const Home from : {Home::pool, Home::heap}) {
    Words sent{long_message, from};
    const Words received{long_message / 2, Home::pool};
    sent.fill(words_of(ring.rank()));
    Request* const send = start_send(ring, sent.view(), next_in(ring), Tag{1}, SendMode::standard);
    Request* const receive = start_receive(ring, received.view(), previous_in(ring), Tag{1});
    EXPECT_EQ(error_of([&] { complete(receive); }), Errc::truncated);
    complete(send);
    EXPECT_TRUE(received.holds(words_of(previous_in(ring))));
  }
}

TEST_F(PoolMessages, APersistentCollectivesMessagesAreCopiedStraight) {
  Words sent{long_message, Home::pool};
  const Words received{long_message * ring.size(), Home::heap};
  sent.fill(words_of(ring.rank()));
  const Copied before = copied();
  std::vector<View> blocks(ring.size());
  const std::size_t size = sent.view().size;
  for (int rank = 0; rank < ring.size(); ++rank)
    blocks[rank] = received.view().part(rank * size, size);
  Request* const request = persistent_collective(
      ring, {.kind = Collective::gatherv,
             .operands = {.input = {sent.view()}, .output = {.each = blocks}}});
  start(*request);
  complete(request);
  abandon(*request);
  if (ring.rank() != 0) return;
  EXPECT_TRUE(received.holds([](std::size_t index) {
    return words_of(static_cast<int>(index / long_message))(index % long_message);
  }));
  bool has_neighbour = false;
  for (int peer = 1; peer < ring.size(); ++peer) has_neighbour |= shares_memory_with(Process{peer});
  EXPECT_EQ(copied().first > before.first, has_neighbour);
}

TEST_F(PoolMessages, ArriveWhereNothingCanBeMapped) {
  pass_on(Home::heap, Home::heap);  // starts the engine and opens the connections
  Words sent{long_message, Home::fresh_span};
  Words received{long_message, Home::fresh_span};
  const AddressShortage shortage;
  EXPECT_EQ(pass_on(sent, received), Copied{});
}

std::size_t count_of_mappings() {
  std::ifstream maps{"/proc/self/maps"};
  std::size_t count = 0;
  for (std::string line; std::getline(maps, line);) {
    count += line.find("memfd:weft") != std::string::npos ? 1 : 0;
  }
  return count;
}

TEST(PeerMemory, KeepsFewMappingsAndThoseInUse) {
  Words own{1, Home::fresh_span};
  own.fill([](std::size_t) { return 7; });
  const FileOffset offset = MappedRanges{}.offset_of({own.view().base, sizeof(Word)}).value_or(0);
  const std::size_t before = count_of_mappings();
  PeerMemory user{job_state().node.spans()};
  const std::byte* const in_use = user.reach(offset, sizeof(Word));
  ASSERT_NE(in_use, nullptr);

  PeerMemory rover{job_state().node.spans()};
  for (FileOffset far = 1; far <= 4 * most_spans_kept; ++far) {
    rover.trim();
    ASSERT_NE(rover.reach(far << 30, 1), nullptr);
  }
  EXPECT_LE(count_of_mappings(), before + 1 + 2 * most_spans_kept);
  EXPECT_EQ(*reinterpret_cast<const Word*>(in_use), 7);
}

}  // namespace
}  // namespace weft::impl
