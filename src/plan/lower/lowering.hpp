// From a plan to the chain that a card runs.
#pragma once

#include <cstddef>

#include "plan/ir/call.hpp"
#include "plan/ir/plan.hpp"
#include "plan/lower/chain.hpp"

namespace weft::impl {

/// Whether this call has a chain. All ranks get the same answer.
bool fits_card(const Call& call, int ranks);

/// The plan must have no remote steps, and no message to or from the bank. Its peers' plans must be
/// lowered too, with any `Offload`.
Chain lower(const Plan& plan, const Offload& offload, Bytes element_size);

}  // namespace weft::impl
