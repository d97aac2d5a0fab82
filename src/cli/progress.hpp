#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

#include "base/file_descriptor.hpp"

namespace weft::cli {

/// Says what a long command is doing, in a line that vanishes with this object. It shows only if
/// stderr is a terminal, and nothing else may be printed meanwhile.
class Progress {
 public:
  /// Of a job's ranks only one `speaks`.
  Progress(bool speaks, const std::string& activity)
      : is_shown_{speaks && ::isatty(STDERR_FILENO) != 0} {
    if (!is_shown_) return;
    std::fflush(stdout);
    impl::write_all(STDERR_FILENO, activity + " ...");
  }
  explicit Progress(const std::string& activity) : Progress{true, activity} {}
  ~Progress() {
    if (is_shown_) impl::write_all(STDERR_FILENO, "\r\x1b[K");
  }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

 private:
  bool is_shown_;
};

}  // namespace weft::cli
