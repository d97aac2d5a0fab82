#include "cli/launch/launch.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <optional>
#include <utility>

#include <fmt/ranges.h>

#include "base/settings.hpp"
#include "cli/launch/output.hpp"
#include "cli/launch/pmi_server.hpp"
#include "cli/launch/processes.hpp"
#include "cli/launch/spawned_jobs.hpp"

namespace weft::cli {
namespace {

using namespace std::chrono_literals;

// Ranks often fail together, and the one that explains why may not be the first.
constexpr auto time_to_explain = 100ms;
// For the survivors of a rank that has died, whose calls fail meanwhile.
constexpr auto time_to_notice = 600ms;
// For what the ranks started and did not wait for, such as a compressor of their output.
constexpr auto time_to_finish = 1s;
// From SIGTERM to SIGKILL.
constexpr auto time_to_terminate = 1s;
// The same for ranks that first have a profile or a trace written.
constexpr auto time_to_write_records = 10s;
// A second request to stop counts between these. One that comes at once is an echo, such as
// timeout(1) sends.
constexpr auto time_for_echo = 100ms;
constexpr auto time_to_insist = 3s;

impl::FileDescriptor watch_children() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  impl::FileDescriptor exits{::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
  if (!exits) impl::fail_system("cannot watch the ranks");
  return exits;
}

bool has_hung_up(int socket) {
  pollfd hang_up{.fd = socket, .events = POLLRDHUP};
  return ::poll(&hang_up, 1, 0) > 0;
}

bool keeps_going(const JobSpec& job) { return job.keeps_going || impl::settings().keep_going; }

/// What the launcher sends its supervisor for each signal that it gets. SIGPIPE says that a reader
/// of the output has left.
struct SignalNotice {
  unsigned char signal;
  bool typed;  ///< came from the terminal, which has sent it to the ranks too
};

/// Serves the ranks PMI, and sees to it that the job ends.
class Supervisor {
 public:
  Supervisor(std::vector<RankProcess> ranks, SpawnedJobs spawned, Output& output, int launcher,
             const JobSpec& job)
      : ranks_{std::move(ranks)},
        running_{ranks_.size()},
        spawned_{std::move(spawned)},
        keeps_going_{keeps_going(job)},
        is_spawned_{job.is_spawned},
        output_{output},
        launcher_{launcher},
        server_{job.app_numbers(),
                [this](int rank, const std::string& line) { reply(rank, line + '\n'); },
                {keeps_going_, [] { return static_cast<int>(available_cores().size()); },
                 [this](const std::string& request) { return spawned_.start(request); }}},
        time_is_up_at_{job.time_limit ? clock_.now() + *job.time_limit : never},
        statuses_(job.shows_statuses ? ranks_.size() : 0, 128 + SIGKILL) {}

  /// Returns when no process is left, or those that are left should be killed.
  int run() {
    while (collect_children()) {
      const Time now = clock_.now();
      if (now >= kill_at_) break;
      if (now >= may_insist_until_) may_insist_until_ = never;
      if (now >= time_is_up_at_) {
        time_is_up_at_ = never;
        end_job({1, "ending the job, since its time is up"});
      }
      if (now >= terminate_at_) terminate(now);
      wait_and_serve();
    }
    if (!statuses_.empty()) impl::log_line("exit statuses: {}", fmt::join(statuses_, ","));
    return status_.value_or(0);
  }

 private:
  void wait_and_serve() {
    std::vector<pollfd> watched;
    watched.reserve(ranks_.size() + 2);
    for (const RankProcess& rank : ranks_) watched.push_back({rank.pmi.get(), POLLIN});
    watched.push_back({exits_.get(), POLLIN});
    watched.push_back({launcher_, POLLIN});
    const Time deadline = std::min({time_is_up_at_, may_insist_until_, terminate_at_, kill_at_});
    clock_.poll_until(watched, deadline);
    if (deadline != never && is_job_suspended()) clock_.skip();
    for (int rank = 0; std::cmp_less(rank, ranks_.size()); ++rank) {
      if (watched[rank].revents != 0) serve(rank);
    }
    if (watched.back().revents != 0) take_notice();
  }

