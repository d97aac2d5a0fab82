// When a poll of shared memory stops, in a process that sends to itself.
#include <gtest/gtest.h>

#include <array>

#include "p2p/point_to_point.hpp"
#include "transport/shm/shm_transport.hpp"

namespace weft::impl {
namespace {

class Turns : public testing::Test {
 protected:
  static constexpr Envelope envelope{0, Rank{0}, 7};

  void SetUp() override {
    for (const int value : {1, 2, 3, 4}) {
      ASSERT_TRUE(p2p.try_send(Process{0}, envelope, View::of(&value, sizeof value)));
    }
  }

  void receive(int& value) {
    Request& request = p2p.requests().take(Request::Kind::receive, communicator);
    request.state = Request::State::active;
    request.key = envelope;
    request.data = View::of(&value, sizeof value);
    p2p.receive(request);
  }

  CommunicatorBase communicator;
  Node node{SharedFile::create(), Group::range(Process{0}, 1), Process{0}};
  EndpointTable endpoints{std::make_unique<ShmTransport>(node, 0, false), {}};
  PointToPoint p2p{endpoints, {.credit = 4096}};
  std::array<int, 4> values{};
};

TEST_F(Turns, APollServesAllPostedReceivesAndLeavesLaterMessagesInPlace) {
  receive(values[0]);
  receive(values[1]);
  endpoints.poll();
  receive(values[2]);
  EXPECT_EQ(values, (std::array{1, 2, 0, 0}));
  endpoints.poll();
  EXPECT_EQ(values, (std::array{1, 2, 3, 0}));
}

TEST_F(Turns, APollThatServesNoReceiveTakesAllMessagesIn) {
  endpoints.poll();
  for (int& value : values) receive(value);
  EXPECT_EQ(values, (std::array{1, 2, 3, 4}));
}

}  // namespace
}  // namespace weft::impl
