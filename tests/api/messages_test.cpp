// The API's side of point-to-point messages and requests.
#include <array>
#include <stdexcept>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using Messages = Api;
using Requests = Api;

TEST_F(Messages, CarryAnyTriviallyCopyableValue) {
  struct Reading {
    char sensor;
    double value;
  };
  const Reading mine{'t', 0.5 * me};
  Request sent = world.isend(mine, next, Tag{7});
  Reading theirs{};
  const Status status = world.receive(theirs, any_source, any_tag);
  EXPECT_EQ(theirs.sensor, 't');
  EXPECT_EQ(theirs.value, 0.5 * previous);
  EXPECT_EQ(status.source, previous);
  EXPECT_EQ(status.tag, 7);
  EXPECT_EQ(status.count<Reading>(), 1);
}

TEST_F(Messages, MayBeShorterThanTheBuffer) {
  int room[4] = {-1, -1, -1, -1};
  EXPECT_EQ(world.exchange(Ints{1, 2}, next, room, previous).count<int>(), 2);
  EXPECT_THAT(room, ElementsAre(1, 2, -1, -1));
}

TEST_F(Messages, SizeTheirOwnContainer) {
  for (const int length : {0, 3, 300'000}) {
    const Ints mine = count_from(me, length + me);
    const std::string text(length, 'x');
    const std::array sent{world.isend(mine, next), world.isend(text, next)};
    Ints theirs(5);
    world.receive(resizing(theirs), previous);
    EXPECT_EQ(theirs, count_from(previous, length + previous));
    EXPECT_EQ(world.receive<std::string>(previous), text);

    world.exchange(mine, previous, resizing(theirs), next, Tag{1});
    EXPECT_EQ(theirs, count_from(next, length + next));
  }
}

TEST_F(Messages, FromNobodyAreEmpty) {
  Ints data{1};
  world.send(data, no_rank);
  EXPECT_EQ(world.receive(data, no_rank).source, no_rank);
  EXPECT_THAT(data, ElementsAre(1));
  EXPECT_EQ(world.exchange(1, no_rank, resizing(data), no_rank).source, no_rank);
  EXPECT_TRUE(data.empty());
}

TEST_F(Messages, AreExchangedInPlace) {
  Ints data = count_from(me, 100'000);
  world.exchange(data, next, previous);
  EXPECT_EQ(data, count_from(previous, 100'000));
  EXPECT_EQ(world.iexchange(data, previous, next).wait().source, next);
  EXPECT_EQ(data, count_from(me, 100'000));
  Ints other(data.size());
  world.iexchange(data, next, other, previous).wait();
  EXPECT_EQ(other, count_from(previous, 100'000));
}

TEST_F(Messages, ASynchronousSendWaitsForItsReceive) {
  const int value = me;
  Request sent = world.isend(value, next, Tag{}, SendMode::synchronous);
  EXPECT_FALSE(sent.test());
  world.barrier();
  EXPECT_EQ(world.receive<int>(previous), previous);
  sent.wait();

  int theirs = -1;
  Request received = world.ireceive(theirs, previous);
  world.send(value, next, Tag{}, SendMode::synchronous);
  received.wait();
  EXPECT_EQ(theirs, previous);
}

TEST_F(Messages, AreProbedWithoutBeingReceived) {
  EXPECT_FALSE(world.try_probe(any_source, any_tag));
  world.barrier();
  const Ints mine(3);
  const Request sent = world.isend(mine, next, Tag{4});
  EXPECT_EQ(world.probe(previous, any_tag).tag, 4);
  EXPECT_EQ(world.try_probe(previous, Tag{4}).value_or(Status{}).count<int>(), 3);
  EXPECT_EQ(world.receive<Ints>(previous, Tag{4}), mine);
}

TEST_F(Requests, PersistentOnesRunAgain) {
  int out = 0;
  int in = 0;
  std::array both{world.persistent_receive(in, previous), world.persistent_send(out, next)};
  EXPECT_FALSE(both[0].active());
  for (int round = 0; round < 3; ++round) {
    out = 10 * round + me;
    start_all(both);
    EXPECT_ERROR(request, "persistent_receive is active", both[0].start());
    wait_all(both);
    EXPECT_EQ(in, 10 * round + previous);
    EXPECT_EQ(both[0].status().source, previous);
  }
}

TEST_F(Requests, WaitWhenDestroyedOrReplaced) {
  int one = 1;
  {
    const Request dropped = world.iallreduce(one, sum);
  }
  EXPECT_EQ(one, ranks);

  Request first = world.iallreduce(one, sum);
  Request second = std::move(first);
  EXPECT_TRUE(second.active());
  second = {};
  EXPECT_EQ(one, ranks * ranks);
}

TEST_F(Requests, AreCancelled) {
  int never = 5;
  Request request = world.ireceive(never, previous);
  request.cancel();
  EXPECT_TRUE(request.wait().cancelled);
  EXPECT_EQ(never, 5);
}

TEST_F(Requests, DoNotHoldUpAnExceptionForAMessageThatNeverComes) {
  int never = 0;
  int one = 1;
  const auto give_up = [&] {
    const Request received = world.ireceive(never, previous, Tag{1});
    const Request sent = world.isend(never, next, Tag{2}, SendMode::synchronous);
    const Request summed = world.iallreduce(one, sum);
    throw std::logic_error{"giving up"};
  };
  EXPECT_THROW(give_up(), std::logic_error);
  EXPECT_EQ(one, ranks);
}

TEST_F(Requests, AnyReportsEachOnce) {
  const int value = 1;
  int in[2] = {};
  std::array requests{world.ireceive(in[0], me, Tag{0}), Request{},
                      world.ireceive(in[1], me, Tag{1})};
  EXPECT_EQ(test_any(requests), std::nullopt);
  world.send(value, me, Tag{1});
  EXPECT_FALSE(test_all(requests));
  EXPECT_EQ(wait_any(requests), 2);

  requests[1] = world.isend(value, no_rank);
  EXPECT_EQ(test_any(requests), 1);
  world.send(value, me, Tag{0});
  while (!test_all(requests)) {
  }
  EXPECT_EQ(wait_any(requests), std::nullopt);
  EXPECT_THAT(in, ElementsAre(1, 1));
}

TEST_F(Requests, WaitAllEndsEveryOneBeforeItThrows) {
  char small = 0;
  int fitting = 0;
  std::array requests{world.ireceive(small, me, Tag{0}), world.ireceive(fitting, me, Tag{1})};
  world.send(1, me, Tag{0});
  world.send(2, me, Tag{1});
  EXPECT_ERROR(truncated, "weft::ireceive on rank", wait_all(requests));
  EXPECT_FALSE(requests[0].active() || requests[1].active());
  EXPECT_EQ(fitting, 2);
}

}  // namespace
}  // namespace weft::test
