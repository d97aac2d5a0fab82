#include "transport/ofi/frame.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "transport/recorder.hpp"

namespace weft::impl {
namespace {

using testing::ElementsAre;

constexpr std::uint64_t job_key = 0x1234'5678'9abc'def0;

class InboxTest : public testing::Test {
 protected:
  InboxTest() { table.add({job_key, 3}); }

  /// The head's sequence counts from the first frame.
  void accept(FrameHead head, const std::vector<std::string>& texts) {
    head.sequence += FrameHead::first_sequence;
    inbox.accept(frame_of(head, texts), sink);
  }

  ProcessTable table;
  Inbox inbox{table};
  Recorder sink;
};

TEST_F(InboxTest, PutsEachSendersFramesBackInOrderAcrossTheWrap) {
  std::vector<std::pair<int, std::uint32_t>> frames;
  frames.reserve(400);
  for (std::uint32_t number = 0; number < 400; ++number) {
    frames.emplace_back(number % 2, number / 2);
  }
  std::ranges::shuffle(frames, std::mt19937{1});
  for (const auto& [source, sequence] : frames) {
    accept({job_key, Rank{source}, sequence}, {std::string(sequence + 1, source == 0 ? 'a' : 'b')});
  }
  std::map<char, std::size_t> seen;
  for (const std::string& payload : sink.payloads) EXPECT_EQ(payload.size(), ++seen[payload[0]]);
  EXPECT_EQ(sink.payloads.size(), frames.size());
  EXPECT_EQ(inbox.dropped(), 0);
}

TEST_F(InboxTest, DropsAndCountsWhatIsNotOfThisJob) {
  accept({job_key + 1, Rank{0}, 0}, {"another job"});
  accept({job_key, Rank{3}, 0}, {"no such rank"});
  accept({job_key, Rank{-1}, 0}, {"no such rank"});
  accept({job_key, Rank{0}, 1U << 30}, {"far ahead"});
  accept({job_key, Rank{0}, 0}, {"one", "refused", "", "two"});
  accept({job_key, Rank{0}, 0}, {"again"});
  EXPECT_THAT(sink.payloads, ElementsAre("one", "", "two"));
  EXPECT_EQ(inbox.dropped(), 6);
}

TEST_F(InboxTest, DropsAFrameThatIsCutShort) {
  const std::vector whole = frame_of({job_key, Rank{0}}, {"some payload"});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    if (size == sizeof(FrameHead)) continue;  // a frame of no packets
    inbox.accept(std::vector(whole.data(), whole.data() + size), sink);
  }
  EXPECT_EQ(inbox.dropped(), whole.size() - 1);
  inbox.accept(whole, sink);
  EXPECT_THAT(sink.payloads, ElementsAre("some payload"));
}

TEST_F(InboxTest, DropsAllOfAFrameWhosePacketClaimsTooMuch) {
  for (const std::uint32_t claimed : {9U, 1U << 31, ~0U}) {
    std::vector frame = frame_of({job_key, Rank{0}, 0}, {"first", "second"});
    std::memcpy(&frame[sizeof(FrameHead) + framed_size(5) + offsetof(Header, size)], &claimed, 4);
    inbox.accept(frame, sink);
  }
  EXPECT_THAT(sink.payloads, ElementsAre());
  EXPECT_EQ(inbox.dropped(), 3);
}

}  // namespace
}  // namespace weft::impl
