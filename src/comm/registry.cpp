#include "comm/registry.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "comm/collective_logging.hpp"
#include "comm/collective_state.hpp"
#include "progress/context.hpp"

namespace weft::impl {

CommunicatorPtr Registry::make(Context& context, Group group, Rank rank, Group remote_group) {
  destroy_retired();
  auto made =
      std::make_unique<Communicator>(context, std::move(group), rank, std::move(remote_group));
  {
    const std::lock_guard lock{ids_mutex_};
    made->set_id(take_id(CommunicatorId{0}));
    const Group& everyone = made->collective_state().everyone;
    if (processes().has_guests(everyone)) with_guests_.emplace(made.get(), everyone);
  }
  return {made.release(), [this](Communicator* dropped) { retire(dropped); }};
}

void Registry::renumber(Communicator& communicator, CommunicatorId least) {
  const std::lock_guard lock{ids_mutex_};
  if (communicator.id() == least) return;
  free_id(communicator.id());
  communicator.set_id(take_id(least));
}

bool Registry::is_connected_to(const Group& guests) {
  destroy_retired();
  const std::lock_guard lock{ids_mutex_};
  return std::ranges::any_of(with_guests_, [&](const auto& communicator) {
    return guests.intersected_with(communicator.second).size() != 0;
  });
}

CommunicatorId Registry::take_id(CommunicatorId least) {
  const std::size_t from = std::max<std::size_t>(least, search_from_);
  std::size_t id = from == 0 ? free_ids_.find_first() : free_ids_.find_next(from - 1);
  if (id == boost::dynamic_bitset<>::npos) {
    id = std::max<std::size_t>(least, free_ids_.size());
    if (id >= max_communicators) {
      fail(Errc::memory, "all {} communicator ids are in use", max_communicators);
    }
    free_ids_.resize(id + 1, true);
  }
  free_ids_.reset(id);
  if (from == search_from_) search_from_ = id + 1;
  return CommunicatorId{static_cast<std::uint32_t>(id)};
}

void Registry::free_id(CommunicatorId id) {
  free_ids_.set(id);
  search_from_ = std::min<std::size_t>(search_from_, id);
}

void Registry::retire(Communicator* communicator) noexcept try {
  {
    const std::lock_guard lock{retired_mutex_};
    retired_.emplace_front(communicator);
  }
  destroy_retired();
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // The communicator keeps its id for good, which harms no other.
}

// Each call looks at a few retired communicators, in turns, so that its cost does not grow with
// their number.
void Registry::destroy_retired() {
  constexpr std::size_t most_looks = 16;
  std::list<std::unique_ptr<Communicator>> ended;
  {
    const std::lock_guard lock{retired_mutex_};
    for (std::size_t looks = std::min(most_looks, retired_.size()); looks > 0; --looks) {
      Communicator& communicator = *retired_.front();
      const auto entered = communicator.context().enter();
      const bool has_ended = communicator.open_requests == 0;
      if (has_ended) communicator.collective_state().exposed_bank.reset();
      if (has_ended && communicator.failure.error()) {
        communicator.context().p2p().drop_unexpected(communicator.id());
      }
      auto& list = has_ended ? ended : retired_;
      list.splice(list.end(), retired_, retired_.begin());
    }
  }
  const std::lock_guard lock{ids_mutex_};
  for (const std::unique_ptr<Communicator>& communicator : ended) {
    close_log(*communicator);
    // Messages of collectives that were given up may still come.
    const bool is_sound = !communicator->failure.error();
    const bool has_guests = with_guests_.erase(communicator.get()) != 0;
    if (is_sound) free_id(communicator->id());
    if (!communicator->collective_state().bank) continue;
    --banks_;
    if (is_sound && !has_guests) keep_spare(*communicator);
  }
  ended.clear();  // under the lock, since a bank may lie in the arena of guests who can now go
}

void Registry::keep_spare(Communicator& ended) {
  constexpr std::size_t most_spares = 8;
  if (ended.collective_state().persistent_bytes != 0) return;
  if (ended.topology) ended.collective_state().schedules = {};
  if (spares_.size() == most_spares) spares_.erase(spares_.begin());
  spares_.push_back(ended.give_up_collective_state());
}

// Ranks may have freed their communicators in different orders, but all have the same offsets.
std::unique_ptr<CollectiveState> Registry::take_spare(const Group& everyone) {
  const std::lock_guard lock{ids_mutex_};
  const auto spare = std::ranges::max_element(spares_, {}, [&](const auto& state) {
    return state->everyone == everyone ? state->bank->end() : 0;
  });
  if (spare == spares_.end() || (*spare)->everyone != everyone) return nullptr;
  std::unique_ptr<CollectiveState> taken = std::move(*spare);
  spares_.erase(spare);
  return taken;
}

}  // namespace weft::impl
