#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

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

}  // namespace weft::impl
