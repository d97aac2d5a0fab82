#include "base/context_lock.hpp"

#include "base/backoff.hpp"

namespace weft::impl {

void ContextLock::queue_up() {
  ++queued_;
  spin_until([this] { return try_take(); });
  --queued_;
}

}  // namespace weft::impl