  /// Ctrl-Z and some schedulers stop a process group or a session, which this process has left.
  /// Ranks that are stopped on their own must not hold up the end of a job that has failed.
  [[nodiscard]] bool is_job_suspended() const {
    const auto rests = [](const RankProcess& rank) {
      return rank.pid == 0 || is_stopped(rank.pid);
    };
    return std::ranges::all_of(ranks_, rests) && (!ending_ || is_stopped(::getppid()));
  }

  void serve(int rank) {
    impl::FileDescriptor& socket = ranks_[rank].pmi;
    std::array<char, impl::PmiLineBuffer::longest_request> bytes;
    const ssize_t count = ::recv(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count <= 0) {
      if (count == 0 || errno != EAGAIN) socket = {};
      return;
    }
    try {
      server_.receive(rank, {bytes.data(), static_cast<std::size_t>(count)});
    } catch (const Failure& failure) {
      // Closing it would make the rank report a lost launcher.
      unheard_.push_back(std::move(socket));
      end_job(failure);
    }
  }

  void reply(int rank, const std::string& line) {
    const ssize_t sent =
        ::send(ranks_[rank].pmi.get(), line.data(), line.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    // Any other error means that the rank has ended, which is reported with its status.
    if (sent < 0 ? errno == EAGAIN : std::cmp_less(sent, line.size())) {
      throw Failure{1, "rank {} does not read the launcher's replies", rank};
    }
  }

  /// Says whether any child is left.
  bool collect_children() {
    for (signalfd_siginfo ignored{}; ::read(exits_.get(), &ignored, sizeof ignored) > 0;) {
    }
    while (true) {
      int status = 0;
      const pid_t pid = ::waitpid(-1, &status, WNOHANG);
      if (pid <= 0) return pid == 0;
      const auto rank = std::ranges::find(ranks_, pid, &RankProcess::pid);
      if (rank != ranks_.end()) note_exit(static_cast<int>(rank - ranks_.begin()), status);
      if (spawned_.note_exit(pid) && status != 0) note_failure_of_spawned(status);
      if (running_ == 0 && spawned_.empty()) end_job_within(time_to_finish);
    }
  }

  // Its own launcher has said why.
  void note_failure_of_spawned(int status) {
    const Failure failure =
        WIFSIGNALED(status) ? killed("the launcher of a spawned job", status)
                            : Failure{WEXITSTATUS(status), "a spawned job has ended with status {}",
                                      WEXITSTATUS(status)};
    report(failure);
    if (!keeps_going_) end_job_within(time_to_notice);
  }

  void note_exit(int rank, int status) {
    serve(rank);  // its last words may be an abort
    ranks_[rank] = {};
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    const Failure failure = WIFSIGNALED(status) ? killed(fmt::format("rank {}", rank), status)
                            : code != 0 ? Failure{code, "rank {} exited with status {}", rank, code}
                                        : Failure{1, "rank {} exited without finalizing", rank};
    if (!statuses_.empty()) statuses_[rank] = WIFSIGNALED(status) ? failure.status() : code;
    // After finalizing it holds nobody up, and the others may still be writing their results.
    const bool is_missed = WIFSIGNALED(status) || !server_.has_left_or_is_idle(rank);
    // The launcher of its parents says why.
    if (is_spawned_ && failure.status() == 128 + SIGTERM && has_job_had_sigterm()) {
      status_ = status_.value_or(failure.status());
      ending_ = true;
    }
    if (is_missed && server_.can_lose(rank) && !ending_) {
      impl::log_line("{}; the others keep going", failure.what());
      if (!status_) status_ = failure.status();
    } else if (status != 0) {
      report(failure);
      if (is_missed) end_job_within(time_to_notice);
    }
    try {
      server_.note_exit(rank);
    } catch (const Failure& stranded) {
      end_job(stranded, time_to_notice);
    }
    --running_;
  }

  /// Whether the whole job was sent one, and not only a rank. One that goes to every process may
  /// kill a rank before the launcher's notice comes, but is then pending here.
  [[nodiscard]] bool has_job_had_sigterm() const {
    sigset_t pending;
    ::sigpending(&pending);
    return has_relayed_sigterm_ || ::sigismember(&pending, SIGTERM) == 1;
  }

  void take_notice() {
    SignalNotice notice{};
    if (::recv(launcher_, &notice, sizeof notice, MSG_WAITALL) != sizeof notice) {
      kill_at_ = clock_.now();  // the launcher was killed
      return;
    }
    if (notice.signal == SIGPIPE) {
      output_ = {};  // the ranks' pipes break only when no process has them open
      return;
    }
    if (notice.signal == SIGTSTP || notice.signal == SIGCONT) {
      // Without a terminal, as under a scheduler, the kernel drops SIGTSTP.
      if (!notice.typed) signal_descendants(notice.signal == SIGTSTP ? SIGSTOP : SIGCONT);
      if (notice.typed) spawned_.signal(notice.signal);
      return;
    }
    has_relayed_sigterm_ |= notice.signal == SIGTERM;
    spawned_.signal(notice.signal);
    for (const RankProcess& rank : ranks_) {
      if (rank.pid != 0 && !notice.typed) ::kill(rank.pid, notice.signal);
    }
    if (notice.signal == SIGINT || notice.signal == SIGTERM) note_request_to_stop(notice.signal);
  }

  /// Ranks may catch one request and go on; Python does while it waits in a call. So a second,
  /// soon after, ends the job.
  void note_request_to_stop(int signal) {
    const Time until = clock_.now() + time_to_insist;
    const Time before = std::exchange(may_insist_until_, until);
    if (before != never && until - before > time_for_echo) {
      end_job({128 + signal, "ending the job after a second SIG{}", ::sigabbrev_np(signal)});
    }
  }

  /// The first failure gives the job its status. Those that follow from its end are not news.
  void report(const Failure& failure) {
    if (!status_ || (!ending_ && failure.status() != *status_))
      impl::log_line("{}", failure.what());
    if (!status_) status_ = failure.status();
  }

  void end_job(const Failure& failure, Time::duration delay = time_to_explain) {
    report(failure);
    end_job_within(delay);
  }

  void end_job_within(Time::duration delay) {
    ending_ = true;
    if (kill_at_ == never) terminate_at_ = std::min(terminate_at_, clock_.now() + delay);
  }

  // A flag sets its variable after the settings have been read.
  static bool is_on(const char* name, std::string_view setting) {
    return (variable(name).empty() ? setting : variable(name)) != "none";
  }

  void terminate(Time now) {
    if (!status_) impl::log_line("ending the processes that the ranks left running");
    signal_descendants(SIGTERM);
    terminate_at_ = never;
    const bool has_records = is_on("WEFT_PROFILE", impl::settings().profile) ||
                             is_on("WEFT_TRACE", impl::settings().trace);
    kill_at_ = now + (has_records ? time_to_write_records : time_to_terminate);
  }

  std::vector<RankProcess> ranks_;
  std::vector<impl::FileDescriptor> unheard_;
  std::size_t running_;
  SpawnedJobs spawned_;
  bool keeps_going_;
  bool is_spawned_;
  Output& output_;
  int launcher_;
  Clock clock_;
  impl::FileDescriptor exits_ = watch_children();
  PmiServer server_;
  Time time_is_up_at_;
  /// By rank, if they are to be shown.
  std::vector<int> statuses_;
  std::optional<int> status_;
  bool ending_ = false;
  bool has_relayed_sigterm_ = false;
  Time terminate_at_ = never;
  Time kill_at_ = never;
  Time may_insist_until_ = never;
};

/// Runs the job and returns its exit status. All signals are blocked; notices come on `launcher`,
/// and when that closes the job is killed. What is then left in the channels of `output` is
/// forwarded in the launcher's place.
int supervise(const JobSpec& job, const Inheritance& inheritance, OutputEnds ends, Output& output,
              int launcher) {
  const impl::FileDescriptor launcher_stderr{::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
  ::dup2(ends.supervisor.get(), STDERR_FILENO);
  adopt_orphans();
  const int status = exit_status_of([&] {
    SpawnedJobs spawned{ends, inheritance, keeps_going(job)};
    std::vector<RankProcess> ranks = spawn_ranks(job, inheritance, std::move(ends));
    // The ranks stay in the launcher's process group, where the terminal reaches them. This
    // process steps aside, to outlive a SIGKILL that is sent to that group or that name.
    ::setsid();
    ::prctl(PR_SET_NAME, "weft-supervisor");
    ::close(STDIN_FILENO);
    return Supervisor{std::move(ranks), std::move(spawned), output, launcher, job}.run();
  });
  kill_descendants();
  if (has_hung_up(launcher)) {
    ::dup2(launcher_stderr.get(), STDERR_FILENO);
    exit_if_reader_stalls();
    output.finish();
  }
  return status;
}

constexpr std::array relayed_signals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                     SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT};

int supervisor_socket = -1;
volatile std::sig_atomic_t told_to_stop = 0;
volatile std::sig_atomic_t job_ended = 0;

void notify_supervisor(int signal, bool typed) {
  const SignalNotice notice{static_cast<unsigned char>(signal), typed};
  ::send(supervisor_socket, &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/// Does what SIGTSTP does to a process that has no handler for it, so that a shell takes over.
void suspend_this_process() {
  const struct sigaction usual{};
  struct sigaction handler{};
  ::sigaction(SIGTSTP, &usual, &handler);
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, SIGTSTP);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(SIGTSTP);
  ::sigaction(SIGTSTP, &handler, nullptr);
}

// Signals have handlers, rather than a turn in the loop, because the loop may be stuck in a write.
void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  const int saved = errno;
  if (signal == SIGCHLD) {
    job_ended = 1;
  } else if (signal == SIGTSTP || signal == SIGCONT) {
    notify_supervisor(signal, signal == SIGTSTP && origin->si_code == SI_KERNEL);
    if (signal == SIGTSTP) suspend_this_process();
  } else {
    const bool typed = origin->si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
    notify_supervisor(signal, typed);
    if (signal != SIGUSR1 && signal != SIGUSR2) told_to_stop = 1;
  }
  if (told_to_stop != 0 && job_ended != 0) exit_if_reader_stalls();
  errno = saved;
}

void relay_signals_to(int socket) {
  supervisor_socket = socket;
  struct sigaction handler{};
  handler.sa_sigaction = on_signal;
  handler.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP;
  ::sigaction(SIGCHLD, &handler, nullptr);
  for (const int signal : relayed_signals) {
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) ::sigaction(signal, &handler, nullptr);  // as under nohup
  }
  std::signal(SIGPIPE, SIG_IGN);
}

/// Whether this process was left children by the program that it replaced, as by a script's
/// `monitor & exec weft run ...`. They are not the job's.
bool has_children() {
  siginfo_t ignored{};
  return ::waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

int launch(const JobSpec& job) {
  const Inheritance inheritance = prepare_process(job.ranks());
  const bool all_descendants_are_ours = !has_children();
  adopt_orphans();
  Output output;
  OutputEnds ends = output.connect(job.ranks(), job.streams);
  Channel control = make_socket_pair();

  const pid_t supervisor = ::fork();
  if (supervisor < 0) impl::fail_system("cannot start the job's supervisor");
  if (supervisor == 0) {
    control.parent = {};
    ::_exit(supervise(job, inheritance, std::move(ends), output, control.child.get()));
  }
  ends = {};
  control.child = {};
  relay_signals_to(control.parent.get());
  ::sigprocmask(SIG_SETMASK, &inheritance.blocked_signals, nullptr);

  output.forward_while_open(control.parent.get(), [] { notify_supervisor(SIGPIPE, false); });
  int status = 0;
  ::waitpid(supervisor, &status, 0);
  if (all_descendants_are_ours) kill_descendants();
  output.finish();
  if (WIFSIGNALED(status)) throw killed("the job's supervisor", status);
  return WEXITSTATUS(status) == 0 && output.lost_any() ? 1 : WEXITSTATUS(status);
}

}  // namespace weft::cli
