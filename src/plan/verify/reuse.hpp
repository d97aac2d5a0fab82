#pragma once

#include <span>

#include "plan/verify/trace.hpp"

namespace weft::impl {

/// Proves that a fragment may take over its slots from any earlier fragment or call, or throws the
/// `Flaw`. `trace` has run.
///
/// A rank ends its fragments on a ring in order, each with all its steps, and one whose plan says
/// `writes_bank` starts only when all have ended the slots' last use. Slots change hands, so every
/// other write must follow news of this fragment from each rank that shares the bank.
void check_bank_reuse(Trace& trace, std::span<const Plan* const> plans);

}  // namespace weft::impl
