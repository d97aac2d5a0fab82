#include "comm/construction.hpp"

#include <sched.h>

#include <set>

#include "base/settings.hpp"
#include "comm/collective_state.hpp"
#include "comm/fixtures.hpp"
#include "comm/job_state.hpp"

namespace weft::impl {
namespace {

bool is_agreed(Communicator& communicator) {
  const int id = static_cast<int>(communicator.id());
  return sum_all(communicator, id) == id * communicator.size();
}

TEST(Construction, SplitOrdersByKeyAndLeavesOutThoseWithoutColour) {
  const int rank = world().rank();
  const CommunicatorPtr part =
      split(world(), rank == 1 ? std::nullopt : std::optional{rank % 2}, -rank);
  ASSERT_EQ(part == nullptr, rank == 1);
  if (!part) return;
  std::vector<Process> expected;
  for (int other = world().size() - 1; other >= 0; --other) {
    if (other != 1 && other % 2 == rank % 2) expected.emplace_back(other);
  }
  EXPECT_EQ(part->group().members(), expected);
  EXPECT_EQ(part->group()[part->rank()], rank);
  EXPECT_TRUE(is_agreed(*part));
}

TEST(Construction, RanksWithDifferentIdsInUseStillAgree) {
  std::vector<CommunicatorPtr> own(20);
  for (CommunicatorPtr& held : own) held = duplicate(self_communicator());
  for (std::size_t i = world().rank(); i < own.size(); i += 2 + world().rank()) own[i].reset();
  const CommunicatorPtr shared = duplicate(world());
  EXPECT_TRUE(is_agreed(*shared));
  for (const CommunicatorPtr& held : own) EXPECT_TRUE(!held || held->id() != shared->id());
}

TEST(Construction, AnIdIsReusedOnlyWhenItsRequestsHaveGone) {
  CommunicatorPtr first = duplicate(self_communicator());
  const CommunicatorId id = first->id();
  Request* const pending = start_receive(*first, {}, any_source, any_tag);
  first.reset();
  EXPECT_NE(duplicate(self_communicator())->id(), id);
  cancel(*pending);
  complete(pending);
  EXPECT_EQ(duplicate(self_communicator())->id(), id);
}

TEST(Construction, DuplicatesMayStartInOppositeOrders) {
  std::vector<CommunicatorPtr> parents(6);
  for (CommunicatorPtr& parent : parents) parent = duplicate(world());
  std::vector<PendingCommunicator> pending(parents.size());
  for (std::size_t step = 0; step < parents.size(); ++step) {
    const std::size_t i = world().rank() % 2 == 0 ? step : parents.size() - 1 - step;
    pending[i] = start_duplicate(*parents[i]);
  }
  std::set<std::uint32_t> ids;
  for (const auto& [made, request] : pending) {
    complete(request);
    EXPECT_TRUE(is_agreed(*made));
    ids.insert(made->id());
  }
  EXPECT_EQ(ids.size(), parents.size());
}

bool deserves_bank(const Communicator& communicator) {
  std::set<NodeName> nodes;
  for (const Process member : communicator.group().members())
    nodes.insert(processes().node_of(member));
  return std::ssize(nodes) < communicator.size() && !settings().is_all_network();
}

TEST(Construction, OnlyCommunicatorsWithRanksThatShareANodeGetBanks) {
  const CommunicatorPtr node = split(world(), own_node_in(world()), 0);
  EXPECT_EQ(node->collective_state().bank != nullptr, deserves_bank(*node));
  EXPECT_EQ(sum_all(*node, 1), node->size());
}

TEST(Construction, CrowdingCountsTheWholeHostHoweverItIsSplit) {
  cpu_set_t own{};
  ::sched_getaffinity(0, sizeof own, &own);
  const CommunicatorPtr host =
      split(world(), job_state().launcher.hosts().host_of(own_process()), 0);
  int cores = 0;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (sum_all(*host, CPU_ISSET(core, &own) ? 1 : 0) > 0) ++cores;
  }
  EXPECT_EQ(job_state().contexts.wait_policy().oversubscribed, cores < host->size());
}

TEST(Construction, CommunicatorsPastTheLastBankWorkWithoutOne) {
  std::vector<CommunicatorPtr> many(140);
  for (CommunicatorPtr& one : many) one = duplicate(world());
  EXPECT_EQ(many.front()->collective_state().bank != nullptr, deserves_bank(world()));
  EXPECT_EQ(many.back()->collective_state().bank, nullptr);
  EXPECT_EQ(sum_all(*many.back(), 1), world().size());
  many.clear();
  EXPECT_EQ(duplicate(world())->collective_state().bank != nullptr, deserves_bank(world()));
}

TEST(Construction, OnlyTheGroupTakesPartInCreateAmong) {
  const Group evens = Group::range(Process{0}, (world().size() + 1) / 2, 2);
  if (!evens.contains(own_process())) return;
  const CommunicatorPtr made = create_among(world(), evens, Tag{3});
  EXPECT_EQ(sum_all(*made, 1), evens.size());
}

TEST(Construction, ConnectedGroupsAddressEachOtherAndMerge) {
  if (world().size() < 2) GTEST_SKIP() << "needs two groups";
  const int side = world().rank() % 2;
  const CommunicatorPtr local = split(world(), side, 0);
  const CommunicatorPtr inter =
      duplicate(*connect(*local, Rank{0}, Bridge::over(world(), Rank{1 - side}, Tag{9})));
  ASSERT_EQ(inter->peers(), world().group().without(local->group()));

  if (inter->rank() < inter->peers().size()) {
    int partner = -1;
    Status status;
    const int own = own_process();
    exchange(*inter, {view_of(own), inter->rank(), Tag{}, view_of(partner), any_source, Tag{}},
             status);
    EXPECT_EQ(partner, own ^ 1);
    EXPECT_EQ(status.source, inter->rank());
  }
  const CommunicatorPtr odds_first = merge(*inter, side == 0);
  EXPECT_EQ(odds_first->rank(), local->rank() + (side == 0 ? world().size() / 2 : 0));
  EXPECT_TRUE(is_agreed(*odds_first));
}

}  // namespace
}  // namespace weft::impl
