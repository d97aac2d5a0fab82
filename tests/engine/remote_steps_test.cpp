// The all-to-alls that write into other ranks' memory, between real processes.
#include <gtest/gtest.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

#include "base/settings.hpp"
#include "coll/steps/exposed_space.hpp"
#include "comm/collective_state.hpp"
#include "comm/construction.hpp"
#include "comm/fixtures.hpp"
#include "plan/select/selection.hpp"
#include "progress/context.hpp"
#include "support/placement.hpp"

namespace weft::impl {
namespace {

using Numbers = std::vector<int>;

// Too long for one packet.
constexpr std::size_t long_count = 6'001;

/// A duplicate of the world that has taken over none.
CommunicatorPtr without_schedules() {
  CommunicatorPtr made = duplicate(world());
  made->collective_state().schedules = {};
  return made;
}

/// One all-to-all's buffers. No two of its numbers are equal, nor are any in different rounds.
struct Swap {
  Swap(Communicator& among, std::size_t block_count, bool is_in_place = false)
      : communicator{among},
        count{block_count},
        in_place{is_in_place},
        input(count * among.size()),
        output(input.size()) {
    fill(0);
  }

  void fill(int new_round) {
    round = new_round;
    for (int to = 0; to < communicator.size(); ++to) {
      std::iota(&input[to * count], &input[to * count] + count, first_of(communicator.rank(), to));
    }
    std::ranges::copy(in_place ? input : Numbers(input.size(), -1), output.begin());
  }

  [[nodiscard]] int first_of(int from, int to) const {
    const int ranks = communicator.size();
    return ((round * ranks + from) * ranks + to) * static_cast<int>(count);
  }

  [[nodiscard]] bool is_right() const {
    Numbers expected(output.size());
    for (int from = 0; from < communicator.size(); ++from) {
      int* const block = &expected[from * count];
      std::iota(block, block + count, first_of(from, communicator.rank()));
    }
    return output == expected;
  }

  [[nodiscard]] Bytes block_size() const { return Bytes{count * sizeof(int)}; }

  [[nodiscard]] CollectiveCall call() const {
    return {.kind = Collective::alltoall,
            .in_place = in_place,
            .operands = {.input = {in_place ? View{} : View::of(input.data(), block_size())},
                         .output = {View::of(output.data(), block_size())}}};
  }

  /// Makes calls of this shape run that way, unless the communicator has already made one.
  void prescribe(const Selection& selection) const {
    const Call shape{
        .kind = Collective::alltoall, .in_place = in_place, .block_size = block_size()};
    const TeamInfo team_info{.size = communicator.size(), .self = communicator.rank()};
    ScheduleCache& schedules = communicator.collective_state().schedules;
    if (!schedules.find(shape)) schedules.add(shape, make_schedule(shape, team_info, selection));
    // An empty schedule says that the size class has no elastic one.
    if (!schedules.find_typical(shape)) schedules.add(typical_of(shape), make_ref<Schedule>());
  }

  Communicator& communicator;
  std::size_t count;
  bool in_place;
  int round = 0;
  Numbers input;
  Numbers output;
};

class RemoteAlltoall : public testing::TestWithParam<std::string_view> {
 protected:
  [[nodiscard]] static Selection selection(int radix = 2, std::size_t fragment_size = 0) {
    return {.algorithm = &find_algorithm(Collective::alltoall, GetParam()),
            .cut = {.fragment_size = fragment_size},
            .radix = radix};
  }

  void run(const Swap& swap, const Selection& how = selection()) const {
    swap.prescribe(how);
    run_collective(all, swap.call());
  }

  [[nodiscard]] Request* make_persistent(const Swap& swap) const {
    swap.prescribe(selection());
    return persistent_collective(all, swap.call());
  }

  auto with_access(const auto& action) const {
    const auto entered = all.context().enter();
    return action(all.context().rma());
  }

