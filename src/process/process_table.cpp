#include "process/process_table.hpp"

#include <algorithm>
#include <climits>

#include "base/error.hpp"
#include "process/launcher.hpp"

namespace weft::impl {

namespace {

/// Says whether the value is new.
template <class Value>
bool insert_in_order(std::vector<Value>& values, Value value) {
  const auto place = std::ranges::lower_bound(values, value);
  if (place != values.end() && *place == value) return false;
  values.insert(place, value);
  return true;
}

}  // namespace

JobInfo JobInfo::of(Launcher& launcher, JobKey key) {
  return {
      key, launcher.size(),
      [&launcher, key](Rank rank) {
        return NodeName{key, launcher.nodes().host_of(Process{int{rank}})};
      },
      [&](Rank rank, std::string_view name) { return launcher.lookup(Process{int{rank}}, name); }};
}

std::exception_ptr Loss::error() const { return std::make_exception_ptr(Error{Errc::lost, cause}); }

Group ProcessTable::add(JobInfo job) {
  const std::lock_guard lock{mutex_};
  const int size = job.size;
  if (const Entry* const known = find_job(job.key)) {
    if (known->job.size == size) return Group::range(Process{known->first}, size);
    fail(Errc::argument, "a job of {} ranks is now said to have {}", known->job.size, size);
  }
  const bool is_own = own_ == nullptr || own_.load()->job.key == 0;
  const int first = is_own ? 0 : size_.load();
  if (size <= 0 || size > INT_MAX - first) {
    fail(Errc::argument, "a job of {} ranks cannot be added to {} processes", size, first);
  }
  const Entry& entry = append(std::move(job), first);
  if (is_own) {
    own_ = &entry;
    own_size_ = size;
  }
  return Group::range(Process{first}, size);
}

const ProcessTable::Entry& ProcessTable::append(JobInfo job, int first) {
  std::unique_ptr<Entry> entry{new Entry{std::move(job), first}};
  entry->earlier = std::move(entries_);
  entries_ = std::move(entry);
  size_ = first + entries_->job.size;  // first, so that an index from `find` is always below it
  newest_ = entries_.get();
  return *entries_;
}

bool ProcessTable::has_guests(const Group& group) const {
  if (size_ == own_size_) return false;
  return !std::ranges::all_of(group.members(), [&](Process member) { return is_own(member); });
}

const ProcessTable::Entry& ProcessTable::entry_of(Process process) const {
  WEFT_ASSERT(process >= 0 && process < size_);
  const Entry* entry = is_own(process) ? own_ : newest_;
  while (process < entry->first) entry = entry->earlier.get();
  return *entry;
}

const ProcessTable::Entry* ProcessTable::find_job(JobKey key) const {
  if (const Entry* const own = own_; own == nullptr || own->job.key == key) return own;
  for (const Entry* entry = newest_; entry->first != 0; entry = entry->earlier.get()) {
    if (entry->job.key == key) return entry;
  }
  return nullptr;
}

ProcessName ProcessTable::name_of(Process process) const {
  const Entry& entry = entry_of(process);
  return {entry.job.key, process - entry.first};
}

std::optional<Process> ProcessTable::find(ProcessName name) const {
  const Entry* const entry = find_job(name.job);
  if (entry == nullptr || name.rank < 0 || name.rank >= entry->job.size) return std::nullopt;
  return Process{entry->first + static_cast<int>(name.rank)};
}

std::string ProcessTable::describe(Process process) const {
  const int first = entry_of(process).first;
  return fmt::format("rank {}{}", process - first, first == 0 ? "" : " of another job");
}

NodeName ProcessTable::node_of(Process process) const {
  const Entry& entry = entry_of(process);
  return entry.job.node_of(Rank{process - entry.first});
}

std::string ProcessTable::lookup(Process owner, std::string_view name) const {
  const Entry& entry = entry_of(owner);
  return entry.job.lookup(Rank{owner - entry.first}, name);
}

void ProcessTable::record_loss(const Loss& loss) {
  const std::lock_guard lock{mutex_};
  if (std::ranges::count(losses_, loss.process, &Loss::process) == 0) losses_.push_back(loss);
  loss_count_ = losses_.size();
  failure_count_ = losses_.size() + revocations_.size();
}

bool ProcessTable::record_revocation(CommunicatorKey key) {
  const std::lock_guard lock{mutex_};
  const bool is_news = insert_in_order(revocations_, key);
  revocation_count_ = revocations_.size();
  failure_count_ = losses_.size() + revocations_.size();
  return is_news;
}

bool ProcessTable::is_revoked(CommunicatorKey key) const {
  const std::lock_guard lock{mutex_};
  return std::ranges::binary_search(revocations_, key);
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
  if (insert_in_order(departures_, int{process}) && is_own(process)) ++departure_count_;
}

void ProcessTable::record_end_of_job(JobKey key) {
  const Entry* const entry = find_job(key);
  if (entry != nullptr && entry != own_) entry->has_ended = true;
}

bool ProcessTable::has_departed(Process process) const {
  if (process >= own_size_ && process < size_ && entry_of(process).has_ended) return true;
  const std::lock_guard lock{mutex_};
  return std::ranges::binary_search(departures_, int{process});
}

std::vector<int> ProcessTable::list_departures() const {
  const std::lock_guard lock{mutex_};
  return {departures_.begin(), departures_.begin() + static_cast<std::ptrdiff_t>(departure_count_)};
}

bool ProcessTable::is_gone(Process process) const {
  return has_departed(process) || loss_among(Group::range(process, 1), 0, count_losses());
}

}  // namespace weft::impl
