#include "cli/launch/spawn.hpp"

#include <sys/prctl.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "cli/launch/channel.hpp"

namespace weft::cli {
namespace {

void set_variable(const char* name, int value) { ::setenv(name, std::to_string(value).c_str(), 1); }

void connect_streams(int rank, const OutputEnds& ends) {
  if (rank != 0) ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  ::dup2(ends.out[rank].get(), STDOUT_FILENO);
  ::dup2((ends.err.empty() ? ends.out : ends.err)[rank].get(), STDERR_FILENO);
  // For what Python prints before it loads Weft. It then writes a line in pieces, which this
  // launcher joins again and others do not.
  ::setenv("PYTHONUNBUFFERED", "1", 0);
}

void connect_pmi(int rank, int ranks, int socket) {
  // Shell scripts use the descriptors up to 9 as they please.
  const int inherited = ::fcntl(socket, F_DUPFD, 10);
  if (inherited < 0) impl::fail_system("cannot pass rank {} its socket", rank);
  set_variable("PMI_FD", inherited);
  set_variable("PMI_RANK", rank);
  set_variable("PMI_SIZE", ranks);
  // Hydra's names, which scripts read to pick a GPU, and h5py to pick its parallel build.
  set_variable("MPI_LOCALRANKID", rank);
  set_variable("MPI_LOCALNRANKS", ranks);
  // These belong to a launcher that started this one.
  ::unsetenv("PMI_PORT");
  ::unsetenv("PMIX_RANK");
}

void enter_surroundings(const App& app) {
  for (const auto& [name, value] : app.environment) ::setenv(name.c_str(), value.c_str(), 1);
  if (app.folder.empty()) return;
  if (::chdir(app.folder.c_str()) != 0) impl::fail_system("cannot enter {}", app.folder);
  ::setenv("PWD", app.folder.c_str(), 1);
}

/// Why a rank could not become its program.
struct Refusal {
  int app;
  int error;
};

void restore(const Inheritance& inheritance) {
  ::setrlimit(RLIMIT_NOFILE, &inheritance.open_files);
  ::sigprocmask(SIG_SETMASK, &inheritance.blocked_signals, nullptr);
}

}  // namespace

std::vector<RankProcess> spawn_ranks(const JobSpec& job, const Inheritance& inheritance,
                                     OutputEnds ends) {
  const pid_t supervisor = ::getpid();
  // A rank's copy closes as it becomes the program, or else carries the reason why it could not.
  Channel errors = make_pipe();
  const std::vector<int> app_numbers = job.app_numbers();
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
        connect_streams(rank, ends);
        enter_surroundings(app);
        connect_pmi(rank, job.ranks(), pmi.child.get());
        bind_to(job.bindings[rank]);
        restore(inheritance);
        const Refusal refusal{app_numbers[rank], try_to_become(app.program)};
        return ::write(errors.child.get(), &refusal, sizeof refusal) > 0 ? 127 : 1;
      }));
    }
    processes.push_back({pid, std::move(pmi.parent)});
    ends.out[rank] = {};
    if (!ends.err.empty()) ends.err[rank] = {};
  }
  errors.child = {};
  if (Refusal refusal{}; ::read(errors.parent.get(), &refusal, sizeof refusal) > 0) {
    throw cannot_start(job.apps[refusal.app].program.front(), refusal.error);
  }
  return processes;
}

}  // namespace weft::cli
