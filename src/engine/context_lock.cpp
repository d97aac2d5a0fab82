#include "engine/context_lock.hpp"

#include "base/backoff.hpp"

namespace weft::impl {

void ContextLock::queue_up() {
  // The owner leaves soon unless it has lost its core, so this yields but never sleeps.
  constexpr Patience endless{.before_sleep = std::chrono::nanoseconds::max(), .crowded = false};
  Doorbell unused;
  ++queued_;
  for (Backoff backoff{unused, endless}; !try_take();) backoff.idle();
  --queued_;
}

}  // namespace weft::impl
