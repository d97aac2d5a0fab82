#include "core/registry.hpp"

#include "base/error.hpp"
#include "core/venue.hpp"
#include "engine/context.hpp"

namespace weft::impl {

CommunicatorPtr Registry::make(Context& context, Group group, Rank rank, Group remote_group) {
  destroy_retired();
  auto made =
      std::make_unique<Communicator>(context, std::move(group), rank, std::move(remote_group));
  {
    const std::lock_guard lock{ids_mutex_};
    made->set_id(take_id(CommunicatorId{0}));
  }
  return {made.release(), [this](Communicator* dropped) { retire(dropped); }};
}

void Registry::renumber(Communicator& communicator, CommunicatorId least) {
  const std::lock_guard lock{ids_mutex_};
  if (communicator.id() == least) return;
  free_ids_.set(communicator.id());
  communicator.set_id(take_id(least));
}

CommunicatorId Registry::take_id(CommunicatorId least) {
  std::size_t id = least == 0 ? free_ids_.find_first() : free_ids_.find_next(least - 1);
  if (id == boost::dynamic_bitset<>::npos) {
    id = std::max<std::size_t>(least, free_ids_.size());
    if (id >= max_communicators) {
      fail(Errc::memory, "all {} communicator ids are in use", max_communicators);
    }
    free_ids_.resize(id + 1, true);
  }
  free_ids_.reset(id);
  return CommunicatorId{static_cast<std::uint32_t>(id)};
}

void Registry::retire(Communicator* communicator) {
  {
    const std::lock_guard lock{retired_mutex_};
    retired_.emplace_back(communicator);
  }
  destroy_retired();
}

void Registry::destroy_retired() {
  std::vector<std::unique_ptr<Communicator>> ended;
  {
    const std::lock_guard lock{retired_mutex_};
    for (std::unique_ptr<Communicator>& communicator : retired_) {
      const auto entered = communicator->context().enter();
      if (communicator->open_requests != 0) continue;
      communicator->venue().exposed_bank.reset();
      ended.push_back(std::move(communicator));
    }
    std::erase(retired_, nullptr);
  }
  const std::lock_guard lock{ids_mutex_};
  for (const std::unique_ptr<Communicator>& communicator : ended) {
    free_ids_.set(communicator->id());
    if (communicator->venue().bank) --banks_;
  }
}

}  // namespace weft::impl
