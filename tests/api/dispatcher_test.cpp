// Active messages and their broadcasts.
#include <atomic>
#include <map>
#include <stdexcept>
#include <thread>

#include "api/zero_copy_fixture.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using Parcel = Delivery<int, int>;
using Notification = Announcement<int, int>;

constexpr Action<int, int> first_action{1};
constexpr Action<int, int> second_action{2};

/// A message as its handler saw it: sender, argument and buffers.
using Seen = std::tuple<int, int, std::vector<Ints>>;

class Actions : public Lending {
 protected:
  auto recorder() {
    return [this](Parcel& parcel) {
      std::vector<Ints> buffers(parcel.buffer_count());
      for (std::size_t index = 0; index < parcel.buffer_count(); ++index) {
        buffers[index] = as_ints(parcel.buffer(index));
      }
      seen.add({parcel.sender(), parcel.arguments(), buffers});
    };
  }
  template <class... Code>
  void add_everywhere(Action<int, int> action, Code... code) {
    dispatcher.add(action, std::move(code)...);
    meet();
  }
  void TearDown() override { meet(); }

  Notes<Seen> seen;
  const Ints large = count_from(me, many);
  const Ints small{me, 1};
  Dispatcher dispatcher{world};
};

TEST_F(Actions, AHandlerRunsOnceWithAllItsBuffersWhileItsRankIsAway) {
  Absence& absence = Absence::of_world();
  add_everywhere(first_action, recorder());
  const Buffer<int> pooled(many, me);
  const Ints none;
  Notes<std::size_t> freed;
  Request request = dispatcher.invoke(first_action, next, 7, {large, none, small, pooled},
                                      [&](std::size_t index) { freed.add(index); });
  EXPECT_TRUE(seen.reach(1) && freed.reach(4));
  absence.meet();
  EXPECT_EQ(request.wait().source, next);
  EXPECT_THAT(freed.all(), ElementsAre(0, 1, 2, 3));
  const std::vector<Ints> buffers{
      count_from(previous, many), {}, {previous, 1}, Ints(many, previous)};
  EXPECT_THAT(seen.all(), ElementsAre(Seen{previous, 7, buffers}));
}

TEST_F(Actions, ABufferIsFreeBeforeItsHandlerReturns) {
  std::atomic<bool> may_return = false;
  add_everywhere(first_action, [&](Parcel& parcel) {
    EXPECT_TRUE(eventually([&] { return may_return.load(); }));
    recorder()(parcel);
  });
  if (ranks > 1 && me == 0) {
    Ints lent = large;
    Notes<std::size_t> freed;
    Request request = dispatcher.invoke(first_action, last, 0, {lent}, [&](std::size_t index) {
      std::ranges::fill(lent, -1);
      freed.add(index);
    });
    EXPECT_TRUE(freed.reach(1));
    EXPECT_FALSE(request.test());
    world.send(0, last);
  } else if (ranks > 1 && me == last) {
    int nothing = 0;
    world.receive(nothing, Rank{0});
    may_return = true;
    EXPECT_TRUE(seen.reach(1));
    EXPECT_THAT(seen.all(), ElementsAre(Seen{0, 0, {count_from(0, many)}}));
  }
  dispatcher.drain();
}

TEST_F(Actions, AMessageCanLendThousandsOfBuffersOrNone) {
  add_everywhere(first_action, recorder());
  std::vector<Lent<int>> lent;
  std::vector<Ints> expected;
  for (int index = 0; index < 2000; ++index) {
    lent.emplace_back(std::span{large}.subspan(index, 1));
    expected.push_back({previous + index});
  }
  dispatcher.invoke(first_action, next, 1, lent).wait();
  dispatcher.invoke(first_action, next, 2).wait();
  meet();
  EXPECT_THAT(seen.all(), ElementsAre(Seen{previous, 1, expected}, Seen{previous, 2, {}}));
  lent.resize(1'000'001, lent.front());
  EXPECT_ERROR(count, "can lend 1000000 buffers", dispatcher.invoke(first_action, next, 3, lent));
}

