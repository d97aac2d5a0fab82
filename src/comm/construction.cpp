#include "comm/construction.hpp"

#include <algorithm>
#include <atomic>
#include <vector>

#include "comm/calls/addressing.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/collective_state.hpp"
#include "comm/context_id_allocation.hpp"
#include "comm/job_state.hpp"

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
  int key;
  Process process;
};
constexpr std::int64_t no_colour = std::int64_t{1} << 32;

Group group_of_colour(std::vector<SplitEntry> entries, std::int64_t colour) {
  std::erase_if(entries, [&](const SplitEntry& entry) { return entry.colour != colour; });
  std::ranges::stable_sort(entries, {}, &SplitEntry::key);
  std::vector<Process> members(entries.size());
  std::ranges::transform(entries, members.begin(), &SplitEntry::process);
  return Group{std::move(members)};
}

/// What a leader tells the other of its group.
struct Introduction {
  int size;
  Process leader;
  /// With `leader`, it names this connection in the whole job.
  std::uint32_t number;
};

/// Two groups as their leaders have introduced them.
struct Meeting {
  std::vector<Introduction> introductions = std::vector<Introduction>(2);
  std::vector<Process> remote;
};

Meeting meet(const Group& local, const Bridge& bridge) {
  static std::atomic<std::uint32_t> connections = 0;
  const Process self = job_state().self;
  const Process other =
      address_send(*bridge.communicator, bridge.remote_leader, bridge.tag).process;
  if (other < 0 || local.contains(other)) {
    fail(Errc::rank, "remote leader {} is not in another group", bridge.remote_leader);
  }
  const int own_side = self < other ? 0 : 1;
  Communicator leaders{job_state().contexts.first(),
                       Group{{std::min(self, other), std::max(self, other)}},
                       Rank{own_side},
                       {}};
  leaders.collective_state().context_id =
      Envelope::context_id_of(bridge.communicator->id(), Traffic::bridge);
  const auto swap = [&](const auto& values) {
    leaders.collective_state().calls = bridge.tag;
    return gather_all(leaders, values);
  };

  Meeting meeting{swap(std::vector{Introduction{local.size(), self, connections++}})};
  const int remote_size = meeting.introductions[1 - own_side].size;
  std::vector<Process> members = local.members();
  members.resize(std::max(local.size(), remote_size));
  const std::vector<Process> both = swap(members);
  const auto remote = std::span{both}.subspan((1 - own_side) * members.size(), remote_size);
  meeting.remote.assign(remote.begin(), remote.end());
  return meeting;
}

PendingCommunicator begin_duplicate(Communicator& parent) {
  PendingCommunicator pending =
      start_allocation(parent, next_allocation(parent, Constructor::duplicate), parent.group(),
                       remote_group_of(parent));
  pending.communicator->topology = parent.topology;
  return pending;
}

}  // namespace

PendingCommunicator start_duplicate(Communicator& parent) {
  PendingCommunicator pending = begin_duplicate(parent);
  leave_to_engine(*pending.request);
  return pending;
}

CommunicatorPtr duplicate(Communicator& parent) {
  auto [made, request] = begin_duplicate(parent);
  wait_and_finish(*request);
  return std::move(made);
}

CommunicatorPtr split(Communicator& parent, std::optional<int> colour, int key) {
  const AllocationTag allocation = next_allocation(parent, Constructor::split);
  std::vector<SplitEntry> local = gather_all(
      parent, std::vector{SplitEntry{colour ? *colour : no_colour, key, job_state().self}});
  if (!colour) return nullptr;
  if (!parent.is_inter())
    return allocate_communicator(allocation, group_of_colour(std::move(local), *colour));

  const auto is_remote = [&](const SplitEntry& entry) {
    return parent.peers().contains(entry.process);
  };
  std::vector<SplitEntry> remote;
  std::ranges::copy_if(local, std::back_inserter(remote), is_remote);
  std::erase_if(local, is_remote);
  Group remote_group = group_of_colour(std::move(remote), *colour);
  if (remote_group.size() == 0) return nullptr;
  return allocate_communicator(allocation, group_of_colour(std::move(local), *colour),
                               std::move(remote_group));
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
  Meeting meeting = local.rank() == leader ? meet(local.group(), bridge) : Meeting{};
  const std::vector<Introduction>& introductions = meeting.introductions;
  broadcast(local, view_of(introductions), leader);
  const int remote_side = introductions[0].leader == local.group()[leader] ? 1 : 0;
  meeting.remote.resize(introductions[remote_side].size);
  broadcast(local, view_of(meeting.remote), leader);

  Group remote{std::move(meeting.remote)};
  if (const Group shared = remote.intersected_with(local.group()); shared.size() != 0) {
    fail(Errc::communicator, "rank {} of the job is in both groups", shared[Rank{0}]);
  }
  const CommunicatorId name{static_cast<std::uint32_t>(introductions[0].leader)};
  return allocate_communicator({name, Traffic::connection, introductions[0].number}, local.group(),
                               std::move(remote));
}

CommunicatorPtr merge(Communicator& inter, bool last) {
  if (!inter.is_inter()) fail(Errc::communicator, "the communicator is not an intercommunicator");
  const AllocationTag allocation = next_allocation(inter, Constructor::merge);
  const std::vector<SplitEntry> entries =
      gather_all(inter, std::vector{SplitEntry{0, last ? 1 : 0, job_state().self}});
  return allocate_communicator(allocation, group_of_colour(entries, 0));
}

}  // namespace weft::impl
