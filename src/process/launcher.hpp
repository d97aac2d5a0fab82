// The launcher that started this process: the source of its rank and of its peers' addresses.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/backoff.hpp"
#include "base/doorbell.hpp"
#include "process/abort.hpp"
#include "process/group.hpp"
#include "process/process_mapping.hpp"

namespace weft::impl {

/// Every rank publishes this before the last fence of its start-up, if the job keeps going. Until
/// then a loss ends the job, since the others may not be able to hear of it.
inline constexpr std::string_view started_key = "started";

class Launcher {
 public:
  virtual ~Launcher() = default;

  [[nodiscard]] Process self() const { return self_; }
  [[nodiscard]] int size() const { return size_; }
  /// The node that a process is treated as running on: its real host, unless `WEFT_NODES` says
  /// otherwise. Processes of one node share a real host. The numbers may have gaps.
  [[nodiscard]] int host_of(Process process) const {
    return nodes_.empty() ? real_host_of(process) : nodes_[process % std::ssize(nodes_)];
  }
  /// The host that the launcher put a process on, whose cores and loopback interface it shares.
  [[nodiscard]] int real_host_of(Process process) const { return hosts_.host_of(process); }
  // These two groups are in ascending order. Finding one looks at every process of the job.
  [[nodiscard]] Group on_own_node() const;
  [[nodiscard]] Group on_real_host_of(Process process) const;
  [[nodiscard]] bool shares_real_host_with(Process process) const {
    return real_host_of(process) == real_host_of(self());
  }
  /// Which of the job's programs this process runs, from 0.
  [[nodiscard]] int program_number() const { return program_number_; }
  /// Whether the job goes on when a rank is lost. A fence then waits only for the others.
  [[nodiscard]] bool keeps_going() const { return keeps_going_; }
  /// A socket that hangs up when the launcher has gone, or a negative number.
  [[nodiscard]] virtual int lifeline() const { return -1; }

  /// Publishes any bytes under a short name. Others can read them after the next `fence`.
  virtual void publish(std::string_view name, std::string_view bytes) = 0;
  /// Returns when every process of the job has called it.
  virtual void fence() = 0;
  /// A fence that brings every process the value which `make` gives on rank 0.
  std::string broadcast(std::string_view name, const std::function<std::string()>& make);
  /// As `fence`, while `serve` works until its condition holds, which the doorbell announces.
  void fence_while(Doorbell& doorbell, const std::function<void(Condition)>& serve);
  /// Any thread may call this, at any time from that fence until `leave`.
  [[nodiscard]] virtual std::string lookup(Process owner, std::string_view name) = 0;

  /// While this process is idle, its exit harms nobody. Only `weft run` can be told so.
  virtual void set_idle(bool /*is_idle*/) {}
  /// Tells the launcher that this process may now exit without harm to the others.
  virtual void leave() = 0;
  /// Ends the whole job with this exit status, whatever locks are held, after flushing output.
  [[noreturn]] virtual void abort(int status) { abort_process(status); }
  /// For a caller that says why first: the job ends within seconds, even if that blocks.
  virtual void announce_abort(int status) { start_abort_deadline(status); }

  /// Has `host_of` answer from this list, which repeats or is cut to fit the job. Throws
  /// `Errc::setting` for a list that joins real hosts in one node.
  void place_on(std::vector<int> nodes);

 protected:
  // A launcher sets these as it joins. They start as those of a job of one.
  Process self_{0};
  int size_ = 1;
  int program_number_ = 0;
  bool keeps_going_ = false;
  ProcessMapping hosts_ = ProcessMapping::from_names(1, [](Process) { return ""; });

 private:
  std::vector<int> nodes_;
};

/// Joins the launcher that the environment shows. Without one the process is a job of one.
std::unique_ptr<Launcher> join_launcher();
/// Joins the launcher that speaks PMI-1 on `socket`, which stays the caller's.
std::unique_ptr<Launcher> join_pmi(int socket, Process self, int size);
/// Loads libpmix, and joins the launcher whose PMIx server the environment names.
std::unique_ptr<Launcher> join_pmix();

}  // namespace weft::impl
