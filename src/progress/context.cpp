#include "progress/context.hpp"

#include <algorithm>

#include "consensus/agreements.hpp"
#include "progress/contexts.hpp"
#include "rma/access.hpp"

namespace weft::impl {
namespace {

// A card's counters have to be polled, and wake nobody.
constexpr std::chrono::nanoseconds nap_beside_card = std::chrono::microseconds{200};

}  // namespace

Context::Context(Contexts& all, std::unique_ptr<Transport> transport, const Site& site,
                 const PointToPoint::Options& options, std::unique_ptr<Card> card)
    : index_{all.each().size()},
      card_{std::move(card)},
      endpoints_{std::move(transport), site},
      p2p_{endpoints_, options},
      messages_{endpoints_},
      rma_{std::make_unique<rma::Access>(endpoints_)},
      agreements_{std::make_unique<Agreements>(endpoints_, messages_)},
      all_{all},
      doorbell_{all.doorbell()},
      wait_policy_{all.wait_policy()} {}

Context::~Context() = default;

void Context::halt(std::exception_ptr failure) {
  if (card_) card_->shut(failure);
  if (!has_halted()) failure_ = std::move(failure);
}

std::chrono::nanoseconds Context::prepare_to_sleep() {
  const std::chrono::nanoseconds limit = endpoints_.transport().prepare_to_sleep();
  return card_ && card_->is_busy() ? std::min(limit, nap_beside_card) : limit;
}

void Context::wait_until(std::chrono::steady_clock::time_point deadline, Condition done,
                         Describe describe) {
  WaitPolicy limited = wait_policy_;
  limited.deadline = deadline;
  const auto is_over = [&] { return done() || std::chrono::steady_clock::now() >= deadline; };
  const auto in_full = [&] {
    WaitDescription awaited = describe();
    awaited.has_limit = true;
    return awaited;
  };
  const ActiveWaiter waiter{*this};
  work_until(Runner::caller, limited, is_over,
             Described{in_full, [&] { return describe.holdup(); }});
}

void Context::end_wait() noexcept {
  if (progress_state_.depart()) return;
  if (has_background_work()) {
    const auto entered = enter();
    try {
      all_.engine().wake_for(*this, Wake::lazily);
    } catch (const std::exception&) {  // its thread cannot start
      halt(std::current_exception());
    }
  } else if (!lock_.is_permanent()) {
    // The engine left with the lock held, so once the lock is free no other thread uses the
    // context.
    lock_.lock();
    lock_.disable();
  }
}

void Context::give_up_wait() {
  const std::lock_guard entered{lock_};
  halt(std::current_exception());
  throw;
}

// The engine does not take a shared core by itself.
void Context::make_way_for_callbacks() {
  if (all_.callbacks().has_ready(CallbackPlace::engine)) all_.engine().make_way();
}

Polled Context::poll_siblings(Runner runner) try { return all_.poll(runner, this); } catch (...) {
  give_up_wait();
}

// A job ends with the loss of one of its own ranks, unless it keeps going. The loss of another
// job's process fails only what needs that process.
void Context::face_failures() {
  const std::size_t failures = count_failures();
  const std::vector<Loss> news = list_losses(endpoints_.losses());
  const auto own =
      std::ranges::find_if(news, [](const Loss& loss) { return processes().is_own(loss.process); });
  if (own != news.end() && !endpoints_.site().expects_losses) return halt(own->error());
  if (!news.empty()) endpoints_.accept_losses();
  if (processes().count_revocations() != 0) p2p_.review_requests();
  failures_faced_ = failures;
}

bool Context::face_trouble(Runner runner) {
  if (count_failures() != failures_faced_ && !has_halted()) {
    or_halt([this] { face_failures(); });
    moves_.add(1);
    wake_other_threads();
  }
  if (has_halted() && runner == Runner::caller) std::rethrow_exception(failure_);
  return has_halted();
}

}  // namespace weft::impl
