#include "comm/banks.hpp"

#include "base/settings.hpp"
#include "comm/job_state.hpp"
#include "plan/select/job_policy.hpp"

namespace weft::impl {
namespace {

// For each member: 256 short calls, and at least 28 of any length. Only what is touched costs
// memory.
constexpr std::size_t room_for_persistent_calls = 16 << 20;

Bank::Shape usual_bank_shape() {
  const RingShape long_ring = job_policy().long_ring;
  const RingShape paired{std::min<std::size_t>(long_ring.slots, 2), long_ring.slot_size};
  return {shape_of(BankRing::short_slots), long_ring, paired, Bank::ring_of_lines};
}

Bank::Shape persistent_bank_shape(const Schedule& schedule) {
  Bank::Shape shape{};
  if (schedule.ring != BankRing::none) {
    const auto ring = static_cast<std::size_t>(schedule.ring);
    const std::size_t most_slots = schedule.ring == BankRing::short_slots ? 8 : 4;
    shape[ring] = {std::min(usual_bank_shape()[ring].slots, most_slots), schedule.slot_bytes};
  }
  if (schedule.may_be_mapped) shape.back() = Bank::ring_of_lines;
  return shape;
}

/// For each member, and so the same on nodes of any size.
std::size_t persistent_bytes_for(const Schedule& schedule) {
  return schedule.needs_bank() ? Bank::size_for(1, persistent_bank_shape(schedule)) : 0;
}

}  // namespace

Group neighbours_in(const CollectiveState& state) {
  const Placement& placement = state.placement;
  if (placement.nodes() == 1) return state.everyone;
  const int node = placement.node_of(state.self);
  std::vector<Process> members(placement.size_of(node));
  for (int local_rank = 0; local_rank < std::ssize(members); ++local_rank) {
    members[local_rank] = state.everyone[placement.rank_at(node, local_rank)];
  }
  return Group{std::move(members)};
}

bool suits_bank(const CollectiveState& state) {
  return state.placement.widest() > 1 && !settings().is_all_network();
}

FileOffset reserve_bank(const CollectiveState& state) {
  const int members = state.placement.size_of(state.placement.node_of(state.self));
  return job_state().node.reserve(Bank::size_for(members, usual_bank_shape()) +
                                  members * room_for_persistent_calls);
}

void open_bank(CollectiveState& state, FileOffset offset) {
  state.bank =
      std::make_unique<Bank>(job_state().node, offset, neighbours_in(state),
                             Rank{state.placement.local_rank_of(state.self)}, usual_bank_shape());
}

void take_over_bank(CollectiveState& state, CollectiveState& freed) {
  state.bank = std::move(freed.bank);
  state.schedules = std::move(freed.schedules);
  state.mapped_site = std::move(freed.mapped_site);
  state.scratch = std::move(freed.scratch);
}

bool has_room_for_persistent(const CollectiveState& state, const Schedule& schedule) {
  return state.persistent_bytes + persistent_bytes_for(schedule) <= room_for_persistent_calls;
}

std::unique_ptr<PersistentBank> open_persistent_bank(CollectiveState& state,
                                                     const Schedule& schedule) {
  if (!schedule.needs_bank()) return nullptr;
  const Bank& bank = *state.bank;
  const FileOffset offset = bank.end() + bank.size() * state.persistent_bytes;
  state.persistent_bytes += persistent_bytes_for(schedule);
  std::unique_ptr<PersistentBank> own{new PersistentBank{
      {job_state().node, offset, bank.members(), bank.self(), persistent_bank_shape(schedule)}}};
  own->bank.map();
  if (schedule.may_be_mapped) {
    own->mapped_site = std::make_unique<MappedSite>(job_state().node, own->bank);
  }
  return own;
}

}  // namespace weft::impl
