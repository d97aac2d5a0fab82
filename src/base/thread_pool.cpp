#include "base/thread_pool.hpp"

#include "base/backoff.hpp"

namespace weft::impl {

void ThreadPool::enlist(Doorbell& bell) {
  const std::lock_guard lock{mutex_};
  bells_.push_back(&bell);
  ++workers_;
}

void ThreadPool::share(Work& work, std::size_t count) {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock || count < 2) {
    for (std::size_t index = 0; index < count; ++index) work.run_piece(index);
    return;
  }
  work_ = &work;
  unfinished_ = count;
  unclaimed_ = count;
  for (Doorbell* const bell : bells_) bell->ring_in_order();
  help();
  spin_until([&] { return unfinished_.load() == 0; });
}

// Holding a piece keeps `share` from returning, so the work is read only after the claim.
void ThreadPool::help() {
  for (std::size_t left = unclaimed_.load(); left > 0;) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    work_->run_piece(left - 1);
    --unfinished_;
    left = unclaimed_.load();
  }
}

}  // namespace weft::impl
