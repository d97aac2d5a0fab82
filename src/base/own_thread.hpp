#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <cerrno>
#include <csignal>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/float_modes.hpp"

namespace weft::impl {

/// For starting a thread: signals that are sent to the process are for the program's own threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked{};
    ::sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF}) {
      ::sigdelset(&blocked, fault);
    }
    ::pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t before_{};
};

/// The one way to start a thread. It blocks the process's signals, and has the standard
/// floating-point modes with no traps. `purpose` follows "cannot start a thread". A `name` has at
/// most 15 bytes.
template <class Thread = std::thread, class Work>
Thread start_own_thread(const char* purpose, Work work, const char* name = nullptr) {
  const SignalsBlocked blocked;
  const FloatModesScope modes{FloatModes::standard};
  // The loader may allocate a thread's exception state only at its first throw, and ends the
  // process if it cannot. That throw may be for want of memory, so a new thread claims its state at
  // once, and its starter waits for that before it takes more. The starter claims first, since a
  // process's first claim may need the loader's lock, which a library's constructor holds.
  static_cast<void>(std::current_exception());
  sem_t claimed{};
  ::sem_init(&claimed, 0, 0);
  try {
    // A `std::jthread` passes its stop token.
    Thread thread{[&claimed, name, work = std::move(work)](const auto&... stop) {
      if (name != nullptr) ::pthread_setname_np(::pthread_self(), name);
      static_cast<void>(std::current_exception());
      ::sem_post(&claimed);
      work(stop...);
    }};
    while (::sem_wait(&claimed) != 0) {
    }
    ::sem_destroy(&claimed);
    return thread;
  } catch (const std::system_error& error) {
    errno = error.code().value();
    fail_system("cannot start a thread {}", purpose);
  }
}

}  // namespace weft::impl