TEST_F(Actions, AHandlerCanKeepWhatWeftAllocated) {
  Buffer<int> kept;
  add_everywhere(first_action, [&](Parcel& parcel) {
    if (parcel.arguments() != 0) return;
    kept = parcel.take(0);
    EXPECT_EQ(kept.data(), parcel.buffer(0).data());
    EXPECT_ERROR(buffer, "is the program's already", parcel.take(0));
    EXPECT_ERROR(argument, "there is no buffer 1", parcel.buffer(1));
  });
  const Ints other(many, -1);
  dispatcher.invoke(first_action, next, 0, {large}).wait();
  dispatcher.invoke(first_action, next, 1, {other}).wait();
  meet();
  EXPECT_EQ(as_ints(kept), count_from(previous, many));
}

TEST_F(Actions, APostHookChoosesDestinationsInEveryMode) {
  using enum Registration;
  Buffer<int> landing(many);
  const auto choose = [&](Notification& notice) {
    EXPECT_EQ(notice.sender(), previous);
    EXPECT_EQ(notice.size_of(0), landing.size());
    EXPECT_EQ(as_ints(landing), Ints(many));
    notice.receive_into(0, landing, static_cast<Registration>(notice.arguments()));
  };
  add_everywhere(first_action, choose, [&](Parcel& parcel) {
    EXPECT_EQ(parcel.buffer(0).data(), landing.data());
    EXPECT_EQ(as_ints(landing), Ints(many, previous + 1));
    EXPECT_EQ(as_ints(parcel.take(1)), (Ints{previous, 1}));
    std::ranges::fill(landing, 0);
    seen.add({});
  });
  const Ints plain(many, me + 1);
  const Buffer<int> in_pool(many, me + 1);
  for (const Registration there : {on_first_use, now, pooled, never}) {
    for (const Lent<int>& lent :
         {Lent<int>{plain}, {plain, now}, {plain, never}, {in_pool, pooled}}) {
      dispatcher.invoke(first_action, next, static_cast<int>(there), {lent, small}).wait();
    }
  }
  meet();
  EXPECT_EQ(seen.all().size(), 16U);
}

TEST_F(Actions, OneSendersHandlersRunInOrderAndOneAtATime) {
  constexpr int each = 20;
  std::atomic<int> running = 0;
  std::map<int, Ints> orders;
  const auto note = [&](Parcel& parcel) {
    EXPECT_EQ(++running, 1);
    const bool is_broadcast = parcel.arguments() < 0;
    orders[2 * parcel.sender() + (is_broadcast ? 1 : 0)].push_back(std::abs(parcel.arguments()));
    std::this_thread::yield();
    --running;
  };
  add_everywhere(first_action, note);
  add_everywhere(second_action, [](Notification&) {}, note);
  std::vector<Request> requests;
  for (int turn = 1; turn <= each; ++turn) {
    const Action<int, int> action = turn % 3 == 0 ? second_action : first_action;
    const Ints& lent = turn % 4 == 1 ? large : small;
    requests.push_back(dispatcher.invoke(action, last, turn, {lent}));
    requests.push_back(dispatcher.broadcast(action, -turn, {lent}));
  }
  wait_all(requests);
  meet();
  EXPECT_EQ(std::ssize(orders), me == last ? 2 * ranks : ranks);
  EXPECT_THAT(orders, Each(testing::Pair(testing::_, count_from(1, each))));
}

TEST_F(Actions, ABroadcastReachesEveryRankInBothForms) {
  Ints landing(many);
  // A handler may change its buffers, which must not reach the ranks below it.
  const auto record_and_spoil = [&](Parcel& parcel) {
    recorder()(parcel);
    std::ranges::fill(parcel.buffer(0), -1);
  };
  add_everywhere(first_action, record_and_spoil);
  add_everywhere(
      second_action, [&](Notification& notice) { notice.receive_into(0, landing); },
      record_and_spoil);
  std::vector<Seen> expected;
  for (int root = 0; root < ranks; ++root) {
    for (const Action<int, int> action : {first_action, second_action}) {
      if (me == root) {
        Ints lent = large;
        int calls = 0;
        dispatcher.broadcast(action, 5, {lent, small}, [&] { lent.assign(many, -++calls); }).wait();
        EXPECT_EQ(calls, 1);
      }
      meet();
      expected.push_back({root, 5, {count_from(root, many), {root, 1}}});
      EXPECT_TRUE(seen.all() == expected);
      meet();
    }
  }
  EXPECT_EQ(landing, Ints(many, -1));
}

