// What a job's envelopes have room for, which is less where the provider matches.
#pragma once

#include <climits>
#include <cstdint>

#include "transport/envelope.hpp"

namespace weft::impl {

struct EnvelopeLimits {
  int greatest_tag = INT_MAX;
  /// Ids are below this.
  std::uint32_t communicators = max_communicators;
};

/// The same on all ranks. Start-up sets it, before the first communicator is made.
inline constinit EnvelopeLimits envelope_limits;

}  // namespace weft::impl
