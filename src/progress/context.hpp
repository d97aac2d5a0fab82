// A set of endpoints, protocols and running tasks, with one owner at a time.
#pragma once

#include <exception>
#include <memory>
#include <mutex>

#include "base/backoff.hpp"
#include "base/context_lock.hpp"
#include "base/queue.hpp"
#include "endpoint/message_layer.hpp"
#include "p2p/point_to_point.hpp"
#include "progress/progress_state.hpp"
#include "progress/task_queue.hpp"
#include "trace/call_history.hpp"
#include "transport/card.hpp"

namespace weft::impl {

class Agreements;
class Contexts;
namespace rma {
class Access;
}

/// What one poll found. A later value outweighs an earlier one.
enum class Polled : std::uint8_t {
  nothing,
  busy,  ///< another thread is at work here, and may leave some behind
  moved,
};

class Context {
 public:
  Context(Contexts& all, std::unique_ptr<Transport> transport, const Site& site,
          const PointToPoint::Options& options, std::unique_ptr<Card> card);
  ~Context();

  Contexts& all() { return all_; }
  /// Among the rank's contexts, from 0.
  [[nodiscard]] std::size_t index() const { return index_; }
  /// Null unless the job runs collectives on its network cards.
  [[nodiscard]] Card* card() const { return card_.get(); }
  ContextLock& lock() { return lock_; }
  [[nodiscard]] std::lock_guard<ContextLock> enter() { return std::lock_guard{lock_}; }
  ProgressState& progress_state() { return progress_state_; }
  /// Whether a request under async progress has yet to end, an active message has yet to leave, or
  /// a `ProgressReference` lives.
  [[nodiscard]] bool has_background_work() const {
    return p2p_.async_requests() != 0 || messages_.is_sending() || has_progress_references();
  }

  [[nodiscard]] bool has_progress_references() const {
    return progress_references_.load(std::memory_order_relaxed) != 0;
  }
  /// How many polls have found work.
  [[nodiscard]] std::uint64_t moves() const { return moves_.get(); }

  // These need the context entered.
  template <class Part>
  Part& while_held(Part& part) const {
    WEFT_ASSERT(lock_.is_held_here());
    return part;
  }
  EndpointTable& endpoints() { return while_held(endpoints_); }
  PointToPoint& p2p() { return while_held(p2p_); }
  RequestPool& requests() { return p2p().requests(); }
  MessageLayer& messages() { return while_held(messages_); }
  TaskQueue& tasks() { return while_held(tasks_); }
  rma::Access& rma() { return *while_held(rma_); }
  Agreements& agreements() { return *while_held(agreements_); }
  /// No work moves any more, and every caller that polls gets this error. So a wait may be given
  /// up while its requests still point to its buffers.
  void halt(std::exception_ptr failure);
  /// For work that delivers packets. If it throws, one may have been half delivered.
  template <class Work>
  [[gnu::always_inline]] std::invoke_result_t<Work> or_halt(Work work) try {
    return work();
  } catch (...) {
    halt(std::current_exception());
    throw;
  }
  [[nodiscard]] bool has_halted() const {
    WEFT_ASSERT(lock_.is_held_here());
    return failure_ != nullptr;
  }
  /// Whether nothing is under way here that goes on without a packet from a peer.
  [[nodiscard]] bool is_quiet() const { return !tasks_.is_running() && endpoints_.is_quiet(); }
  /// How long a sleep on the doorbell and the transport's descriptors may last.
  std::chrono::nanoseconds prepare_to_sleep();

  // These need the context not to be entered.
  /// Moves the work along, unless another thread is doing so.
  Polled poll(Runner runner) {
    if (!lock_.try_lock()) return Polled::busy;
    const std::lock_guard entered{lock_, std::adopt_lock};
    if ((failure_ || count_failures() != failures_faced_) && face_trouble(runner)) [[unlikely]] {
      return Polled::nothing;
    }
    if (work(runner)) {
      moves_.add(1);
      wake_other_threads();
      return Polled::moved;
    }
    return tasks_.is_running() ? Polled::busy : Polled::nothing;
  }

  /// As `poll`, for a call that tests. Every few calls it polls the other contexts too.
  Polled test() {
    progress_state_.count_poll();
    const Polled found = poll(Runner::caller);
    if (!has_siblings_.load(std::memory_order_relaxed)) return found;
    const bool is_due = progress_state_.polls() % 8 == 0 || wait_policy_.oversubscribed;
    return is_due ? std::max(found, poll_siblings(Runner::caller)) : found;
  }