TEST_F(Actions, ABroadcastCanLandInTheMemoryThatItsRootLends) {
  Ints model(many, me == 0 ? 1 : 0);
  const auto in_place = [&](Notification& notice) {
    if (me != 0) ::usleep(20'000);
    notice.receive_into(0, model);
  };
  add_everywhere(first_action, in_place, [&](Parcel&) {
    for (int& value : model) ++value;
  });
  if (me == 0) dispatcher.broadcast(first_action, 0, {model}).wait();
  meet();
  EXPECT_EQ(model, Ints(many, 2));
}

TEST_F(Actions, AHandlerThatCallsProgressHasNoOtherRunInsideIt) {
  Dispatcher polled{world, RunIn::progress};
  int depth = 0;
  int handled = 0;
  polled.add(first_action, [&](Parcel&) {
    EXPECT_EQ(++depth, 1);
    for (int calls = 0; calls < 100; ++calls) progress();
    --depth;
    ++handled;
  });
  meet();
  for (int rank = 0; rank < ranks; ++rank) polled.invoke_detached(first_action, Rank{rank}, 0);
  Request own = polled.broadcast(first_action, 0);
  meet();
  while (handled < 2 * ranks) progress();
  polled.drain();
}

TEST_F(Actions, HandlersCanSendAndDrainWaitsForAllOfIt) {
  constexpr int hops = 30;
  std::atomic<int> handled = 0;
  add_everywhere(first_action, [&](Parcel& parcel) {
    ++handled;
    Buffer<int> baton = parcel.take(0);
    EXPECT_EQ(baton[0]++, parcel.arguments());
    if (baton[0] == hops) return;
    const Lent<int> lent{baton};
    const int hop = baton[0];
    dispatcher.invoke_detached(first_action, next, hop, {lent},
                               [owned = std::move(baton)](std::size_t) {});
  });
  const Ints start(many, 0);
  dispatcher.invoke_detached(first_action, next, 0, {start});
  dispatcher.drain();
  EXPECT_EQ(handled, hops);
}

TEST_F(Actions, AHandlerThatWaitsForAMessageGetsAnError) {
  dispatcher.add(first_action, [&](Delivery<int, int>& message) {
    if (message.arguments() != 0) return;
    const Ints own(many);
    dispatcher.invoke(first_action, me, 1, {own}).wait();
  });
  meet();
  EXPECT_ERROR(request, "a handler cannot wait for an active message",
               dispatcher.invoke(first_action, next, 0).wait());
  dispatcher.drain();
}

TEST_F(Actions, HandlersCanWaitForTheProgramsThread) {
  Dispatcher polled{world, RunIn::progress};
  const std::thread::id own_thread = std::this_thread::get_id();
  polled.add(first_action, [&](Parcel& parcel) {
    EXPECT_EQ(std::this_thread::get_id(), own_thread);
    recorder()(parcel);
  });
  meet();
  int freed = 0;
  Request request = polled.invoke(first_action, next, 1, {large}, [&](std::size_t) { ++freed; });
  meet();
  EXPECT_TRUE(seen.all().empty());
  while (seen.all().empty() || freed == 0) progress();
  request.wait();
  polled.invoke_detached(first_action, next, 2, {small}, [&](std::size_t) { ++freed; });
  polled.drain();
  EXPECT_EQ(seen.all().size(), 2U);
  EXPECT_EQ(freed, 2);
}

TEST_F(Actions, FailuresReachTheSenderAndStopNothingElse) {
  Ints too_short(1);
  add_everywhere(first_action, [&](Parcel& parcel) {
    if (parcel.arguments() == 1) throw std::runtime_error{"bad {cell} 100%"};
    if (parcel.arguments() == 2) throw 5;  // NOLINT(*-exception-baseclass)
    if (parcel.arguments() == 3) dispatcher.drain();
    recorder()(parcel);
  });
  add_everywhere(
      second_action, [&](Notification& notice) { notice.receive_into(0, too_short); }, recorder());
  std::atomic<int> freed = 0;
  const auto call = [&](auto action, int argument) {
    dispatcher.invoke(action, next, argument, {large}, [&](std::size_t) { ++freed; }).wait();
  };
  const std::string there = "rank " + std::to_string(next);
  EXPECT_ERROR(argument, there + " has no handler for action 9", call(Action<int, int>{9}, 0));
  EXPECT_ERROR(type, "sent with 8 bytes of arguments", call(Action<long, int>{1}, 0));
  EXPECT_ERROR(request, "action 1 on " + there + " threw: bad {cell} 100%", call(first_action, 1));
  EXPECT_ERROR(request, "an exception of an unknown type", call(first_action, 2));
  EXPECT_ERROR(request, "a handler cannot wait for all handlers", call(first_action, 3));
  EXPECT_ERROR(request, "post hook of action 2", call(second_action, 0));
  call(first_action, 0);
  EXPECT_EQ(freed, 7);
  dispatcher.invoke_detached(first_action, next, 1);
  EXPECT_ERROR(request, "bad {cell}", dispatcher.drain());
  dispatcher.drain();
  EXPECT_THAT(seen.all(), ElementsAre(Seen{previous, 0, {count_from(previous, many)}}));
}

TEST_F(Actions, ABroadcastGoesOnPastARankThatFails) {
  for (int failing = 0; failing < ranks; ++failing) {
    const Action<int, int> unknown{10U + failing};
    const Action<int, int> refused{100U + failing};
    if (me != failing) dispatcher.add(unknown, recorder());
    const auto refuse = [=, this](Notification&) {
      if (me == failing) throw std::runtime_error{"no room"};
    };
    const Action<int, int> misplaced{200U + failing};
    const auto misplace = [=, this, memory = Ints(many)](Notification& notice) mutable {
      if (me == failing) notice.receive_into(0, memory, Registration::pooled);
    };
    dispatcher.add(misplaced, misplace, recorder());
    add_everywhere(refused, refuse, recorder());
    if (me != 0) continue;
    const std::string there = "rank " + std::to_string(failing);
    EXPECT_ERROR(argument, there + " has no handler",
                 dispatcher.broadcast(unknown, 0, {large}).wait());
    EXPECT_ERROR(request, there + " threw: no room",
                 dispatcher.broadcast(refused, 0, {large}).wait());
    EXPECT_ERROR(buffer, there + " could not pull",
                 dispatcher.broadcast(misplaced, 0, {large}).wait());
  }
  meet();
  EXPECT_TRUE(seen.all() == std::vector(3 * ranks - 3, Seen{0, 0, {count_from(0, many)}}));
}

TEST_F(Actions, ADispatcherThatHasEndedFailsItsMessages) {
  if (ranks == 1) return;
  Dispatcher brief{world, RunIn::progress};
  brief.add(first_action, recorder());
  meet();
  Request early = me == 0 ? brief.invoke(first_action, last, 0, {large}) : Request{};
  meet();
  if (me == last) brief = {};
  meet();
  if (me == 0) {
    EXPECT_ERROR(request, "dispatcher", early.wait());
    EXPECT_ERROR(request, "no longer has this dispatcher",
                 brief.invoke(first_action, last, 0).wait());
  }
  meet();
  EXPECT_TRUE(seen.all().empty());
}

TEST_F(Actions, RanksAreThoseOfTheDispatchersCommunicator) {
  const Communicator reversed = world.split(0, -me);
  Dispatcher other{reversed};
  other.add(first_action, recorder());
  add_everywhere(first_action, [](Parcel&) { ADD_FAILURE() << "it went to the wrong dispatcher"; });
  if (me == 0) other.invoke(first_action, Rank{0}, 3).wait();
  other.drain();
  EXPECT_EQ(seen.all(), std::vector(me == last ? 1 : 0, Seen{last, 3, {}}));
}

TEST_F(Actions, MisuseIsRefusedAtOnce) {
  add_everywhere(first_action, recorder());
  EXPECT_ERROR(argument, "already has a handler", dispatcher.add(first_action, recorder()));
  EXPECT_ERROR(rank, "the target is", dispatcher.invoke(first_action, Rank{ranks}, 0));
  EXPECT_ERROR(rank, "the target is -1", dispatcher.invoke(first_action, no_rank, 0));
  EXPECT_ERROR(buffer, "Registration::pooled needs",
               dispatcher.invoke(first_action, next, 0, {small, {large, Registration::pooled}}));
  EXPECT_ERROR(communicator, "the dispatcher is empty", Dispatcher{}.drain());
  dispatcher.drain();
  EXPECT_TRUE(seen.all().empty());
}

}  // namespace
}  // namespace weft::test
