#include "cli/launch/processes.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "cli/rank_variables.hpp"

namespace weft::cli {
namespace {

void set_variable(const char* name, int value) { ::setenv(name, std::to_string(value).c_str(), 1); }

void connect_streams(int rank, const OutputEnds& ends, const Streams& streams) {
  if (rank != streams.reader) ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(ends.out[rank].get(), STDOUT_FILENO);
  ::dup2((ends.err[rank] ? ends.err : ends.out)[rank].get(), STDERR_FILENO);
  // For what Python prints before it loads Weft. It then writes a line in pieces, which this
  // launcher joins again and others do not.
  ::setenv("PYTHONUNBUFFERED", "1", 0);
}

void connect_pmi(int rank, int ranks, int socket, const std::string& master_port) {
  // Shell scripts use the descriptors up to 9 as they please.
  const int inherited = ::fcntl(socket, F_DUPFD, 10);
  if (inherited < 0) impl::fail_system("cannot pass rank {} its socket", rank);
  set_variable("PMI_FD", inherited);
  set_variable("PMI_RANK", rank);
  set_variable("PMI_SIZE", ranks);
  const std::string own = std::to_string(rank);
  const std::string all = std::to_string(ranks);
  export_place({own, all, own, all, "127.0.0.1", master_port});
  // These belong to a launcher that started this one.
  ::unsetenv("PMI_PORT");
  ::unsetenv("PMIX_RANK");
}

/// Why a rank could not become its program.
struct Refusal {
  int app;
  int error;
};

struct ProcessStatus {
  char state;
  pid_t parent;
};

/// The line reads `pid (name) state parent ...`, and the name may hold any character.
std::optional<ProcessStatus> status_of(pid_t process) {
  std::string line;
  std::getline(std::ifstream{"/proc/" + std::to_string(process) + "/stat"}, line, '\0');
  const auto fields = impl::split(std::string_view{line}.substr(line.rfind(')') + 1), " ");
  if (fields.size() < 2) return std::nullopt;
  return ProcessStatus{fields[0].front(), impl::parse_integer<pid_t>(fields[1]).value_or(0)};
}

std::vector<pid_t> descendants() {
  std::map<pid_t, std::vector<pid_t>> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator{"/proc", ignored}) {
    const auto pid = impl::parse_integer<pid_t>(entry.path().filename().native());
    if (!pid) continue;
    if (const auto status = status_of(*pid)) children[status->parent].push_back(*pid);
  }
  std::vector<pid_t> found = std::move(children[::getpid()]);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::vector<pid_t> next = std::move(children[found[i]]);
    found.insert(found.end(), next.begin(), next.end());
  }
  return found;
}

/// Collects the children that have ended, and says whether any is left.
bool reap_and_find_children() {
  pid_t pid = 0;
  do {
    pid = ::waitpid(-1, nullptr, WNOHANG);
  } while (pid > 0);
  return pid == 0;
}

}  // namespace

void enter_surroundings(const App& app) {
  set_variables(app.environment);
  if (app.folder.empty()) return;
  if (::chdir(app.folder.c_str()) != 0) impl::fail_system("cannot enter {}", app.folder);
  ::setenv("PWD", app.folder.c_str(), 1);
}

void Inheritance::restore() const {
  ::setrlimit(RLIMIT_NOFILE, &open_files);
  ::sigprocmask(SIG_SETMASK, &blocked_signals, nullptr);
}

Inheritance prepare_process(int ranks) {
  // Otherwise a channel could take the number of a closed one.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
  std::signal(SIGCHLD, SIG_DFL);  // while it is ignored, exit statuses are thrown away
  Inheritance original{};
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &original.blocked_signals);
  ::getrlimit(RLIMIT_NOFILE, &original.open_files);
  const rlim_t limit = original.open_files.rlim_max;
  const rlimit raised{limit, limit};
  ::setrlimit(RLIMIT_NOFILE, &raised);
  // Both ends of two streams a rank, and some to spare.
  if (const int needed = 4 * ranks + 32; std::cmp_greater(needed, limit)) {
    throw Failure{1, "{} ranks need {} open files, but ulimit -Hn allows {}", ranks, needed, limit};
  }
  return original;
}

std::vector<RankProcess> spawn_ranks(const JobSpec& job, const Inheritance& inheritance,
                                     OutputEnds ends) {
  const pid_t supervisor = ::getpid();
  // A rank's copy closes as it becomes the program, or else carries the reason why it could not.
  Channel errors = make_pipe();
  const std::vector<int> app_numbers = job.app_numbers();
  const std::string master_port = find_free_port();
  std::vector<RankProcess> processes;
  for (int rank = 0; rank < job.ranks(); ++rank) {
    Channel pmi = make_socket_pair();
    const pid_t pid = ::fork();
    if (pid < 0) impl::fail_system("cannot start rank {}", rank);
    if (pid == 0) {
      ::_exit(exit_status_of([&] {
        // The last resort, for when both of the launcher's processes are killed at once.
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (::getppid() != supervisor) return 1;
        const App& app = job.apps[app_numbers[rank]];
        connect_streams(rank, ends, job.streams);
        enter_surroundings(app);
        connect_pmi(rank, job.ranks(), pmi.child.get(), master_port);
        bind_to(job.bindings[rank]);
        inheritance.restore();
        const Refusal refusal{app_numbers[rank], try_to_become(app.program)};
        return ::write(errors.child.get(), &refusal, sizeof refusal) > 0 ? 127 : 1;
      }));
    }
    processes.push_back({pid, std::move(pmi.parent)});
    ends.out[rank] = {};
    ends.err[rank] = {};
  }
  errors.child = {};
  if (Refusal refusal{}; ::read(errors.parent.get(), &refusal, sizeof refusal) > 0) {
    throw cannot_start(job.apps[refusal.app].program.front(), refusal.error);
  }
  return processes;
}

Failure killed(std::string_view who, int wait_status) {
  const int signal = WTERMSIG(wait_status);
  const char* const name = ::sigabbrev_np(signal);
  return {128 + signal,
          "{} was killed by signal {} ({}{}{})",
          who,
          signal,
          name != nullptr ? fmt::format("SIG{}, ", name) : "",
          ::strsignal(signal),
          WCOREDUMP(wait_status) ? ", core dumped" : ""};
}

void adopt_orphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

bool is_stopped(pid_t process) {
  const auto status = status_of(process);
  return status && status->state == 'T';
}

void signal_descendants(int signal) {
  for (const pid_t pid : descendants()) ::kill(pid, signal);
}

void kill_descendants() {
  // One may fork between the look and the signal, so look again. One that runs as another user
  // cannot be killed, and is not waited for.
  bool any_killed = true;
  while (any_killed && reap_and_find_children()) {
    any_killed = false;
    for (const pid_t pid : descendants()) any_killed |= ::kill(pid, SIGKILL) == 0;
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
}

}  // namespace weft::cli
