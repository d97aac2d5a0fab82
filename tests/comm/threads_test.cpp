#include <set>
#include <thread>

#include "base/settings.hpp"
#include "comm/construction.hpp"
#include "comm/fixtures.hpp"
#include "comm/job_state.hpp"

namespace weft::impl {
namespace {

constexpr int thread_count = 4;

template <class Work>
void on_threads(const Work& work) {
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int thread = 0; thread < thread_count; ++thread) threads.emplace_back(work, thread);
}

TEST(Threads, ShareACommunicatorForMessages) {
  on_threads([](int thread) {
    for (int round = 0; round < 40; ++round) {
      const std::vector<int> outgoing(round % 8 == 0 ? 20'000 : 3, thread * 1000 + round);
      std::vector<int> incoming(outgoing.size());
      Status status;
      exchange(world(),
               {view_of(outgoing), next_in(world()), Tag{thread}, view_of(incoming),
                previous_in(world()), Tag{thread}},
               status);
      ASSERT_TRUE(incoming == outgoing);
    }
  });
}

TEST(Threads, MakeCommunicatorsAndRunCollectivesAtTheSameTime) {
  std::vector<CommunicatorPtr> parents(thread_count);
  for (CommunicatorPtr& parent : parents) parent = duplicate(world());
  on_threads([&](int thread) {
    for (int round = 0; round < 5; ++round) {
      const CommunicatorPtr own = duplicate(*parents[thread]);
      ASSERT_EQ(sum_all(*own, thread), thread * own->size());
    }
  });
}

TEST(Threads, CommunicatorsHaveAContextEachUpToTheCount) {
  std::vector<CommunicatorPtr> owns(thread_count);
  for (CommunicatorPtr& own : owns) own = duplicate(world());
  std::set<const Context*> contexts;
  for (const CommunicatorPtr& own : owns) contexts.insert(&own->context());
  EXPECT_EQ(contexts.size(), std::min(job_state().usable_contexts(), thread_count));
  on_threads([&](int thread) {
    Communicator& own = *owns[thread];
    for (const int length : {3, 20'000, 300'000}) {
      const std::vector<int> outgoing(length, thread);
      std::vector<int> incoming(length, -1);
      Status status;
      exchange(own,
               {view_of(outgoing), next_in(own), Tag{}, view_of(incoming), any_source, any_tag},
               status);
      ASSERT_TRUE(incoming == outgoing);
    }
  });
}

TEST(Threads, OneWakesAnotherThatSleepsInAReceive) {
  int value = 0;
  Request* const receiving = start_receive(self_communicator(), view_of(value), Rank{0}, Tag{});
  std::jthread waiter{[&] { EXPECT_TRUE(complete(receiving).cancelled); }};
  std::this_thread::sleep_for(std::chrono::milliseconds{20});
  cancel(*receiving);
}

TEST(Threads, AUsersOperatorMayCallTheLibrary) {
  const Ref<Operator> add = make_ref<Operator>(
      [](const void* in, void* inout, std::size_t /*count*/, std::intptr_t /*cookie*/) {
        EXPECT_FALSE(try_probe(self_communicator(), any_source, any_tag));
        *static_cast<int*>(inout) += *static_cast<const int*>(in);
      },
      true);
  for (const bool on_bank : {true, false}) {
    int value = 1;
    const CollectiveCall call{
        .kind = Collective::allreduce,
        .in_place = true,
        .operands = {.output = {view_of(value)}, .reduction = {*add, predefined(Element::int32)}}};
    Request* const request =
        on_bank ? start_collective(world(), call) : persistent_collective(world(), call);
    if (!on_bank) start(*request);
    complete(request);
    if (!on_bank) abandon(*request);
    EXPECT_EQ(value, world().size());
  }
}

}  // namespace
}  // namespace weft::impl
