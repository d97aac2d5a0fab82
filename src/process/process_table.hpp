// The processes that this one knows: their names, where they run, and which have gone.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "process/group.hpp"

namespace weft::impl {

class Launcher;

/// Processes that were started together. Any thread may call the functions.
struct JobInfo {
  /// The launcher must outlive the table's last use.
  static JobInfo of(Launcher& launcher, JobKey key);

  JobKey key = 0;
  int size = 0;
  std::function<NodeName(Rank)> node_of;
  std::function<std::string(Rank, std::string_view name)> lookup;
};

struct Loss {
  Process process{};
  /// As "rank 2 is lost: its process has ended".
  std::string cause;

  [[nodiscard]] std::exception_ptr error() const;
};

/// It only grows, and keeps nothing for a single process until that has gone. Any thread may use
/// it, and translating between names and indices takes no lock.
class ProcessTable {
 public:
  /// Gives the job's processes the next indices, and returns them in the order of their ranks. So
  /// the own job must come first. Until its ranks have met it has the key 0, and is then added
  /// again. A job that is known already keeps its indices.
  Group add(JobInfo job);
  [[nodiscard]] bool is_own(Process process) const { return process < own_size_; }
  /// Whether any member is of another job.
  [[nodiscard]] bool has_guests(const Group& group) const;
  /// All indices are below this.
  [[nodiscard]] int size() const { return size_; }

  [[nodiscard]] ProcessName name_of(Process process) const;
  /// Takes any bytes from a network. Nothing unless the job was added and has such a rank.
  [[nodiscard]] std::optional<Process> find(ProcessName name) const;
  /// As "rank 2", or "rank 2 of another job".
  [[nodiscard]] std::string describe(Process process) const;

  [[nodiscard]] NodeName node_of(Process process) const;
  /// What the process has published under this name.
  [[nodiscard]] std::string lookup(Process owner, std::string_view name) const;

  /// Only a process's first loss counts.
  void record_loss(const Loss& loss);
  [[nodiscard]] std::size_t count_losses() const {
    return loss_count_.load(std::memory_order_acquire);
  }
  /// The losses in the order in which they became known, from index `first` on.
  [[nodiscard]] std::vector<Loss> list_losses(std::size_t first = 0) const;
  /// An `Errc::lost` error for the first of the losses from `first` to before `end` that is of a
  /// member of the group, or null.
  [[nodiscard, gnu::cold]] std::exception_ptr loss_among(const Group& group, std::size_t first,
                                                         std::size_t end) const;

  /// Says whether that is news.
  bool record_revocation(CommunicatorKey key);
  [[nodiscard]] bool is_revoked(CommunicatorKey key) const;
  [[nodiscard]] std::size_t count_revocations() const {
    return revocation_count_.load(std::memory_order_acquire);
  }
  /// Losses and revocations, so that one load tells that there is no news of either.
  [[nodiscard]] std::size_t count_failures() const {
    return failure_count_.load(std::memory_order_acquire);
  }

  /// The process has exited without leaving its job, at a time when it was free to: after its last
  /// session. Unlike a loss, a departure fails nothing.
  void record_departure(Process process);
  /// All processes of another job have finalised, which counts as their departure.
  void record_end_of_job(JobKey key);
  [[nodiscard]] bool has_departed(Process process) const;
  // These two know only the own job. The list is ascending.
  [[nodiscard]] std::size_t count_departures() const { return departure_count_; }
  [[nodiscard]] std::vector<int> list_departures() const;

  /// Whether the process is lost or has departed.
  [[nodiscard]] bool is_gone(Process process) const;

 private:
  struct Entry {
    JobInfo job;
    int first = 0;
    std::unique_ptr<const Entry> earlier;
    mutable std::atomic<bool> has_ended = false;
  };

  const Entry& append(JobInfo job, int first);
  [[nodiscard]] const Entry& entry_of(Process process) const;
  [[nodiscard]] const Entry* find_job(JobKey key) const;

  mutable std::mutex mutex_;
  /// A list whose entries never change, so that readers need only `newest_`.
  std::unique_ptr<const Entry> entries_;
  std::atomic<const Entry*> newest_ = nullptr;
  std::atomic<const Entry*> own_ = nullptr;
  std::atomic<int> own_size_ = 0;
  std::atomic<int> size_ = 0;
  std::vector<Loss> losses_;
  std::atomic<std::size_t> loss_count_ = 0;
  /// Ascending, like the departures.
  std::vector<CommunicatorKey> revocations_;
  std::atomic<std::size_t> revocation_count_ = 0;
  std::atomic<std::size_t> failure_count_ = 0;
  std::vector<int> departures_;
  std::atomic<std::size_t> departure_count_ = 0;
};

/// The library's table. It is never destroyed, since the watchdog's thread may outlive `exit`.
inline constinit union ImmortalTable {
  constexpr ImmortalTable() : table{} {}
  ~ImmortalTable() {}  // NOLINT(modernize-use-equals-default): a union's would be deleted
  ProcessTable table;
} the_processes;

inline ProcessTable& processes() { return the_processes.table; }

inline std::size_t count_losses() { return processes().count_losses(); }
inline std::size_t count_failures() { return processes().count_failures(); }
inline std::vector<Loss> list_losses(std::size_t first = 0) {
  return processes().list_losses(first);
}
inline std::exception_ptr loss_among(const Group& group, std::size_t first = 0,
                                     std::size_t end = count_losses()) {
  return end != 0 ? processes().loss_among(group, first, end) : nullptr;
}
inline std::exception_ptr loss_of(Process process) { return loss_among(Group::range(process, 1)); }

}  // namespace weft::impl
