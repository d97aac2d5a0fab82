// The coordinator's diagnosis of a job in which some rank has waited for a while. It does no I/O.
#pragma once

#include <weft/error.hpp>

#include <functional>
#include <optional>
#include <set>

#include "watchdog/rank_state.hpp"

namespace weft::impl::watchdog {

/// The ranks that only a peer could unblock in both snapshots, with no progress in between, that
/// wait only for each other, and with no packet in flight between them. Empty if all are leaving.
std::vector<int> find_deadlock(const Snapshot& earlier, const Snapshot& later);

/// The ranks that should raise their senders' credit: they hold up a send, and are in a deadlock
/// unless a thread that is not waiting ends it.
std::vector<int> find_credit_shortage(const Snapshot& earlier, const Snapshot& later);

struct Findings {
  /// To be printed, in this order.
  std::vector<Report> reports;
  /// If not `none`, the last report ends the job.
  Errc verdict = Errc::none;
  /// The rank that is to raise the verdict as an error. None if no rank is in a call that could.
  std::optional<int> raiser;
  /// The ranks that are to raise their senders' credit.
  std::vector<int> creditors;
  /// Some rank is still waiting, so another round is due.
  bool goes_on = false;
};

class Diagnosis {
 public:
  using Ask = std::function<Snapshot(const Question&)>;

  explicit Diagnosis(Ask ask) : ask_{std::move(ask)} {}

  Findings run_round();
  /// For a job whose ranks are all leaving, and have found that some collective did not match.
  Findings audit();
  /// For the rank after the coordinator, when its alerts have brought no snapshot query
  /// for `silent_seconds`.
  Findings judge_alone(const RankState& own, int coordinator, double silent_seconds);
  /// Includes the collective logs of the communicators on which ranks wait.
  Snapshot snapshot();

 private:
  void check_logs(const Snapshot& snapshot, const std::vector<LogKey>& keys, Findings& findings);
  void check_credit(const Snapshot& snapshot, Findings& findings);
  void check_waits(const Snapshot& snapshot, Findings& findings);
  static void convict(Errc verdict, Report report, const Snapshot& snapshot, Findings& findings);

  Ask ask_;
  std::vector<LogKey> open_logs_;
  Snapshot earlier_;
  /// A communicator gets one warning, since all its later hashes differ too.
  std::set<LogKey> warned_of_;
  /// The seconds of waiting at which the next stall report is due. It doubles while the stall
  /// lasts.
  double next_stall_ = 0;
  bool has_raised_credit_ = false;
};

}  // namespace weft::impl::watchdog
