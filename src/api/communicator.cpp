// Making communicators.
#include <weft/communicator.hpp>

#include "api/edge.hpp"
#include "comm/construction.hpp"

namespace weft {

using detail::as_call;
using detail::core_of;
using detail::wrap;

Communicator::~Communicator() {
  const std::unique_ptr<detail::Ownership> owned{state_.ownership};
  if (owned && owned->free_handle != nullptr) owned->free_handle(*owned->core);
}

Communicator Communicator::duplicate() const {
  return as_call("duplicate", [&] { return wrap(impl::duplicate(core_of(*this))); });
}

Communicator Communicator::split(std::optional<int> color, int key) const {
  return as_call("split", [&] { return wrap(impl::split(core_of(*this), color, key)); });
}

Communicator Communicator::split_by_node() const {
  return as_call("split_by_node", [&] {
    impl::Communicator& core = core_of(*this);
    return wrap(impl::split(core, impl::node_of(impl::own_process()), 0));
  });
}

Communicator Communicator::subgroup(detail::List<Rank> ranks, Tag tag) const {
  return as_call("subgroup", [&] {
    impl::Communicator& core = core_of(*this);
    const impl::Group group = core.group().including(ranks);
    if (!group.contains(impl::own_process())) return Communicator{};
    return wrap(impl::create_among(core, group, tag));
  });
}

std::span<const Rank> Communicator::sources() const {
  if (!*this || !state_.core->topology) return {};
  return state_.core->topology->sources;
}

std::span<const Rank> Communicator::destinations() const {
  if (!*this || !state_.core->topology) return {};
  return state_.core->topology->destinations;
}

}  // namespace weft
