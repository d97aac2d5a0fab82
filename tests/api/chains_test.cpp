// Chains of requests, and coroutines.
#include <stdexcept>
#include <thread>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using Chains = Api;

TEST_F(Chains, EachLinkStartsWhenTheLastHasEnded) {
  int token = 0;
  if (me == 0) {
    Request received = world.ireceive(token, previous);
    world.send(1, next);
    received.wait();
    EXPECT_EQ(token, ranks);
    return;
  }
  Future<int> chain = world.ireceive(token, previous)
                          .and_then([&](const Status& status) {
                            EXPECT_EQ(status.source, previous);
                            return world.isend(++token, next);
                          })
                          .and_then([&] { return token; });
  EXPECT_EQ(chain.get(), me + 1);
}

TEST_F(Chains, AValueGoesDownTheChain) {
  Future<std::string> text =
      world.iallreduce(1, sum)
          .and_then([&](int count) { return world.iallreduce(count + 0, sum); })
          .and_then([](int square) { return std::to_string(square); });
  EXPECT_EQ(text.get(), std::to_string(ranks * ranks));
}

TEST_F(Chains, AnErrorSkipsTheRest) {
  char too_short = 0;
  bool has_run = false;
  Request chain = world.ireceive(too_short, previous).and_then([&] { has_run = true; });
  world.send(1.0, next);
  EXPECT_ERROR(truncated, "weft::ireceive on rank", chain.wait());
  EXPECT_FALSE(has_run);
  EXPECT_THROW(world.ibarrier().and_then([] { throw std::domain_error{"no"}; }).wait(),
               std::domain_error);
}

TEST_F(Chains, CancellingReachesTheAwaitedMessage) {
  int never = 0;
  const auto relay = [&] {
    return world.ireceive(never, previous).and_then([] { ADD_FAILURE(); }).and_then([] {
      ADD_FAILURE();
    });
  };
  Request cancelled = relay();
  cancelled.cancel();
  EXPECT_TRUE(cancelled.wait().cancelled);
  const auto unwind = [&] {
    const Request pending = relay();
    throw std::domain_error{"no"};
  };
  EXPECT_THROW(unwind(), std::domain_error);
}

TEST_F(Chains, ALinkOnTheEngineCanWaitForAnotherChain) {
  const std::vector<std::function<void(Request&)>> ways{
      [](Request& chain) { chain.wait(); },
      [](Request& chain) { EXPECT_TRUE(chain.wait_for(std::chrono::seconds{30})); },
      [](Request& chain) { EXPECT_EQ(wait_any({&chain, 1}), 0); },
      [](Request& chain) {
        while (!chain.test()) std::this_thread::yield();
      }};
  for (const auto& wait_in_some_way : ways) {
    int first = 0;
    int second = 0;
    int sum = 0;
    Future<int> outer = world.ireceive(first, me, Tag{1}).and_then([&] {
      Request inner = world.ireceive(second, me, Tag{2}).and_then([&] { sum = first + second; });
      world.send(20, me, Tag{2});
      wait_in_some_way(inner);
      return sum;
    });
    world.send(1, me, Tag{1});
    EXPECT_EQ(outer.get(), 21);
  }
}

TEST_F(Chains, ALinkOnTheEngineCanGetTheValueOfAnotherChain) {
  int first = 0;
  int second = 0;
  Future<int> outer = world.ireceive(first, me, Tag{1}).and_then([&] {
    Future<int> inner = world.ireceive(second, me, Tag{2}).and_then([&] { return first + second; });
    world.send(20, me, Tag{2});
    return inner.get();
  });
  world.send(1, me, Tag{1});
  EXPECT_EQ(outer.get(), 21);
}

TEST_F(Chains, WaitAllEndsEveryRequestWhateverOneThrows) {
  struct NoException {};
  std::array requests{
      world.ibarrier().and_then([] { throw NoException{}; }),  // NOLINT(*-exception-baseclass)
      world.ibarrier()};
  EXPECT_THROW(wait_all(requests), NoException);
  EXPECT_FALSE(requests[1].active());
}

TEST_F(Chains, ACallbackSeesAnAverageWithoutAWait) {
  double value = me;
  bool has_run = false;
  world.iallreduce(value, average).then(RunIn::progress, [&](Request&) {
    EXPECT_EQ(value, last / 2.0);
    has_run = true;
  });
  while (!has_run) progress();
  EXPECT_EQ(value, last / 2.0);
}

Future<int> pass_around(const Communicator& ring, int laps, std::shared_ptr<int> /*witness*/) {
  const Rank next{(ring.rank() + 1) % ring.size()};
  const Rank previous{(ring.rank() + ring.size() - 1) % ring.size()};
  int value = ring.rank();
  for (int step = 0; step < laps * ring.size(); ++step) {
    const Status status = co_await ring.iexchange(value, next, previous);
    EXPECT_EQ(status.source, previous);
  }
  co_return value + co_await ring.iallreduce(100, sum);
}

TEST_F(Chains, CoroutinesRunSideBySideAndEndWithTheirFrames) {
  const Communicator other = world.duplicate();
  const auto witness = std::make_shared<int>();
  Future<int> first = pass_around(world, 3, witness);
  Future<int> second = pass_around(other, 5, witness);
  EXPECT_EQ(second.get(), me + 100 * ranks);
  EXPECT_EQ(first.get(), me + 100 * ranks);
  EXPECT_EQ(witness.use_count(), 1);
}

Request receive_twice(const Communicator& world, Rank source, std::vector<Errc>& outcomes) {
  const std::thread::id own = std::this_thread::get_id();
  char letter = 0;
  Request receive = world.persistent_receive(letter, source);
  for (int round = 0; round < 2; ++round) {
    try {
      receive.start();
      co_await resume_in(RunIn::progress, receive);
      outcomes.push_back(Errc::none);
    } catch (const Error& error) {
      outcomes.push_back(error.code());
    }
    EXPECT_EQ(std::this_thread::get_id(), own);
  }
}

TEST_F(Chains, ACoroutineCanStayOnTheProgramsThread) {
  std::vector<Errc> outcomes;
  Request coroutine = receive_twice(world, previous, outcomes);
  world.barrier();
  world.send(1.0, next);
  world.send('x', next);
  while (!coroutine.test()) progress();
  EXPECT_THAT(outcomes, testing::ElementsAre(Errc::truncated, Errc::none));
}

}  // namespace
}  // namespace weft::test
