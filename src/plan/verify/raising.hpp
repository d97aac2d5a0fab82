// From a chain back to a plan, with no more order than its counters enforce.
#pragma once

#include <span>

#include "plan/ir/plan.hpp"
#include "plan/lower/chain.hpp"
#include "plan/verify/trace.hpp"
#include "plan/verify/verifier.hpp"

namespace weft::impl {

/// The plan's steps are the chain's operations, but for adds and relays. Throws a `Flaw` for a
/// chain that breaks a rule of chain.hpp, or that can end before one of its operations.
Plan raise(const Chain& chain, const Participant& owner);

/// Of raised plans: throws a `Flaw` if data can be sent before its receiver has queued its chain.
void check_receives_are_posted(std::span<const Plan* const> plans);

}  // namespace weft::impl
