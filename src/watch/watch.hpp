// The thread that every rank has so that its job never hangs in silence. It looks at its process
// twice a second and answers for it. It hears of lost ranks, and on the chief it
// surveys the job while any rank waits long.
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "watch/inquiry.hpp"
#include "watch/switchboard.hpp"
#include "watch/tethers.hpp"
#include "watch/witness.hpp"

namespace weft::impl::watch {

class Watch {
 public:
  /// The arguments are those of `Switchboard`.
  Watch(Contexts& contexts, Launcher& launcher, const Group& node, std::uint64_t job_key,
        const std::string& device_address);
  ~Watch() { stop(); }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

  Ledgers& ledgers() { return ledgers_; }
  Witness& witness() { return witness_; }

  /// All ranks must have made theirs and passed a fence.
  void start();
  void stop();

  /// While a process is idle it may exit without leaving the job. Returns once its neighbours in
  /// the ring have been told, and says whether it has any that would notice its exit.
  bool set_idle(bool is_idle);

  /// For rank 0: see `Inquiry::audit`. The doorbell rings when it is over, unless it ends the job.
  void begin_audit();
  [[nodiscard]] bool is_auditing() const { return is_auditing_; }

 private:
  void run();
  void wake() const;
  void wait_for_work(Clock::time_point until);
  void serve(Switchboard::Call call);
  Survey survey(const Question& question, int end_node, Clock::time_point deadline);
  void complain();
  void deputize(bool is_uneasy);
  void inquire();
  void act_on(const Findings& findings);
  void accept_verdict(const Error& verdict);
  void announce_idleness();
  void accept_news();
  void accept_losses();
  void end_job();

  Contexts& contexts_;
  Launcher& launcher_;
  Ledgers ledgers_;
  Witness witness_;
  Switchboard switchboard_;
  Tethers tethers_{launcher_, switchboard_};
  Inquiry inquiry_;
  FileDescriptor alarm_;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> is_auditing_ = false;
  /// What the program's thread wants the neighbours told, and what they have been.
  std::atomic<bool> is_idle_ = false;
  std::atomic<bool> is_known_idle_ = false;
  std::atomic<bool> is_in_ring_ = false;
  std::thread thread_;

  // The thread's own.
  /// Before this, the chief knows that the job needs watching.
  Clock::time_point next_complaint_;
  /// Since then this process has been uneasy, and has not been surveyed.
  Clock::time_point unheard_since_ = Clock::now();
  /// The previous rank in the ring starts at about the same time, and has connected by then.
  Clock::time_point ring_due_;
  Clock::time_point next_round_ = Clock::time_point::max();
  Clock::time_point earliest_round_;
  Clock::time_point end_of_job_ = Clock::time_point::max();
  std::vector<Tethers::News> losses_;
  Clock::time_point losses_due_ = Clock::time_point::max();
  bool is_launcher_gone_ = false;
  std::string last_words_;
};

}  // namespace weft::impl::watch
