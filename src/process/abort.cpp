#include "process/abort.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <ctime>
#include <iterator>

#include "process/output.hpp"
#include "process/place.hpp"

// The C library's `clone` by its other name, which no sanitizer mistakes for a fork.
extern "C" int __clone(int (*start)(void*), void* stack, int flags, void* argument, ...);

// The deadline's thread is unknown to the C library and the sanitizers, and has no thread-local
// storage of its own. So the code that it runs makes only bare system calls.
#define WEFT_BARE __attribute__((no_sanitize("address", "thread", "undefined")))

namespace weft::impl {
namespace {

// Waits are counted in steps, so that a suspension of any length costs one step.
constexpr long step_nanoseconds = 100'000'000;
constexpr int steps_to_deadline = 30;
constexpr int steps_for_launcher = 10;

constinit std::atomic<int> abort_socket = -1;

struct Ending {
  int status;
  int socket;
  char request[32];
  std::size_t request_length;
};

Ending ending_for(int code) {
  Ending ending{.status = abort_status(code), .socket = abort_socket};
  // Hydra leaves the other ranks waiting for a rank that exits before it has joined.
  if (ending.socket < 0) ending.socket = offered_pmi_socket();
  // Hydra would exit with 0 for a code of 256.
  ending.request_length =
      fmt::format_to_n(ending.request, sizeof ending.request, "cmd=abort exitcode={}\n",
                       code % 256 == 0 ? ending.status : code)
          .size;
  return ending;
}

/// Ends early if the socket hangs up.
WEFT_BARE void wait_steps(int steps, int socket) {
  pollfd hang_up{.fd = socket, .events = POLLRDHUP};
  for (; steps > 0 && hang_up.revents == 0; --steps) {
    timespec step{.tv_nsec = step_nanoseconds};
    ::syscall(SYS_ppoll, &hang_up, 1L, &step, nullptr, 0L);
  }
}

[[noreturn]] WEFT_BARE void end_now(const Ending& ending) {
  const long sent = ::syscall(SYS_sendto, ending.socket, ending.request, ending.request_length,
                              MSG_NOSIGNAL | MSG_DONTWAIT, nullptr, 0);
  // Give the launcher time to end this process, or it may report the exit as a crash.
  if (sent > 0) wait_steps(steps_for_launcher, ending.socket);
  while (true) ::syscall(SYS_exit_group, ending.status);
}

[[noreturn]] WEFT_BARE int end_at_deadline(void* ending) {
  wait_steps(steps_to_deadline, -1);
  end_now(*static_cast<const Ending*>(ending));
}

}  // namespace

void set_abort_socket(int socket) { abort_socket = socket; }

// pthread_create allocates and takes locks. A timer's signal would lose the code, and does not end
// the first process of a PID namespace. If there is no thread to be had, the abort goes on without.
void start_abort_deadline(int code) {
  static constinit std::atomic<bool> has_started = false;
  static constinit Ending ending{};
  alignas(16) static std::byte stack[64 << 10];
  if (has_started.exchange(true)) return;
  ending = ending_for(code);

  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  __clone(end_at_deadline, std::end(stack),
          CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM,
          &ending);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void prepare_abort(int code) {
  static constinit std::atomic<bool> is_prepared = false;
  start_abort_deadline(code);
  if (is_prepared.exchange(true)) {
    // The first caller is flushing, unless this is a signal handler that has interrupted it.
    Ending ending = ending_for(code);
    end_at_deadline(&ending);
  }
  flush_all_output();
  let_output_drain();
}

void abort_process(int code) {
  prepare_abort(code);
  end_now(ending_for(code));
}

}  // namespace weft::impl