  /// Receives a short message from a peer in the node with no request, if it is there or comes
  /// within a microsecond or two, while this context has nothing else to do.
  [[gnu::always_inline]] bool try_receive(const FailureState& communicator, Process from,
                                          const Envelope& key, const View& data, Status& status) {
    constexpr int most_looks = 512;
    constexpr std::uint64_t moves_between_polls = 64;
    for (int looks = 0; looks < most_looks; ++looks) {
      const auto entered = enter();
      if (failure_ || moves() % moves_between_polls == 0) break;
      if (count_failures() != 0) [[unlikely]] {
        if (count_failures() != failures_faced_ || communicator.is_revoked()) break;
      }
      const PointToPoint::Look look = p2p_.try_receive(endpoints_[from], key, data, status);
      if (look == PointToPoint::Look::received) {
        moves_.add(1);
        if (lock_.is_enabled()) progress_state_.count_poll();
        return true;
      }
      if (look == PointToPoint::Look::needs_request || !wait_policy_.spins() ||
          !tasks_.is_empty() || endpoints_.has_own_work()) {
        break;
      }
    }
    return false;
  }

  /// `done` is not asked again once it has said yes.
  template <class Done>
  void wait_until(const Done& done, Describe describe = {}) {
    WEFT_ASSERT(!ContextLock::is_any_held_here());
    if (done()) return;
    const ActiveWaiter waiter{*this};
    work_until(Runner::caller, wait_policy_, done, describe);
  }

  /// The same, and it returns at the deadline too.
  void wait_until(std::chrono::steady_clock::time_point deadline, Condition done,
                  Describe describe);

  /// Polls this context, and now and then the others, until `done` holds after a poll.
  template <class Done>
  void work_until(Runner runner, const WaitPolicy& wait_policy, const Done& done,
                  Describe describe = {}) try {
    Backoff backoff{doorbell_, wait_policy, describe};
    unsigned looks = 0;
    do {
      Polled found = poll(runner);
      if (has_siblings_.load(std::memory_order_relaxed) &&
          (++looks % 16 == 0 || wait_policy.oversubscribed || backoff.may_sleep())) {
        found = std::max(found, poll_siblings(runner));
      }
      if (found == Polled::moved) {
        backoff.reset();
        if (runner == Runner::caller && lock_.is_enabled()) make_way_for_callbacks();
      } else if (found == Polled::nothing) {
        backoff.idle();
      } else {
        backoff.give_way();
      }
    } while (!done());
  } catch (const std::bad_alloc&) {
    give_up_wait();
  }

  /// After a change that another thread of this process may be asleep waiting for.
  void wake_other_threads() {
    if (lock_.is_enabled()) doorbell_.ring();
  }

 private:
  friend Contexts;
  friend class ProgressReference;

  /// Tells the engine for a scope that a caller is doing the work.
  class ActiveWaiter {
   public:
    explicit ActiveWaiter(Context& context)
        : context_{context.lock_.is_enabled() ? &context : nullptr} {
      if (context_ != nullptr) context.progress_state_.arrive();
    }
    ~ActiveWaiter() {
      if (context_ != nullptr) context_->end_wait();
    }
    ActiveWaiter(const ActiveWaiter&) = delete;
    ActiveWaiter& operator=(const ActiveWaiter&) = delete;

   private:
    Context* context_;
  };

  void end_wait() noexcept;
  /// Halts with the exception that is being handled, which no request has, and throws it on.
  [[noreturn, gnu::cold]] void give_up_wait();
  void make_way_for_callbacks();
  Polled poll_siblings(Runner runner);
  /// Acts on new losses and revocations, and throws any failure to a caller. For the engine, says
  /// whether the context has halted.
  bool face_trouble(Runner runner);
  void face_failures();
  [[gnu::always_inline]] bool work(Runner runner) {
    return or_halt([&]() __attribute__((always_inline)) {
      const bool delivered = endpoints_.poll();
      return (!tasks_.is_empty() && tasks_.advance_all(runner)) || delivered;
    });
  }

  ContextLock lock_;
  std::atomic<bool> has_siblings_ = false;
  std::size_t index_;
  std::unique_ptr<Card> card_;
  EndpointTable endpoints_;
  PointToPoint p2p_;
  MessageLayer messages_;
  std::unique_ptr<rma::Access> rma_;
  std::unique_ptr<Agreements> agreements_;
  TaskQueue tasks_{*this};
  std::size_t failures_faced_ = 0;
  std::exception_ptr failure_;
  Relaxed<std::uint64_t> moves_;
  Contexts& all_;
  Doorbell& doorbell_;
  const WaitPolicy& wait_policy_;
  ProgressState progress_state_;
  std::atomic<std::size_t> progress_references_ = 0;
};

}  // namespace weft::impl
