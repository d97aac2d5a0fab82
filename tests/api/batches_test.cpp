// Active messages that return values, travel in batches, and hold a fast sender back.
#include <atomic>
#include <stdexcept>
#include <thread>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

using Batches = Api;
using Page = std::array<int, 1000>;

TEST_F(Batches, AHandlerReturnsAValue) {
  constexpr Action<std::pair<int, double>(int), double> total{1};
  Dispatcher dispatcher{world};
  dispatcher.add(total, [&](Delivery<int, double>& message) {
    if (message.arguments() < 0) throw std::domain_error{"below zero"};
    return std::pair<int, double>{me + message.arguments(),
                                  message.buffer_count() == 0 ? 0 : message.buffer(0).back()};
  });
  world.barrier();
  std::vector<Future<std::pair<int, double>>> results;
  results.reserve(2000);
  for (int i = 0; i < 2000; ++i)
    results.push_back(dispatcher.invoke(total, next, i == 700 ? -1 : i));
  for (int i = 0; i < 2000; ++i) {
    if (i == 700) {
      EXPECT_ERROR(request, "threw: below zero", results[i].get());
    } else {
      ASSERT_EQ(results[i].get().first, next + i);
    }
  }
  const std::vector<double> lent(50'000, 2.5);
  EXPECT_EQ(dispatcher.invoke(total, next, 0, {lent}).get().second, 2.5);
  EXPECT_ERROR(type, "is to return 1 bytes",
               dispatcher.invoke(Action<char(int), double>{1}, next, 0).get());
  dispatcher.drain();
}

TEST_F(Batches, MessagesOfEveryKindKeepTheirOrder) {
  constexpr Action<int, int> even{1};
  constexpr Action<int, int> odd{2};
  Ints seen;
  Dispatcher dispatcher{world};
  for (const auto action : {even, odd}) {
    dispatcher.add(action,
                   [&](Delivery<int, int>& message) { seen.push_back(message.arguments()); });
  }
  world.barrier();
  const Ints lent(3);
  std::vector<Request> requests;
  for (int i = 0; i < 5000; ++i) {
    if (i % 997 == 5) {
      dispatcher.invoke_detached(even, next, i, {lent});
    } else if (i % 13 == 0) {
      requests.push_back(dispatcher.invoke(even, next, i));
    } else {
      dispatcher.invoke_detached(i % 2 == 0 ? even : odd, next, i);
    }
    if (i == 2500) dispatcher.invoke_detached(Action<int>{3}, next, i);
  }
  wait_all(requests);
  EXPECT_ERROR(argument, "no handler for action 3", dispatcher.drain());
  EXPECT_EQ(seen, count_from(0, 5000));
}

TEST_F(Batches, ARequestEndsBeforeALaterHandlerOfItsBatch) {
  constexpr Action<int> step{1};
  const Communicator gate = world.duplicate();
  Dispatcher dispatcher{world};
  dispatcher.add(step, [&](Delivery<int>& message) {
    if (message.arguments() != 0) static_cast<void>(gate.receive<int>(message.sender()));
  });
  world.barrier();
  // The first holds the other two back until they share a batch.
  std::array requests{dispatcher.invoke(step, next, 1), dispatcher.invoke(step, next, 0),
                      dispatcher.invoke(step, next, 1)};
  gate.send(0, next);
  requests[1].wait();
  EXPECT_FALSE(requests[2].test());
  gate.send(0, next);
  wait_all(requests);
  dispatcher.drain();
}

// Each rank sends to itself, and so can see how far it is ahead of its handler.
TEST_F(Batches, ASenderWaitsForASlowHandler) {
  constexpr Action<Page> store{1};
  constexpr int pages = 4000;
  for (const RunIn place : {RunIn::engine, RunIn::progress}) {
    std::atomic<int> handled = 0;
    Dispatcher dispatcher{world, place};
    dispatcher.add(store, [&](Delivery<Page>&) {
      if (++handled == 1) std::this_thread::sleep_for(std::chrono::milliseconds{100});
    });
    int greatest_lead = 0;
    for (int sent = 1; sent <= pages; ++sent) {
      if (place == RunIn::progress) dispatcher.throttle();
      dispatcher.invoke_detached(store, me, {});
      greatest_lead = std::max(greatest_lead, sent - handled);
    }
    dispatcher.drain();
    EXPECT_EQ(handled, pages);
    EXPECT_LT(greatest_lead * sizeof(Page), 5 << 20);
  }
}

TEST_F(Batches, NobodyWaitsWhereThatCouldDeadlock) {
  constexpr Action<Page> store{1};
  constexpr Action<int> flood{2};
  constexpr int pages = 1500;
  for (const RunIn place : {RunIn::engine, RunIn::progress}) {
    std::atomic<int> handled = 0;
    Dispatcher dispatcher{world, place};
    const auto send_pages = [&] {
      for (int page = 0; page < pages; ++page) dispatcher.invoke_detached(store, next, {});
    };
    dispatcher.add(store, [&](Delivery<Page>&) { ++handled; });
    dispatcher.add(flood, [&](Delivery<int>&) { send_pages(); });
    world.barrier();
    dispatcher.invoke_detached(flood, next, 0);
    send_pages();
    world.barrier();
    dispatcher.drain();
    EXPECT_EQ(handled, 2 * pages);
  }
}

}  // namespace
}  // namespace weft::test
