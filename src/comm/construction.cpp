#include "comm/construction.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "comm/calls/addressing.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/collective_state.hpp"
#include "comm/context_id_allocation.hpp"
#include "comm/dynamic/meeting.hpp"
#include "comm/gathering.hpp"
#include "comm/job_state.hpp"
#include "process/process_table.hpp"

namespace weft::impl {
namespace {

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

std::string swap_over(const Bridge& bridge, const Group& local, const std::string& own) {
  const Process self = job_state().self;
  const Process other = bridge.remote_leader;
  if (other < 0 || local.contains(other))
    fail(Errc::rank, "the remote leader is not in another group");
  const int own_side = processes().name_of(self) < processes().name_of(other) ? 0 : 1;
  Communicator leaders{job_state().contexts.first(),
                       own_side == 0 ? Group{{self, other}} : Group{{other, self}},
                       Rank{own_side},
                       {}};
  leaders.failure.watch(leaders.group(), bridge.key);
  leaders.collective_state().context_id = Envelope::context_id_of(bridge.id, Traffic::bridge);
  const auto gather_both = [&](const auto& values) {
    leaders.collective_state().calls = bridge.tag;
    return gather_all(leaders, values);
  };
  const std::size_t theirs = gather_both(std::vector{own.size()})[1 - own_side];
  std::vector padded(own.begin(), own.end());
  padded.resize(std::max({own.size(), theirs, std::size_t{1}}));
  return {gather_both(padded).data() + (1 - own_side) * padded.size(), theirs};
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
  return allocate_communicator(
      {parent.id(), Traffic::subset, static_cast<std::uint32_t>(tag), parent.failure.key()}, group);
}

CommunicatorPtr create_from_group(const Group& group, Tag tag) {
  if (!group.contains(job_state().self)) return nullptr;
  return allocate_communicator(
      {CommunicatorId{0}, Traffic::subset, static_cast<std::uint32_t>(tag)}, group);
}

Bridge Bridge::over(const Communicator& communicator, Rank remote_leader, Tag tag) {
  return {communicator.id(), communicator.failure.key(),
          address_send(communicator, remote_leader, tag).process, tag};
}

CommunicatorPtr connect(Communicator& local, Rank leader, const Bridge& bridge) {
  if (!is_peer(local, leader)) refuse_rank(Errc::rank, "local leader", leader, local);
  return meet(local, leader,
              [&](const std::string& own) { return swap_over(bridge, local.group(), own); });
}

CommunicatorPtr merge(Communicator& inter, bool last) {
  if (!inter.is_inter()) fail(Errc::communicator, "the communicator is not an intercommunicator");
  const AllocationTag allocation = next_allocation(inter, Constructor::merge);
  const std::vector<SplitEntry> entries =
      gather_all(inter, std::vector{SplitEntry{0, last ? 1 : 0}});
  return allocate_communicator(allocation, group_of_colour(inter, entries, 0));
}

}  // namespace weft::impl
