// What a thread that has waited for a while is waiting for. No context may be held.
#pragma once

#include "base/long_wait.hpp"
#include "core/communicator.hpp"
#include "engine/holdup.hpp"

namespace weft::impl {

struct Request;

[[gnu::cold]] Awaited awaiting(const Request& request);
[[gnu::cold]] Awaited awaiting_message(const Communicator& communicator, const Envelope& key);
[[gnu::cold]] Awaited awaiting_collective(const Communicator& communicator, const Holdup& holdup);

}  // namespace weft::impl
