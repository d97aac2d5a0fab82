#include "runtime/termination.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace weft::impl {
namespace {

constinit std::atomic<void (*)()> before_termination = nullptr;
/// A child of `fork` inherits the handler, but has no part in the job.
constinit std::atomic<pid_t> terminating_process = 0;

bool is_handled_by(sighandler_t handler) {
  struct sigaction current{};
  return ::sigaction(SIGTERM, nullptr, &current) == 0 && current.sa_handler == handler;
}

void handle_by(sighandler_t handler) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(SIGTERM, &action, nullptr);
}

void on_termination(int /*signal*/) {
  const int saved = errno;
  if (::getpid() == terminating_process) before_termination.load()();
  // Otherwise a later handler has passed the signal on, and it decides what follows.
  if (is_handled_by(on_termination)) {
    handle_by(SIG_DFL);
    ::raise(SIGTERM);
  }
  errno = saved;
}

}  // namespace

void delay_termination(void (*last_words)()) {
  before_termination = last_words;
  terminating_process = ::getpid();
  if (is_handled_by(SIG_DFL)) handle_by(on_termination);
}

void stop_delaying_termination() {
  terminating_process = 0;
  if (is_handled_by(on_termination)) handle_by(SIG_DFL);
}

}  // namespace weft::impl
