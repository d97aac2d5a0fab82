#pragma once

#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "base/signals_blocked.hpp"

namespace weft::impl {

/// `purpose` follows "cannot start a thread".
template <class Work>
std::thread start_own_thread(const char* purpose, Work work) {
  const SignalsBlocked blocked;
  try {
    return std::thread{std::move(work)};
  } catch (const std::system_error& error) {
    errno = error.code().value();
    fail_system("cannot start a thread {}", purpose);
  }
}

}  // namespace weft::impl
