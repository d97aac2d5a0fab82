// A set of matching queues, links, pools and running tasks, with one owner at a time.
#pragma once

#include <exception>
#include <memory>
#include <mutex>

#include "base/backoff.hpp"
#include "base/context_lock.hpp"
#include "base/journal.hpp"
#include "base/pool.hpp"
#include "base/queue.hpp"
#include "engine/attendance.hpp"
#include "engine/collective_task.hpp"
#include "engine/supplies.hpp"
#include "message/messenger.hpp"

namespace weft::impl {

class Contexts;

/// What one look for work found. A later value outweighs an earlier one.
enum class Polled : std::uint8_t {
  nothing,
  busy,  ///< another thread is at work here, and may leave some behind
  moved,
};

class Context {
 public:
  Context(Contexts& all, std::unique_ptr<Transport> transport, const Messenger::Options& options,
          const Amounts& budget, std::unique_ptr<Card> card);

  Contexts& all() { return all_; }
  /// Null unless the job runs collectives on its network cards.
  [[nodiscard]] Card* card() const { return card_.get(); }
  ContextLock& lock() { return lock_; }
  [[nodiscard]] std::lock_guard<ContextLock> enter() { return std::lock_guard{lock_}; }
  Attendance& attendance() { return attendance_; }
  /// Whether a request that was handed over has yet to end, or a `Service` lives.
  [[nodiscard]] bool has_background_work() const {
    return messenger_.watched() != 0 || has_services();
  }

  [[nodiscard]] bool has_services() const { return services_.load(std::memory_order_relaxed) != 0; }
  /// How many polls have found work.
  [[nodiscard]] std::uint64_t moves() const { return moves_.get(); }

  // These need the context entered.
  Messenger& messenger() { return while_held(messenger_); }
  Supplies& supplies() { return while_held(supplies_); }
  CardBank& card_bank() { return *while_held(card_bank_); }
  Pool<CollectiveTask>& collective_tasks() { return while_held(collective_tasks_); }
  /// Starts an active request's task, and takes it as far as it goes now.
  void launch(Request& request);
  /// As `launch`, or `Messenger::receive`, but whoever polls next does all the work.
  void launch_later(Request& request);
  /// Has the engine see to the end of this request, if it is still active.
  void hand_over(Request& request, Urgency urgency);
  /// Keeps an error that belongs to no request, for the next caller that polls.
  void keep_failure(std::exception_ptr failure) {
    if (!has_halted_) while_held(failure_) = std::move(failure);
  }
  /// No work moves any more, and every caller that polls gets this error. So a wait may be given
  /// up while its requests still point to its buffers.
  void halt(std::exception_ptr failure);
  /// Whether nothing is under way here that goes on without a packet from a peer.
  [[nodiscard]] bool is_quiet() const { return running_tasks_ == 0 && messenger_.is_quiet(); }
  /// How long a sleep on the doorbell and the transport's descriptors may last.
  std::chrono::nanoseconds prepare_to_sleep();

  // These need it not to be.
  /// Moves the work along, unless another thread is doing so.
  Polled poll(Runner runner) {
    if (!lock_.try_lock()) return Polled::busy;
    const std::lock_guard entered{lock_, std::adopt_lock};
    if ((failure_ || count_losses() != messenger_.losses()) && face_trouble(runner)) [[unlikely]] {
      return Polled::nothing;
    }
    if (work(runner)) {
      moves_.add(1);
      wake_other_threads();
      return Polled::moved;
    }
    return running_tasks_ == 0 ? Polled::nothing : Polled::busy;
  }

  /// `done` is not asked again once it has said yes.
  template <class Done>
  void wait_until(const Done& done, Describe describe = {}) {
    WEFT_ASSERT(!ContextLock::is_any_held_here());
    if (done()) return;
    const Visit visit{*this};
    work_until(Runner::caller, patience_, done, describe);
  }

  /// Works, here and now and then in the other contexts, and then asks `done`, until it holds.
  template <class Done>
  void work_until(Runner runner, const Patience& patience, const Done& done,
                  Describe describe = {}) {
    Backoff backoff{doorbell_, patience, describe};
    unsigned looks = 0;
    do {
      Polled found = poll(runner);
      if (has_siblings_ && (++looks % 16 == 0 || patience.crowded || backoff.may_sleep())) {
        found = std::max(found, poll_siblings(runner));
      }
      if (found == Polled::moved) {
        backoff.reset();
      } else if (found == Polled::nothing) {
        backoff.idle();
      } else {
        backoff.give_way();
      }
    } while (!done());
  }

  /// After a change that another thread of this process may be asleep waiting for.
  void wake_other_threads() {
    if (lock_.is_enabled()) doorbell_.ring();
  }

 private:
  friend Contexts;
  friend class Service;

  /// Tells the engine for a scope that a caller is doing the work.
  class Visit {
   public:
    explicit Visit(Context& context) : context_{context.lock_.is_enabled() ? &context : nullptr} {
      if (context_ != nullptr) context.attendance_.arrive();
    }
    ~Visit() {
      if (context_ != nullptr) context_->end_visit();
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;

   private:
    Context* context_;
  };

  template <class Member>
  Member& while_held(Member& member) const {
    WEFT_ASSERT(lock_.is_held_here());
    return member;
  }

  void end_visit() noexcept;
  Polled poll_siblings(Runner runner);
  /// Throws any failure to a caller. For the engine, says whether the context has halted.
  bool face_trouble(Runner runner);
  [[gnu::always_inline]] bool work(Runner runner) {
    try {
      const bool delivered = messenger_.poll();
      return (!tasks_.empty() && advance_tasks(runner)) || delivered;
    } catch (...) {
      halt(std::current_exception());  // a packet may have been half delivered
      throw;
    }
  }
  bool advance_tasks(Runner runner);
  Advance advance(Request& request);
  void pass_turn(Scope& scope);
  Request& complete_early(Request& request);

  ContextLock lock_;
  bool has_siblings_ = false;
  std::unique_ptr<Card> card_;
  std::unique_ptr<CardBank> card_bank_;
  Pool<CollectiveTask> collective_tasks_;
  Messenger messenger_;
  /// A task is out of this queue while it runs, because it may let go of the context.
  Queue<Request*> tasks_;
  int running_tasks_ = 0;
  std::exception_ptr failure_;
  bool has_halted_ = false;
  bool outlives_losses_;
  Posting<std::uint64_t> moves_;
  Contexts& all_;
  Doorbell& doorbell_;
  const Patience& patience_;
  Attendance attendance_;
  std::atomic<std::size_t> services_ = 0;
  Supplies supplies_;
};

}  // namespace weft::impl
