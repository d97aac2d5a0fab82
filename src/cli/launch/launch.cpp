#include "cli/launch/launch.hpp"

#include <sys/wait.h>

#include <array>
#include <csignal>
#include <utility>

#include "cli/launch/channel.hpp"
#include "cli/launch/descendants.hpp"
#include "cli/launch/output.hpp"
#include "cli/launch/stalled_reader.hpp"
#include "cli/launch/supervisor.hpp"

namespace weft::cli {
namespace {

constexpr std::array relayed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

int supervisor_socket = -1;
volatile std::sig_atomic_t told_to_stop = 0;
volatile std::sig_atomic_t job_ended = 0;

void notify_supervisor(int signal, bool typed) {
  const SignalNotice notice{static_cast<unsigned char>(signal), typed};
  ::send(supervisor_socket, &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL);
}

// Signals have handlers, rather than a turn in the loop, because the loop may be stuck in a write.
void on_signal(int signal, siginfo_t* origin, void* /*context*/) {
  const int saved = errno;
  if (signal == SIGCHLD) {
    job_ended = 1;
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

/// Otherwise a channel could take the number of a closed one.
void open_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

/// Blocks all signals and allows as many open files as possible.
Inheritance prepare_process() {
  open_standard_descriptors();
  std::signal(SIGCHLD, SIG_DFL);  // while it is ignored, exit statuses are thrown away
  Inheritance original{};
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &original.blocked_signals);
  ::getrlimit(RLIMIT_NOFILE, &original.open_files);
  const rlimit raised{original.open_files.rlim_max, original.open_files.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  return original;
}

void require_descriptors(int ranks, rlim_t limit) {
  // Both ends of two streams a rank, and some to spare.
  if (const int needed = 4 * ranks + 32; std::cmp_greater(needed, limit)) {
    throw Failure{1, "{} ranks need {} open files, but ulimit -Hn allows {}", ranks, needed, limit};
  }
}

/// Whether this process was left children by the program that it replaced, as by a script's
/// `monitor & exec weft run ...`. They are not the job's.
bool has_children() {
  siginfo_t ignored{};
  return ::waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

int launch(const JobSpec& job) {
  const Inheritance inheritance = prepare_process();
  require_descriptors(job.ranks(), inheritance.open_files.rlim_max);
  const bool all_descendants_are_ours = !has_children();
  adopt_orphans();
  Output output;
  OutputEnds ends = output.connect(job.ranks(), job.label);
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
