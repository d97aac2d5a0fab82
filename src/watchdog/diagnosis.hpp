// The coordinator's diagnosis of a job in which some rank has waited for a while. It does no I/O.
#pragma once

#include <weft/error.hpp>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "base/integers.hpp"
#include "watchdog/deadlock.hpp"

namespace weft::impl::watchdog {

struct Findings {
  /// To be printed, in this order.
  std::vector<Report> reports;
  /// If not `none`, the last report ends the job.
  Errc verdict = Errc::none;
  /// The rank that is to raise the verdict as an error. None if no rank is in a call that could.
  std::optional<int> raiser;
  /// If some rank is still waiting, another round is due after this time.
  std::optional<std::chrono::milliseconds> pause;
};

class Diagnosis {
 public:
  /// Asks all ranks, down the tree.
  using Survey = std::function<Snapshot(const Question&)>;
  /// Asks a few ranks for their states. Those that do not answer are missing.
  using Inquire = std::function<std::vector<RankState>(std::span<const int>, const Question&)>;

  Diagnosis(int ranks, Survey survey, Inquire inquire);

  /// Rounds are at least so far apart, whatever happens.
  [[nodiscard]] std::chrono::milliseconds shortest_pause() const { return shortest_pause_; }
  Findings run_round();
  /// For a job whose ranks are all leaving, and have found that some collective did not match.
  Findings audit();
  /// For the rank after the coordinator, when its alerts have brought no survey for
  /// `silent_seconds`.
  Findings judge_alone(RankState own, int coordinator, double silent_seconds);
  /// Includes the collective logs of the communicators on which ranks wait.
  Snapshot snapshot(Question question);

 private:
  void check_logs(const Snapshot& snapshot, Findings& findings);
  std::vector<LogGroup> in_detail(std::span<const LogGroup> groups);
  void check_stuck(const Snapshot& snapshot, Findings& findings);
  Impasse find_any_impasse(const Snapshot& snapshot);
  void raise_credit(const RankSet& creditors, Findings& findings);
  /// The headline of a report on the longest wait, if one is due, and its verdict.
  std::optional<std::pair<Errc, std::string>> judge_time(const Summary& summary);
  Report describe_job(std::string headline, const RankSet& notable);
  static void conclude(Errc verdict, Report report, const Summary& summary, Findings& findings);

  Survey survey_;
  Inquire inquire_;
  std::chrono::milliseconds shortest_pause_;
  std::chrono::milliseconds pause_ = shortest_pause_;
  /// No earlier coordinator has used these numbers.
  std::uint64_t round_ = random_word() >> 1;
  /// Of the last round, or 0 if that has left something open.
  std::uint64_t fingerprint_ = 0;
  /// A rank that answered the last round late may seem to have stood still through it.
  RankSet silent_before_;
  std::vector<LogKey> open_logs_;
  /// Of the open logs that agreed when they were last compared, a hash of their groups.
  std::map<LogKey, std::uint64_t> compared_;
  /// A communicator gets one warning, since all its later hashes differ too.
  std::set<LogKey> warned_of_;
  /// The calls whose stall has been reported. Another report of one needs the whole job to stand
  /// still for `next_standstill_` seconds.
  std::set<std::string> stalled_calls_;
  double next_standstill_ = 0;
  bool has_raised_credit_ = false;
};

}  // namespace weft::impl::watchdog
