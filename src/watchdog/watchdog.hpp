// The thread that every rank has so that its job never hangs in silence. It checks its process
// twice a second, answers queries about it, and hears of lost ranks. On the coordinator it surveys
// the job while any rank waits long.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>

#include "watchdog/collector.hpp"
#include "watchdog/diagnosis.hpp"
#include "watchdog/failure_detector.hpp"
#include "watchdog/local_monitor.hpp"
#include "watchdog/out_of_band.hpp"

namespace weft::impl::watchdog {

class Watchdog {
 public:
  /// The last two arguments are those of `OutOfBand`.
  Watchdog(Contexts& contexts, LocalMonitor& monitor, Launcher& launcher,
           const std::string& device_address);
  ~Watchdog() { stop(); }
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;

  Collector& collector() { return collector_; }

  /// All ranks must have made their watchdogs and passed a fence.
  void start();
  void stop();
  /// After `stop`, for a session that follows the end of the job.
  void resume();

  /// Tells the other ranks of a revocation that this process has recorded. Returns at once.
  void spread_revocation(CommunicatorKey key);
  // These do what their namesakes in `OutOfBand`, `Directory` and `FailureDetector` do.
  int listen_for_guests();
  void add_guests(const std::vector<std::pair<Process, Address>>& guests);
  void watch(const Group& ring);

  /// While a process is idle it may exit without leaving the job. Returns once its neighbours in
  /// the ring have been told, and says whether it has any that would notice its exit.
  bool set_idle(bool is_idle);

  /// For rank 0: see `Diagnosis::audit`. The doorbell rings when the audit is over, unless the
  /// audit ends the job.
  void begin_audit();
  [[nodiscard]] bool is_auditing() const { return is_auditing_; }

  /// Returns once rank 0 has written the profile or the trace, or has failed to in time. It is safe
  /// in a signal handler.
  void collect_records(Collector::Round round);

 private:
  void run();
  void wake() const;
  /// Has the watchdog thread do it.
  std::future<void> add_errand(std::function<void()> errand);
  void run_errands();
  void wait_for_work(Clock::time_point until);
  void serve(OutOfBand::Call call);
  Summary summarize(const Question& question);
  Summary survey(const Question& question, int end_node, Clock::time_point deadline);
  Snapshot survey_job(const Question& question);
  std::vector<RankState> inquire(std::span<const int> ranks, const Question& question);
  [[nodiscard]] bool needs_survey() const;
  void alert_coordinator();
  void stand_in_for_coordinator();
  void diagnose();
  void act_on(Findings findings);
  void accept_verdict(const Error& verdict);
  void announce_idleness();
  void accept_news();
  void accept_losses();
  void end_job();

  Contexts& contexts_;
  Launcher& launcher_;
  LocalMonitor& monitor_;
  OutOfBand out_of_band_;
  FailureDetector detector_{launcher_, out_of_band_};
  Collector collector_{launcher_, out_of_band_};
  Respondent respondent_;
  Diagnosis diagnosis_;
  FileDescriptor alarm_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> is_auditing_ = false;
  /// What the program's thread wants the neighbours told, and what they have been told.
  std::atomic<bool> is_idle_ = false;
  std::atomic<bool> is_known_idle_ = false;
  std::atomic<bool> is_in_ring_ = false;
  std::mutex errands_mutex_;
  std::vector<std::packaged_task<void()>> errands_;
  std::thread thread_;

  // Only for the watchdog thread.
  /// Until then the coordinator need not be told again that this process is stalled.
  Clock::time_point next_alert_;
  /// What the coordinator's last round has seen of this process, and when the next is due.
  std::uint64_t surveyed_unease_ = 0;
  Clock::time_point survey_due_;
  /// Since then this process has needed a survey.
  Clock::time_point unheard_since_ = Clock::now();
  /// The previous rank in the ring starts at about the same time, and has connected by then.
  Clock::time_point ring_due_;
  Clock::time_point next_round_ = Clock::time_point::max();
  Clock::time_point earliest_round_;
  Clock::time_point end_of_job_ = Clock::time_point::max();
  std::vector<FailureDetector::News> losses_;
  Clock::time_point losses_due_ = Clock::time_point::max();
  bool is_launcher_gone_ = false;
  std::string last_words_;
};

}  // namespace weft::impl::watchdog
