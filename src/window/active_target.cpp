// Epochs in which the target takes part: fences, and post, start, complete and wait.
#include "comm/calls/collectives.hpp"
#include "comm/job.hpp"
#include "progress/context.hpp"
#include "window/fault.hpp"
#include "window/window.hpp"

namespace weft::impl::window {

void Window::require_no_access_epoch() const {
  const Epoch now = epoch();
  if (now <= Epoch::after_fence) return;
  refuse(Fault::synchronization, "an access epoch is still open: {}",
         now == Epoch::fence     ? "operations have been started since the last fence"
         : now == Epoch::started ? "it has been started and not completed"
         : now == Epoch::locks   ? "a rank is locked"
                                 : "all ranks are locked");
}

void Window::require_no_exposure_epoch() const {
  if (is_exposed_) {
    refuse(Fault::synchronization, "an exposure epoch has been posted and not waited for");
  }
}

void Window::require_no_epoch() const {
  require_no_access_epoch();
  require_no_exposure_epoch();
}

void Window::barrier() { run_collective(*communicator_, {.kind = Collective::barrier}); }

// Operations start at once, so even a fence that ends no epoch has to hold them back.
void Window::fence(bool opens_epoch) {
  if (epoch() != Epoch::fence) require_no_access_epoch();
  require_no_exposure_epoch();
  const std::exception_ptr refusal = settle_all(FlushScope::remote);
  barrier();
  order_with_server();
  epoch_.store(opens_epoch ? Epoch::after_fence : Epoch::none, std::memory_order_relaxed);
  if (refusal) std::rethrow_exception(refusal);
}

Window::Ranks Window::ranks_of(const Group& group) const {
  Ranks ranks;
  for (int index = 0; index < group.size(); ++index) {
    const std::optional<Rank> rank = communicator_->group().rank_of(group[Rank{index}]);
    if (!rank) fail(Errc::group, "rank {} of the group is not in the window", index);
    ranks.push_back(*rank);
  }
  return ranks;
}

void Window::post(const Group& origins, Checking checking) {
  require_no_exposure_epoch();
  const Ranks ranks = ranks_of(origins);
  is_exposed_ = true;
  completions_due_ += ranks.size();
  order_with_server();
  if (checking == Checking::needless) return;
  for (const Rank rank : ranks) {
    if (const Target& origin = targets_[rank]; origin.control != nullptr) {
      ++segment_->posts(origin.local_rank, own().local_rank);
      segment_->wake(origin.local_rank);
    } else {
      TargetQueue& queue = queue_to(rank);
      const auto entered = context().enter();
      queue.notify(Verb::posted);
    }
  }
}

void Window::start(const Group& targets, Checking checking) {
  require_no_access_epoch();
  accessed_ = ranks_of(targets);
  epoch_.store(Epoch::started, std::memory_order_relaxed);
  for (const Rank rank : accessed_) {
    if (checking == Checking::wanted) await_post(rank);
    targets_[rank].is_open.store(true, std::memory_order_release);
  }
}

void Window::await_post(Rank rank) {
  Target& target = targets_[rank];
  const std::atomic<std::uint64_t>& posts =
      target.control != nullptr ? segment_->posts(own().local_rank, target.local_rank)
                                : queue_to(rank).posts;
  const std::uint64_t due = ++target.posts_used;
  await([&] { return posts >= due; }, "to post its window", rank);
}

void Window::complete() {
  if (epoch() != Epoch::started) refuse(Fault::synchronization, "no access epoch has been started");
  for (const Rank rank : accessed_) {
    if (targets_[rank].control == nullptr) notify_when_transferred(queue_to(rank), Verb::completed);
  }
  const std::exception_ptr refusal = settle_all(FlushScope::remote);
  for (const Rank rank : accessed_) {
    Target& target = targets_[rank];
    target.is_open.store(false, std::memory_order_relaxed);
    if (target.control == nullptr) continue;
    ++target.control->completions;
    segment_->wake(target.local_rank);
  }
  accessed_.clear();
  epoch_.store(Epoch::none, std::memory_order_relaxed);
  if (refusal) std::rethrow_exception(refusal);
}

// An origin cannot complete a later epoch before this rank has posted that epoch, so a count is
// enough.
bool Window::is_exposure_over() const {
  if (!is_exposed_) refuse(Fault::synchronization, "no exposure epoch has been posted");
  return own().control->completions >= completions_due_;
}

void Window::wait() {
  await([&] { return is_exposure_over(); }, "the origins to complete their epochs");
  is_exposed_ = false;
  order_with_server();
}

bool Window::test() {
  if (!is_exposure_over()) poll();
  if (!is_exposure_over()) return false;
  wait();
  return true;
}

}  // namespace weft::impl::window
