// A set of matching queues, links, pools and running tasks, with one owner at a time.
#pragma once

#include <memory>
#include <mutex>

#include "base/backoff.hpp"
#include "base/pool.hpp"
#include "base/queue.hpp"
#include "engine/collective_task.hpp"
#include "engine/context_lock.hpp"
#include "message/messenger.hpp"

namespace weft::impl {

class DescriptorWatch;

class Context final : Sleeper {
 public:
  Context(std::unique_ptr<Transport> transport, const Messenger::Options& options,
          Doorbell& doorbell)
      : messenger_{std::move(transport), options}, doorbell_{doorbell} {}

  ContextLock& lock() { return lock_; }
  [[nodiscard]] std::lock_guard<ContextLock> enter() { return std::lock_guard{lock_}; }
  Patience& patience() { return patience_; }
  /// For a transport whose work does not ring the doorbell. The watch must have its descriptor.
  void sleep_on(DescriptorWatch& watch) {
    watch_ = &watch;
    patience_.sleeper = this;
  }

  // These need the context entered.
  Messenger& messenger() { return messenger_; }
  Pool<CollectiveTask>& collective_tasks() { return collective_tasks_; }
  /// Starts an active request's task, and takes it as far as it goes now.
  void launch(Request& request);

  // These need it not to be.
  /// Moves the work along, unless another thread is doing so. Says whether to look again at once.
  bool poll() {
    if (!lock_.try_lock()) return yield_to_owner();
    const std::lock_guard entered{lock_, std::adopt_lock};
    const bool delivered = messenger_.poll();
    const bool moved = (!tasks_.empty() && advance_tasks()) || delivered;
    if (moved) wake_other_threads();
    return moved;
  }

  /// `done` is not asked again once it has said yes.
  template <class Done>
  void wait_until(const Done& done) {
    for (Backoff backoff{doorbell_, patience_}; !done();) {
      if (poll()) {
        backoff.reset();
      } else {
        backoff.idle();
      }
    }
  }

  /// After a change that another thread of this process may be asleep waiting for.
  void wake_other_threads() {
    if (lock_.is_enabled()) doorbell_.ring();
  }

 private:
  void sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) override;
  bool yield_to_owner();
  bool advance_tasks();
  Advance advance(Request& request);

  ContextLock lock_;
  Pool<CollectiveTask> collective_tasks_;
  Messenger messenger_;
  /// A task is out of this queue while it runs, because it may let go of the context.
  Queue<Request*> tasks_;
  Doorbell& doorbell_;
  Patience patience_;
  DescriptorWatch* watch_ = nullptr;
};

}  // namespace weft::impl
