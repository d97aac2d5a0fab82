// How much deferred work a context may have waiting on its card.
#pragma once

#include <rdma/fabric.h>

#include <cstddef>

namespace weft::impl {

/// The slots of one of the `sharers` contexts, of all ranks, that use a `cxi` card. They share the
/// job step's slots, and the card's behaviour is undefined if they take more. Fails if a share is
/// empty.
std::size_t share_of_cxi_slots(fid& domain, int sharers);

}  // namespace weft::impl
