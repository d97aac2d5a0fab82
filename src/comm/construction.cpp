#include "comm/construction.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "comm/calls/addressing.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/collective_state.hpp"
#include "comm/context_id_allocation.hpp"
#include "comm/job_state.hpp"
#include "process/process_table.hpp"

namespace weft::impl {
namespace {

template <class T>
View view_of(const std::vector<T>& values) {
  return View::of(values.data(), values.size() * sizeof(T));
}

/// Every rank's values, in the order of `CollectiveState::everyone`. All must give equally many.
template <class T>
std::vector<T> gather_all(Communicator& communicator, const std::vector<T>& own) {
  std::vector<T> all(own.size() * communicator.collective_state().everyone.size());
  const View input = view_of(own);
  run_among_everyone(
      communicator, {.kind = Collective::allgather,
                     .operands = {.input = {input}, .output = {view_of(all).part(0, input.size)}}});
  return all;
}

Group remote_group_of(const Communicator& communicator) {
  return communicator.is_inter() ? communicator.peers() : Group{};
}

void require_subgroup(const Group& group, const Communicator& parent) {
  if (const Group strangers = group.without(parent.group()); strangers.size() != 0) {
    fail(Errc::group, "the group holds rank {} of the job, which is not in the communicator",
         strangers[Rank{0}]);
  }
}

/// A rank's part in a split.
struct SplitEntry {
  std::int64_t colour;
  std::int64_t key;
};
constexpr std::int64_t no_colour = std::int64_t{1} << 32;

/// Those of `everyone` whose entries have this colour, ordered by their keys.
Group group_of_colour(const Communicator& parent, const std::vector<SplitEntry>& entries,
                      std::int64_t colour) {
  std::vector<Rank> ranks;
  for (int rank = 0; rank < std::ssize(entries); ++rank) {
    if (entries[rank].colour == colour) ranks.emplace_back(rank);
  }
  std::ranges::stable_sort(ranks, {}, [&](Rank rank) { return entries[rank].key; });
  return parent.collective_state().everyone.including(ranks);
}

/// What a leader tells the other of its group.
struct Introduction {
  ProcessName leader;
  int size;
  /// With the leader's rank, it names this connection. Each job counts from a random start.
  std::uint32_t number;
};

/// Two groups as their leaders have introduced them.
struct GroupExchange {
  std::vector<Introduction> introductions = std::vector<Introduction>(2);
  std::vector<ProcessName> remote;
};

GroupExchange exchange_groups(const Group& local, const Bridge& bridge) {
  static std::atomic<std::uint32_t> connections = 0;
  const Process self = job_state().self;
  const Process other =
      address_send(*bridge.communicator, bridge.remote_leader, bridge.tag).process;
  if (other < 0 || local.contains(other)) {
    fail(Errc::rank, "remote leader {} is not in another group", bridge.remote_leader);
  }
  const ProcessName name = processes().name_of(self);
  const int own_side = name < processes().name_of(other) ? 0 : 1;
  Communicator leaders{job_state().contexts.first(),
                       own_side == 0 ? Group{{self, other}} : Group{{other, self}},
                       Rank{own_side},
                       {}};
  leaders.collective_state().context_id =
      Envelope::context_id_of(bridge.communicator->id(), Traffic::bridge);
  const auto swap = [&](const auto& values) {
    leaders.collective_state().calls = bridge.tag;
    return gather_all(leaders, values);
  };

  const auto number = static_cast<std::uint32_t>(scramble(name.job) + connections++);
  GroupExchange exchange{swap(std::vector{Introduction{name, local.size(), number}})};
  const int remote_size = exchange.introductions[1 - own_side].size;
  std::vector<ProcessName> names(std::max(local.size(), remote_size));
  for (int rank = 0; rank < local.size(); ++rank)
    names[rank] = processes().name_of(local[Rank{rank}]);
  const std::vector<ProcessName> both = swap(names);
  const auto remote = std::span{both}.subspan((1 - own_side) * names.size(), remote_size);
  exchange.remote.assign(remote.begin(), remote.end());
  return exchange;
}

Group group_of_names(const std::vector<ProcessName>& names) {
  std::vector<Process> members;
  for (const ProcessName& name : names) {
    const std::optional<Process> member = processes().find(name);
    if (!member)
      fail(Errc::group, "the remote group has a rank of a job that this one has not met");
    members.push_back(*member);
  }
  return Group{std::move(members)};
}

PendingCommunicator begin_duplicate(Communicator& parent, Banks banks) {
  PendingCommunicator pending =
      start_allocation(parent, next_allocation(parent, Constructor::duplicate), parent.group(),
                       remote_group_of(parent), banks);
  pending.communicator->topology = parent.topology;
  return pending;
}

}  // namespace

PendingCommunicator start_duplicate(Communicator& parent) {
  PendingCommunicator pending = begin_duplicate(parent, Banks::wanted);
  leave_to_engine(*pending.request);
  return pending;
}

CommunicatorPtr duplicate(Communicator& parent, Banks banks) {
  auto [made, request] = begin_duplicate(parent, banks);
  wait_and_finish(*request);
  return std::move(made);
}

CommunicatorPtr split(Communicator& parent, std::optional<int> colour, int key) {
  const AllocationTag allocation = next_allocation(parent, Constructor::split);
  const auto entries =
      gather_all(parent, std::vector{SplitEntry{colour ? *colour : no_colour, key}});
  if (!colour) return nullptr;
  Group chosen = group_of_colour(parent, entries, *colour);
  if (!parent.is_inter()) return allocate_communicator(allocation, std::move(chosen));
  Group remote = chosen.without(parent.group());
  if (remote.size() == 0) return nullptr;
  return allocate_communicator(allocation, chosen.without(parent.peers()), std::move(remote));
}

CommunicatorPtr create(Communicator& parent, const Group& group) {
  require_subgroup(group, parent);
  const std::optional<Rank> rank = group.rank_of(job_state().self);
  // Only a split tells each side of an intercommunicator whom the other has chosen.
  if (parent.is_inter()) return rank ? split(parent, 0, *rank) : split(parent, std::nullopt, 0);
  const AllocationTag allocation = next_allocation(parent, Constructor::create);
  return rank ? allocate_communicator(allocation, group) : nullptr;
}

CommunicatorPtr create_among(Communicator& parent, const Group& group, Tag tag) {
  if (parent.is_inter()) fail(Errc::communicator, "the communicator is an intercommunicator");
  if (tag < 0) fail(Errc::tag, "tag {} is negative", tag);
  require_subgroup(group, parent);
  if (!group.contains(job_state().self)) return nullptr;
  return allocate_communicator({parent.id(), Traffic::subset, static_cast<std::uint32_t>(tag)},
                               group);
}

CommunicatorPtr connect(Communicator& local, Rank leader, const Bridge& bridge) {
  if (local.is_inter()) fail(Errc::communicator, "the local communicator is an intercommunicator");
  if (!is_peer(local, leader)) refuse_rank(Errc::rank, "local leader", leader, local);
  GroupExchange exchange =
      local.rank() == leader ? exchange_groups(local.group(), bridge) : GroupExchange{};
  const std::vector<Introduction>& introductions = exchange.introductions;
  broadcast(local, view_of(introductions), leader);
  const int remote_side =
      introductions[0].leader == processes().name_of(local.group()[leader]) ? 1 : 0;
  exchange.remote.resize(introductions[remote_side].size);
  broadcast(local, view_of(exchange.remote), leader);

  Group remote = group_of_names(exchange.remote);
  if (const Group shared = remote.intersected_with(local.group()); shared.size() != 0) {
    fail(Errc::communicator, "rank {} of the job is in both groups", shared[Rank{0}]);
  }
  const CommunicatorId name{static_cast<std::uint32_t>(introductions[0].leader.rank)};
  return allocate_communicator({name, Traffic::connection, introductions[0].number}, local.group(),
                               std::move(remote));
}

CommunicatorPtr merge(Communicator& inter, bool last) {
  if (!inter.is_inter()) fail(Errc::communicator, "the communicator is not an intercommunicator");
  const AllocationTag allocation = next_allocation(inter, Constructor::merge);
  const std::vector<SplitEntry> entries =
      gather_all(inter, std::vector{SplitEntry{0, last ? 1 : 0}});
  return allocate_communicator(allocation, group_of_colour(inter, entries, 0));
}

}  // namespace weft::impl