  /// Runs `action`, and expects one put to each rank that the algorithm writes to.
  void expect_puts(bool is_mapped, const auto& action) const {
    using Counts = std::array<std::uint64_t, static_cast<std::size_t>(Route::packets) + 1>;
    const auto counts = [&](const rma::Access& access) {
      Counts each{};
      for (std::size_t i = 0; i < each.size(); ++i) each[i] = access.transfers_by(Route(i));
      return each;
    };
    Counts expected = with_access(counts);
    for (int hop = 1; hop < all.size(); hop = GetParam() == "onesided" ? hop + 1 : hop * 2) {
      const Process peer{(all.rank() + hop) % all.size()};
      ++expected[static_cast<std::size_t>(route_to(peer, is_mapped))];
    }
    action();
    EXPECT_EQ(with_access(counts), expected);
  }

  static Route route_to(Process peer, bool is_mapped) {
    if (settings().is_all_network() ||
        processes().node_of(peer) != processes().node_of(own_process())) {
      return test::is_on_libfabric() ? Route::rdma : Route::packets;
    }
    if (is_mapped || GetParam() == "bruck_remote") return Route::mapped;
    const bool is_denied = ::process_vm_readv(::getpid(), nullptr, 0, nullptr, 0, 0) != 0;
    return is_denied || settings().single_copy == Settings::SingleCopy::never ? Route::packets
                                                                              : Route::cma;
  }

