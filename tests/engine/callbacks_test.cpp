#include <poll.h>

#include <atomic>
#include <memory>
#include <thread>

#include "api/fixture.hpp"
#include "support/absence.hpp"

namespace weft::test {
namespace {

using Callbacks = Api;

bool is_readable(int descriptor, int milliseconds) {
  pollfd watched{.fd = descriptor, .events = POLLIN};
  return ::poll(&watched, 1, milliseconds) == 1;
}

TEST_F(Callbacks, RunOnTheEngineWithNoFurtherCall) {
  Ints data(100'000, 1);
  std::atomic<std::thread::id> runner;
  Request total = world.iallreduce(data, sum);
  total.then(RunIn::engine, [&](Request& ended) {
    ended.wait();
    runner = std::this_thread::get_id();
  });
  EXPECT_FALSE(total.active());
  ASSERT_TRUE(eventually([&] { return runner.load() != std::thread::id{}; }));
  EXPECT_NE(runner.load(), std::this_thread::get_id());
  EXPECT_EQ(data, Ints(100'000, ranks));
}

TEST_F(Callbacks, WaitForProgressAndAnnounceThemselves) {
  const int descriptor = progress_descriptor();
  EXPECT_FALSE(is_readable(descriptor, 0));
  int value = -1;
  std::optional<Status> status;
  world.ireceive(value, previous, any_tag).then(RunIn::progress, [&](Request& ended) {
    status = ended.wait();
  });
  world.send(int{me}, next, Tag{4});
  EXPECT_TRUE(is_readable(descriptor, 60'000));
  world.barrier();
  EXPECT_FALSE(status);
  EXPECT_EQ(progress(), 1U);
  EXPECT_EQ(status.value_or(Status{}).tag, 4);
  EXPECT_EQ(value, previous);
  EXPECT_FALSE(is_readable(descriptor, 0));
  EXPECT_EQ(progress(), 0U);
}

TEST_F(Callbacks, MayStartTheNextOperation) {
  for (const RunIn place : {RunIn::engine, RunIn::progress}) {
    long value = 1;
    long expected = 1;
    std::atomic<int> rounds = 0;
    std::function<void(Request&)> again = [&](Request& ended) {
      ended.wait();
      expected *= ranks;
      if (rounds < 9) world.iallreduce(value, sum).then(place, std::ref(again));
      ++rounds;
    };
    world.iallreduce(value, sum).then(place, std::ref(again));
    ASSERT_TRUE(eventually([&] {
      if (place == RunIn::progress) progress();
      return rounds == 10;
    }));
    EXPECT_EQ(value, expected);
  }
}

TEST_F(Callbacks, MayStartAPersistentRequestAgain) {
  std::atomic<int> rounds = 0;
  std::function<void(Request&)> again = [&](Request& ended) {
    ended.wait();
    if (rounds < 4) {
      ended.start();
      ended.then(RunIn::engine, std::ref(again));
    }
    ++rounds;
  };
  Request barrier = world.persistent_barrier();
  barrier.start();
  barrier.then(RunIn::engine, std::ref(again));
  ASSERT_TRUE(eventually([&] { return rounds == 5; }));
}

TEST_F(Callbacks, MayOwnTheBuffer) {
  for (const int length : {1, 1 << 20}) {
    auto outgoing = std::make_shared<Ints>(length, me);
    const std::weak_ptr<Ints> watched = outgoing;
    Request sending = world.isend(*outgoing, next);
    sending.then(
        RunIn::engine,
        [kept = std::make_unique<std::shared_ptr<Ints>>(std::move(outgoing))](Request&) {});
    EXPECT_EQ(world.receive<Ints>(previous), Ints(length, previous));
    EXPECT_TRUE(eventually([&] { return watched.expired(); }));
  }
}

TEST_F(Callbacks, SeeTheError) {
  char small = 0;
  bool has_run = false;
  world.ireceive(small, me).then(RunIn::progress, [&](Request& ended) {
    EXPECT_ERROR(truncated, "ireceive", ended.wait());
    has_run = true;
  });
  world.send(1.0, me);
  EXPECT_TRUE(eventually([&] { return progress() == 1; }));
  EXPECT_TRUE(has_run);
}

TEST_F(Callbacks, NeedAnActiveRequest) {
  EXPECT_ERROR(request, "not active", Request{}.then(RunIn::engine, [](Request&) {}));
}

}  // namespace
}  // namespace weft::test
