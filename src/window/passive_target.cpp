// Epochs in which the target takes no part: locks and flushes.
#include "window/am_fallback.hpp"
#include "window/fallback_operations.hpp"
#include "window/fault.hpp"

namespace weft::impl::window {
namespace {

/// Makes this thread's stores to mapped memory visible before its later loads.
void order_memory() {
#ifdef __SANITIZE_THREAD__  // it does not take fences
  static std::atomic<int> stand_in;
  ++stand_in;
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

}  // namespace

void Epochs::lock(Rank rank, LockKind kind, Checking checking) {
  if (rank == no_rank) return;
  const Target& target = window_.target(rank);
  {
    const auto entered = window_.context().enter();
    if (epoch() != Epoch::locks) require_no_access_epoch();
    if (target.is_claimed) refuse(Fault::synchronization, "rank {} is locked already", rank);
    epoch_.store(Epoch::locks, std::memory_order_relaxed);
    ++locks_;
    claim(rank, checking == Checking::wanted ? std::optional{kind} : std::nullopt);
  }
  await_lock(rank);
}

/// Needs the context entered. `await_lock` must follow.
void Epochs::claim(Rank rank, std::optional<LockKind> kind) {
  Target& target = window_.target(rank);
  target.is_claimed = true;
  target.lock = kind;
  if (!kind || target.control != nullptr) return;
  TargetQueue& queue = window_.fallback()->queue_to(rank);
  queue.is_granted = false;
  queue.notify(Verb::lock, *kind);
}

void Epochs::await_lock(Rank rank) {
  Target& target = window_.target(rank);
  if (const std::optional<LockKind> kind = target.lock; kind && target.control == nullptr) {
    const TargetQueue& queue = queue_to(window_, rank);
    window_.await([&] { return queue.is_granted.load(); }, "a lock that another rank holds");
  } else if (kind && !target.control->epochs.try_take(*kind)) {
    EpochLock& lock = target.control->epochs;
    const EpochLock::Ticket ticket = lock.join_queue(*kind);
    window_.await([&, wanted = *kind] { return lock.try_take_in_turn(wanted, ticket); },
                  "a lock that another rank holds");
    if (*kind == LockKind::shared) window_.controls().wake_waiters_of(lock);
  }
  if (&target == &window_.own()) order_with_server(window_);
  target.is_open.store(true, std::memory_order_release);
}

void Epochs::unlock(Rank rank) {
  if (rank == no_rank) return;
  const Target& target = window_.target(rank);
  if (epoch() != Epoch::locks || !target.is_open.load(std::memory_order_acquire)) {
    refuse(Fault::synchronization, "rank {} has not been locked by itself", rank);
  }
  release_afar(rank);
  TargetQueue* const queue = target.queue.load(std::memory_order_acquire);
  const std::exception_ptr refusal =
      queue != nullptr ? settle(window_, *queue, FlushScope::remote) : nullptr;
  if (!target.lock) order_memory();
  {
    const auto entered = window_.context().enter();
    release(rank);
    if (--locks_ == 0) epoch_.store(Epoch::none, std::memory_order_relaxed);
  }
  window_.keep_moving();
  if (refusal) std::rethrow_exception(refusal);
}

/// A target on another node releases its lock itself, behind this rank's last commands.
void Epochs::release_afar(Rank rank) {
  const Target& target = window_.target(rank);
  if (target.lock && target.control == nullptr) {
    notify_when_transferred(window_, rank, Verb::unlock);
  }
}

/// Needs the context entered, and the target's operations complete.
void Epochs::release(Rank rank) {
  Target& target = window_.target(rank);
  target.is_open.store(false, std::memory_order_relaxed);
  target.is_claimed = false;
  if (!target.lock || target.control == nullptr) return;
  target.control->epochs.release(*target.lock);
  window_.controls().wake_waiters_of(target.control->epochs);
}

// The program may load and store in this node without a call, so those ranks are locked now.
void Epochs::lock_all(Checking checking) {
  {
    const auto entered = window_.context().enter();
    require_no_access_epoch();
    epoch_.store(checking == Checking::wanted ? Epoch::all_locked : Epoch::all_unchecked,
                 std::memory_order_relaxed);
  }
  if (checking == Checking::needless) return;
  for (const Rank rank : window_.neighbours()) lock_on_first_use(rank);
}

void Epochs::lock_on_first_use(Rank rank) {
  {
    const auto entered = window_.context().enter();
    if (!window_.target(rank).is_claimed) {
      accessed_.push_back(rank);
      claim(rank, LockKind::passing);
    }
  }
  await_lock(rank);
}

void Epochs::unlock_all() {
  if (epoch() != Epoch::all_locked && epoch() != Epoch::all_unchecked) {
    refuse(Fault::synchronization, "the ranks have not been locked all together");
  }
  for (const Rank rank : accessed_) release_afar(rank);
  const std::exception_ptr refusal = settle_all(window_, FlushScope::remote);
  order_memory();
  {
    const auto entered = window_.context().enter();
    for (const Rank rank : accessed_) release(rank);
    accessed_.clear();
    epoch_.store(Epoch::none, std::memory_order_relaxed);
  }
  window_.keep_moving();
  if (refusal) std::rethrow_exception(refusal);
}

void Epochs::require_passive_epoch() const {
  if (epoch() < Epoch::locks || epoch() == Epoch::fence) [[unlikely]] {
    refuse(Fault::synchronization, "no rank is locked");
  }
}

void Epochs::flush(Rank rank, FlushScope scope) {
  if (rank == no_rank) return;
  const Target& target = window_.target(rank);
  require_passive_epoch();
  if (epoch() == Epoch::locks && !target.is_open.load(std::memory_order_relaxed)) [[unlikely]] {
    refuse(Fault::synchronization, "rank {} is not locked", rank);
  }
  if (TargetQueue* const queue = target.queue.load(std::memory_order_acquire)) {
    if (const auto refusal = settle(window_, *queue, scope)) std::rethrow_exception(refusal);
  }
  if (scope == FlushScope::remote) order_memory();
  window_.keep_moving();
}

void Epochs::flush_all(FlushScope scope) {
  require_passive_epoch();
  if (const auto refusal = settle_all(window_, scope)) std::rethrow_exception(refusal);
  if (scope == FlushScope::remote) order_memory();
  window_.keep_moving();
}

void Epochs::sync() {
  window_.keep_moving();
  order_with_server(window_);
  order_memory();
}

}  // namespace weft::impl::window
