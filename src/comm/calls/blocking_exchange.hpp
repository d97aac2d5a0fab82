// Runs a blocking call whose schedule `is_exchange` on its caller's stack. Short messages then take
// no request, as in a blocking send and receive. Its messages are those that a driver would send.
#pragma once

#include "coll/steps/message_steps.hpp"

namespace weft::impl {

class Communicator;

/// An error is thrown only when all messages have ended, so that no other rank is left waiting.
void run_exchange(Communicator& communicator, const SizedSchedule& schedule,
                  const Operands& operands, const CallAddress& address);

}  // namespace weft::impl
