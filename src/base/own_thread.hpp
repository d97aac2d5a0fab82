#pragma once

#include <semaphore.h>

#include <cerrno>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/float_modes.hpp"
#include "base/signals_blocked.hpp"

namespace weft::impl {

/// The loader may allocate a thread's exception state only at its first throw, and ends the process
/// if it cannot. That throw may be for want of memory, so a new thread claims its state at once,
/// and its starter waits for that before it takes more.
class ThreadStart {
 public:
  ThreadStart() {
    // A process's first claim may need the loader's lock, which a library's constructor holds.
    static_cast<void>(std::current_exception());
    ::sem_init(&claimed_, 0, 0);
  }
  ~ThreadStart() { ::sem_destroy(&claimed_); }
  ThreadStart(const ThreadStart&) = delete;
  ThreadStart& operator=(const ThreadStart&) = delete;

  /// This object may be gone when the call returns.
  void claim_exception_state() {
    static_cast<void>(std::current_exception());
    ::sem_post(&claimed_);
  }
  void wait() {
    while (::sem_wait(&claimed_) != 0) {
    }
  }

 private:
  sem_t claimed_{};
};

/// The one way to start a thread. It blocks the process's signals, and has the standard
/// floating-point modes with no traps. `purpose` follows "cannot start a thread". A `name` has at
/// most 15 bytes.
template <class Thread = std::thread, class Work>
Thread start_own_thread(const char* purpose, Work work, const char* name = nullptr) {
  const SignalsBlocked blocked;
  const FloatModesScope modes{FloatModes::standard};
  try {
    ThreadStart start;
    // A `std::jthread` passes its stop token.
    Thread thread{[&start, name, work = std::move(work)](const auto&... stop) {
      if (name != nullptr) ::pthread_setname_np(::pthread_self(), name);
      start.claim_exception_state();
      work(stop...);
    }};
    start.wait();
    return thread;
  } catch (const std::system_error& error) {
    errno = error.code().value();
    fail_system("cannot start a thread {}", purpose);
  }
}

}  // namespace weft::impl
