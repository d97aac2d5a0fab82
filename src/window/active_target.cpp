// Epochs in which the target takes part: fences, and post, start, complete and wait.
#include "comm/job.hpp"
#include "progress/context.hpp"
#include "window/fallback_operations.hpp"
#include "window/fault.hpp"

namespace weft::impl::window {

void Epochs::require_no_access_epoch() const {
  const Epoch now = epoch();
  if (now <= Epoch::after_fence) return;
  refuse(Fault::synchronization, "an access epoch is still open: {}",
         now == Epoch::fence     ? "operations have been started since the last fence"
         : now == Epoch::started ? "it has been started and not completed"
         : now == Epoch::locks   ? "a rank is locked"
                                 : "all ranks are locked");
}

void Epochs::require_no_exposure_epoch() const {
  if (is_exposed_) {
    refuse(Fault::synchronization, "an exposure epoch has been posted and not waited for");
  }
}

void Epochs::require_none() const {
  require_no_access_epoch();
  require_no_exposure_epoch();
}

void Epochs::open_late(Rank rank) {
  switch (epoch()) {
    case Epoch::all_locked:
      return lock_on_first_use(rank);
    case Epoch::after_fence:
    case Epoch::fence:
      return epoch_.store(Epoch::fence, std::memory_order_relaxed);
    case Epoch::none:
      refuse(Fault::synchronization,
             "no access epoch is open: it needs a fence, a start or a lock");
    default:
      refuse(Fault::synchronization, "the access epoch does not include rank {}", rank);
  }
}

// Operations start at once, so even a fence that ends no epoch has to hold them back.
void Epochs::fence(bool opens_epoch) {
  if (epoch() != Epoch::fence) require_no_access_epoch();
  require_no_exposure_epoch();
  const std::exception_ptr refusal = settle_all(window_, FlushScope::remote);
  window_.barrier();
  order_with_server(window_);
  epoch_.store(opens_epoch ? Epoch::after_fence : Epoch::none, std::memory_order_relaxed);
  if (refusal) std::rethrow_exception(refusal);
}

Epochs::Ranks Epochs::ranks_of(const Group& group) const {
  Ranks ranks;
  for (int index = 0; index < group.size(); ++index) {
    const std::optional<Rank> rank = window_.communicator().group().rank_of(group[Rank{index}]);
    if (!rank) fail(Errc::group, "rank {} of the group is not in the window", index);
    ranks.push_back(*rank);
  }
  return ranks;
}

void Epochs::post(const Group& origins, Checking checking) {
  require_no_exposure_epoch();
  const Ranks ranks = ranks_of(origins);
  is_exposed_ = true;
  completions_due_ += ranks.size();
  order_with_server(window_);
  if (checking == Checking::needless) return;
  for (const Rank rank : ranks) {
    if (const Target& origin = window_.target(rank); origin.control != nullptr) {
      ++window_.controls().posts(origin.local_rank, window_.own().local_rank);
      window_.controls().wake(origin.local_rank);
    } else {
      TargetQueue& queue = queue_to(window_, rank);
      const auto entered = window_.context().enter();
      queue.notify(Verb::posted);
    }
  }
}

void Epochs::start(const Group& targets, Checking checking) {
  require_no_access_epoch();
  accessed_ = ranks_of(targets);
  epoch_.store(Epoch::started, std::memory_order_relaxed);
  for (const Rank rank : accessed_) {
    if (checking == Checking::wanted) await_post(rank);
    window_.target(rank).is_open.store(true, std::memory_order_release);
  }
}

void Epochs::await_post(Rank rank) {
  Target& target = window_.target(rank);
  const std::atomic<std::uint64_t>& posts =
      target.control != nullptr
          ? window_.controls().posts(window_.own().local_rank, target.local_rank)
          : queue_to(window_, rank).posts;
  const std::uint64_t due = ++target.posts_used;
  window_.await([&] { return posts >= due; }, "to post its window", rank);
}

void Epochs::complete() {
  if (epoch() != Epoch::started) refuse(Fault::synchronization, "no access epoch has been started");
  for (const Rank rank : accessed_) {
    if (window_.target(rank).control == nullptr)
      notify_when_transferred(window_, rank, Verb::completed);
  }
  const std::exception_ptr refusal = settle_all(window_, FlushScope::remote);
  for (const Rank rank : accessed_) {
    Target& target = window_.target(rank);
    target.is_open.store(false, std::memory_order_relaxed);
    if (target.control == nullptr) continue;
    ++target.control->completions;
    window_.controls().wake(target.local_rank);
  }
  accessed_.clear();
  epoch_.store(Epoch::none, std::memory_order_relaxed);
  if (refusal) std::rethrow_exception(refusal);
}

// An origin cannot complete a later epoch before this rank has posted that epoch, so a count is
// enough.
bool Epochs::is_exposure_over() const {
  if (!is_exposed_) refuse(Fault::synchronization, "no exposure epoch has been posted");
  return window_.own().control->completions >= completions_due_;
}

void Epochs::wait() {
  window_.await([&] { return is_exposure_over(); }, "the origins to complete their epochs");
  is_exposed_ = false;
  order_with_server(window_);
}

bool Epochs::test() {
  if (!is_exposure_over()) poll();
  if (!is_exposure_over()) return false;
  wait();
  return true;
}

}  // namespace weft::impl::window
