#include "process/process_table.hpp"

#include <algorithm>
#include <climits>

#include "base/error.hpp"
#include "process/launcher.hpp"

namespace weft::impl {

JobInfo JobInfo::of(Launcher& launcher, JobKey key) {
  return {
      key, launcher.size(), [&](Rank rank) { return launcher.nodes().host_of(Process{int{rank}}); },
      [&](Rank rank, std::string_view name) { return launcher.lookup(Process{int{rank}}, name); }};
}

std::exception_ptr Loss::error() const { return std::make_exception_ptr(Error{Errc::lost, cause}); }

Group ProcessTable::add(JobInfo job) {
  const std::lock_guard lock{mutex_};
  const int size = job.size;
  for (const Entry* entry = newest_; entry != nullptr; entry = entry->earlier.get()) {
    if (entry->job.key != job.key) continue;
    if (entry->job.size == size) return Group::range(Process{entry->first}, size);
    fail(Errc::argument, "a job of {} ranks is now said to have {}", entry->job.size, size);
  }
  if (size <= 0 || size > INT_MAX - size_) {
    fail(Errc::argument, "a job of {} ranks cannot be added to {} processes", size, size_.load());
  }
  auto entry = std::make_unique<Entry>(Entry{std::move(job), size_});
  entry->earlier = std::move(entries_);
  entries_ = std::move(entry);
  size_ += size;  // first, so that an index from `find` is always below it
  newest_ = entries_.get();
  return Group::range(Process{entries_->first}, size);
}

const ProcessTable::Entry& ProcessTable::entry_of(Process process) const {
  WEFT_ASSERT(process >= 0 && process < size_);
  const Entry* entry = newest_;
  while (process < entry->first) entry = entry->earlier.get();
  return *entry;
}

ProcessName ProcessTable::name_of(Process process) const {
  const Entry& entry = entry_of(process);
  return {entry.job.key, process - entry.first};
}

std::optional<Process> ProcessTable::find(ProcessName name) const {
  const Entry* entry = newest_;
  while (entry != nullptr && entry->job.key != name.job) entry = entry->earlier.get();
  if (entry == nullptr || name.rank < 0 || name.rank >= entry->job.size) return std::nullopt;
  return Process{entry->first + static_cast<int>(name.rank)};
}

std::string ProcessTable::describe(Process process) const {
  const int first = entry_of(process).first;
  return fmt::format("rank {}{}", process - first, first == 0 ? "" : " of another job");
}

std::pair<JobKey, int> ProcessTable::node_of(Process process) const {
  const Entry& entry = entry_of(process);
  return {entry.job.key, entry.job.node_of(Rank{process - entry.first})};
}

std::string ProcessTable::lookup(Process owner, std::string_view name) const {
  const Entry& entry = entry_of(owner);
  return entry.job.lookup(Rank{owner - entry.first}, name);
}

void ProcessTable::record_loss(const Loss& loss) {
  const std::lock_guard lock{mutex_};
  if (std::ranges::count(losses_, loss.process, &Loss::process) == 0) losses_.push_back(loss);
  loss_count_ = losses_.size();
}

std::vector<Loss> ProcessTable::list_losses(std::size_t first) const {
  const std::lock_guard lock{mutex_};
  return {losses_.begin() + static_cast<std::ptrdiff_t>(first), losses_.end()};
}

std::exception_ptr ProcessTable::loss_among(const Group& group, std::size_t first,
                                            std::size_t end) const {
  const std::lock_guard lock{mutex_};
  for (const Loss& loss : std::span{losses_}.subspan(first, end - first)) {
    if (group.contains(loss.process)) return loss.error();
  }
  return nullptr;
}

void ProcessTable::record_departure(Process process) {
  const std::lock_guard lock{mutex_};
  const auto place = std::ranges::lower_bound(departures_, int{process});
  if (place == departures_.end() || *place != process) departures_.insert(place, process);
  departure_count_ = departures_.size();
}

bool ProcessTable::has_departed(Process process) const {
  const std::lock_guard lock{mutex_};
  return std::ranges::binary_search(departures_, int{process});
}

std::vector<int> ProcessTable::list_departures() const {
  const std::lock_guard lock{mutex_};
  return departures_;
}

bool ProcessTable::is_gone(Process process) const {
  return has_departed(process) || loss_among(Group::range(process, 1), 0, count_losses());
}

}  // namespace weft::impl