  CommunicatorPtr owner = without_schedules();
  Communicator& all = *owner;
};

TEST_P(RemoteAlltoall, MovesEverySizeInPlaceAndNot) {
  int radix = 0;
  for (const std::size_t count : {1, 9, 2048, 2049, 3, 20'001, 150'000}) {
    for (const bool in_place : {false, true}) {
      const Swap swap{all, count, in_place};
      run(swap, selection(2 + radix++ % 3));
      EXPECT_TRUE(swap.is_right()) << count << (in_place ? " in place" : "");
    }
  }
}

TEST_P(RemoteAlltoall, RunsInFragments) {
  for (const bool in_place : {false, true}) {
    Swap swap{all, long_count, in_place};
    for (int round = 0; round < 2; ++round) {
      swap.fill(round);
      run(swap, selection(2, 9'001));
      EXPECT_TRUE(swap.is_right());
    }
  }
}

TEST_P(RemoteAlltoall, RepeatsWhileRanksRunAheadAndFallBehind) {
  std::mt19937 random(all.rank());
  Swap swap{all, 5};
  for (int round = 0; round < 200; ++round) {
    swap.fill(round);
    if (random() % 16 == 0) ::usleep(300);
    run(swap);
    EXPECT_TRUE(swap.is_right()) << round;
  }
}

// The growing sizes replace the exposed bank while earlier calls are still in it.
TEST_P(RemoteAlltoall, HasManyCallsInFlightOnAFreedCommunicator) {
  std::vector<Swap> swaps;
  std::vector<Request*> requests;
  for (int call = 0; call < 24; ++call) {
    Swap& swap = swaps.emplace_back(all, std::size_t{1} << call / 4 * 2, call % 3 == 0);
    swap.fill(call);
    swap.prescribe(selection());
    requests.push_back(start_collective(all, swap.call()));
  }
  owner.reset();
  for (std::size_t call = swaps.size(); call-- > 0;) {
    wait(*requests[call]);
    EXPECT_TRUE(swaps[call].is_right()) << call;
  }
  for (Request* const request : requests) complete(request);
}

TEST_P(RemoteAlltoall, RestartsPersistentCallsInAnyOrder) {
  std::array swaps{Swap{all, 3}, Swap{all, 3, true}, Swap{all, long_count}};
  std::array<Request*, 3> requests{};
  std::ranges::transform(swaps, requests.begin(), [&](Swap& s) { return make_persistent(s); });
  std::mt19937 random(all.rank());
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 3; ++i) swaps[i].fill(3 * round + i);
    std::ranges::shuffle(requests, random);
    for (Request* const request : requests) start(*request);
    for (Request* const request : requests) complete(request);
    for (const Swap& swap : swaps) EXPECT_TRUE(swap.is_right()) << round;
  }
  for (Request* const request : requests) abandon(*request);
}

// While the others are held back, each descriptor that rank 0 asks for is an open request.
TEST_P(RemoteAlltoall, ExchangesAPersistentCallsDescriptorsOnce) {
  if (all.size() == 1) return;
  Swap swap{all, long_count};
  Request* const request = make_persistent(swap);
  const auto asks_for_descriptors = [&] {
    const auto entered = all.context().enter();
    return all.open_requests > 1;
  };
  for (int round = 0; round < 3; ++round) {
    swap.fill(round);
    if (all.rank() == 0) {
      start(*request);
      if (round == 0) wait_until(asks_for_descriptors);
      EXPECT_EQ(asks_for_descriptors(), round == 0) << round;
    }
    barrier(world());
    if (all.rank() != 0) start(*request);
    complete(request);
    EXPECT_TRUE(swap.is_right());
  }
  abandon(*request);
}

TEST_P(RemoteAlltoall, TakesTheMostDirectRoute) {
  const Swap swap{all, long_count};
  expect_puts(false, [&] { run(swap); });
  EXPECT_TRUE(swap.is_right());
}

TEST_P(RemoteAlltoall, WritesMappedMemoryByPlainCopies) {
  Swap swap{all, long_count};
  const MappedMemory memory{
      *with_access([](const rma::Access& access) { return access.site().node; }),
      view_of(swap.output).size};
  CollectiveCall call = swap.call();
  call.operands.output.first.base = memory.bytes().data();
  swap.prescribe(selection());
  expect_puts(true, [&] { run_collective(all, call); });
  copy(view_of(swap.output), View::of(memory.bytes().data(), memory.bytes().size()));
  EXPECT_TRUE(swap.is_right());
}

TEST_P(RemoteAlltoall, LeavesTheGapsOfSomeRanksLayouts) {
  Swap swap{all, long_count};
  const auto every_other =
      strided(swap.output.size(), 1, 2 * sizeof(int), predefined(Element::int32));
  Numbers spread(2 * swap.output.size(), -7);
  const View scattered = every_other->view(spread.data(), 1);
  CollectiveCall call = swap.call();
  const bool scatters_output = all.rank() % 2 == 0;
  copy(scattered, view_of(swap.input));
  (scatters_output ? call.operands.output : call.operands.input).first =
      scattered.part(0, swap.block_size());
  swap.prescribe(selection());
  run_collective(all, call);
  if (scatters_output) copy(view_of(swap.output), scattered);
  EXPECT_TRUE(swap.is_right());
  EXPECT_EQ(std::ranges::count(spread, -7), std::ssize(swap.output));
}

INSTANTIATE_TEST_SUITE_P(, RemoteAlltoall, testing::Values("onesided", "bruck_remote"),
                         [](const auto& test) { return std::string{test.param}; });

TEST(OneSided, WritesNothingWhereBlocksDifferInSize) {
  if (world().size() == 1) return;
  const CommunicatorPtr all = without_schedules();
  all->collective_state().log = nullptr;  // as with WEFT_CHECKS=off
  const bool is_odd_one = all->rank() == 0;
  const Swap swap{*all, is_odd_one ? 4U : 5U};
  swap.prescribe({&find_algorithm(Collective::alltoall, "onesided")});
  EXPECT_EQ(error_of([&] { run_collective(*all, swap.call()); }),
            is_odd_one ? Errc::truncated : Errc::count);
  EXPECT_EQ(swap.output[is_odd_one ? swap.count : 0], -1);

  const Swap next{*all, 6};
  next.prescribe({&find_algorithm(Collective::alltoall, "onesided")});
  run_collective(*all, next.call());
  EXPECT_TRUE(next.is_right());
}

TEST(ExposedBank, IsKeptForShortCallsAlone) {
  if (world().size() == 1) return;
  const CommunicatorPtr all = without_schedules();
  const auto bank_after = [&](std::size_t count) {
    const Swap swap{*all, count};
    swap.prescribe({&find_algorithm(Collective::alltoall, "bruck_remote")});
    run_collective(*all, swap.call());
    return all->collective_state().exposed_bank.get();
  };
  const ExposedSpace* const first = bank_after(100);
  EXPECT_NE(first, nullptr);
  EXPECT_EQ(bank_after(1), first);
  EXPECT_EQ(bank_after(150'000), first);
  EXPECT_NE(bank_after(1000), first);
}

}  // namespace
}  // namespace weft::impl
