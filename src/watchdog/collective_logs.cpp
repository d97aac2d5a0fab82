#include "watchdog/collective_logs.hpp"

namespace weft::impl::watchdog {
namespace {

// A rank can be 32 calls ahead of another in a bank. Past so many logs, memory matters more.
constexpr std::size_t long_logs = 1024;
constexpr std::size_t long_capacity = 64;
constexpr std::size_t short_capacity = 4;
constexpr std::size_t most_retired = 64;

}  // namespace

CollectiveLog& CollectiveLogs::open(LogKey key, const CallSite& maker, int size, bool is_first) {
  const std::lock_guard lock{mutex_};
  const std::size_t capacity = kept_.size() < long_logs ? long_capacity : short_capacity;
  Kept made{std::make_unique<CollectiveLog>(key, maker, capacity),
            static_cast<std::uint64_t>(is_first ? 1 - size : 1)};
  return *kept_.emplace(key, std::move(made)).first->second.log;
}

void CollectiveLogs::retire(CollectiveLog& log) {
  log.close({"(freed the communicator)"});
  const std::lock_guard lock{mutex_};
  kept_.at(log.key()).is_retired = true;
  retired_.push_back(log.key());
  if (retired_.size() <= most_retired) return;
  forgotten_shares_ += share_of(kept_.at(retired_.front()));
  kept_.erase(retired_.front());
  retired_.pop_front();
}

std::uint64_t CollectiveLogs::share_of(const Kept& kept) {
  const CollectiveLogCopy summary = kept.log->summary();
  return summary.count != 0 ? kept.weight * scramble(summary.hash + summary.key) : 0;
}

std::uint64_t CollectiveLogs::close_all(const CollectiveLog& spared, const CallSite& call) {
  const std::lock_guard lock{mutex_};
  std::uint64_t shares = forgotten_shares_;
  for (const auto& [key, kept] : kept_) {
    if (kept.log.get() != &spared) kept.log->close(call);
    shares += share_of(kept);
  }
  return shares;
}

std::vector<CollectiveLogCopy> CollectiveLogs::answer(const Question& question) const {
  const std::lock_guard lock{mutex_};
  std::vector<CollectiveLogCopy> copies;
  if (question.is_audit) {
    for (const auto& [key, kept] : kept_) copies.push_back(kept.log->summary());
  }
  for (const LogKey key : question.logs) {
    if (const auto found = kept_.find(key); found != kept_.end()) {
      copies.push_back(found->second.log->copy());
    }
  }
  return copies;
}

std::vector<LogKey> CollectiveLogs::look_for_idle(int looks) {
  const std::lock_guard lock{mutex_};
  std::vector<LogKey> idle;
  for (auto& [key, kept] : kept_) {
    const std::uint64_t ended = kept.log->tasks.ended.get();
    const bool is_idle = std::exchange(kept.ended_at_last_look, ended) == ended &&
                         kept.log->tasks.begun.get() > ended && !kept.is_retired;
    kept.idle_looks = is_idle ? std::min(kept.idle_looks + 1, looks) : 0;
    if (kept.idle_looks == looks) idle.push_back(key);
  }
  return idle;
}

}  // namespace weft::impl::watchdog
