#include "cli/launch/stalled_reader.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace weft::cli {
namespace {

// The ticks of a suspension arrive as one. A tick also makes a long write return what it has done.
constexpr timeval tick{.tv_usec = 250'000};
constexpr int most_idle_ticks = 8;

constinit std::atomic<int> idle_ticks = 0;

void on_tick(int signal) {
  if (++idle_ticks > most_idle_ticks) ::_exit(128 + signal);
}

}  // namespace

void exit_if_reader_stalls() {
  std::signal(SIGALRM, on_tick);
  sigset_t alarm;
  ::sigemptyset(&alarm);
  ::sigaddset(&alarm, SIGALRM);
  ::sigprocmask(SIG_UNBLOCK, &alarm, nullptr);
  const itimerval ticks{.it_interval = tick, .it_value = tick};
  ::setitimer(ITIMER_REAL, &ticks, nullptr);
}

void note_reader_progress() { idle_ticks = 0; }

}  // namespace weft::cli
