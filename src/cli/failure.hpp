#pragma once

#include <fmt/core.h>

#include <exception>
#include <stdexcept>
#include <string>

#include "base/log.hpp"

namespace weft::cli {

/// A reason to stop, with the exit status that it calls for.
class Failure : public std::runtime_error {
 public:
  static constexpr int bad_usage = 2;

  template <class... Args>
  Failure(int status, fmt::format_string<Args...> format, Args... args)
      : std::runtime_error{fmt::format(format, std::move(args)...)}, status_{status} {}

  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// Runs `work` for its exit status. What it throws becomes one line and a status that is not 0.
template <class Work>
int exit_status_of(Work work) noexcept {
  try {
    return work();
  } catch (const std::exception& error) {
    impl::log_line("{}", error.what());
    const auto* const failure = dynamic_cast<const Failure*>(&error);
    return failure != nullptr ? failure->status() : 1;
  }
}

}  // namespace weft::cli
