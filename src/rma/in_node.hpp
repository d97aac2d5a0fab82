// What an origin does by itself to the memory of a process in its node. These throw if the target's
// region refuses, and give nothing if its memory is out of this process's reach.
#pragma once

#include <optional>

#include "rma/operation.hpp"

namespace weft::impl::rma {

struct CopiedInNode {
  Route route{};
  /// The target's region has a completion handler.
  bool must_tell = false;
};

std::optional<CopiedInNode> copy_in_node(SharedRegions& regions, Endpoint& target, Permission use,
                                         const Descriptor& there, const View& here, bool avoid_cma);
/// Gives the value from before.
std::optional<std::uint64_t> update_in_node(SharedRegions& regions, const Descriptor& at,
                                            const Update& update);

/// Contiguous views may overlap.
inline void copy_in_process(Permission use, const View& there, const View& here) {
  use == Permission::read ? move_bytes(here, there) : move_bytes(there, here);
}

}  // namespace weft::impl::rma
