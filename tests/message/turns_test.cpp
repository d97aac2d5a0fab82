// When a poll of shared memory stops, in a process that sends to itself.
#include <gtest/gtest.h>

#include <array>

#include "message/messenger.hpp"
#include "transport/shm/shm_transport.hpp"

namespace weft::impl {
namespace {

class Turns : public testing::Test {
 protected:
  static constexpr Envelope envelope{0, Rank{0}, 7};

  void SetUp() override {
    for (const int value : {1, 2, 3, 4}) {
      ASSERT_TRUE(messenger.try_send(Process{0}, envelope, View::of(&value, sizeof value)));
    }
  }

  void receive(int& value) {
    Request& request = messenger.requests().take(Request::Kind::receive, scope);
    request.state = Request::State::active;
    request.key = envelope;
    request.data = View::of(&value, sizeof value);
    messenger.receive(request);
  }

  Scope scope;
  Node node{SharedFile::create(), Group::range(Process{0}, 1), Process{0}};
  Messenger messenger{std::make_unique<ShmTransport>(node, 0, false),
                      {.job_size = 1, .credit = 4096}};
  std::array<int, 4> values{};
};

TEST_F(Turns, APollServesAllPostedReceivesAndLeavesLaterMessagesInPlace) {
  receive(values[0]);
  receive(values[1]);
  messenger.poll();
  receive(values[2]);
  EXPECT_EQ(values, (std::array{1, 2, 0, 0}));
  messenger.poll();
  EXPECT_EQ(values, (std::array{1, 2, 3, 0}));
}

TEST_F(Turns, APollThatServesNoReceiveTakesAllMessagesIn) {
  messenger.poll();
  for (int& value : values) receive(value);
  EXPECT_EQ(values, (std::array{1, 2, 3, 4}));
}

}  // namespace
}  // namespace weft::impl
