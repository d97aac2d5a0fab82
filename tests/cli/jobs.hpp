// Runs jobs side by side, since they spend their time waiting, and checks what each has said.
#pragma once

#include <string>
#include <vector>

#include "cli/shell.hpp"

namespace weft::test {

struct ExpectedJob {
  /// For bash.
  std::string command;
  bool succeeds = false;
  /// Regular expressions, each of which must match exactly one whole line of its output.
  std::vector<std::string> once;
  /// One that must match no part of it, unless it is empty.
  std::string never;
};

/// The command that runs a scenario of endings.cpp.
std::string ending(const std::string& scenario, const std::string& settings = "", int ranks = 2);

class JobsTest : public ShellTest {
 protected:
  void expect_jobs(const std::vector<ExpectedJob>& jobs, int at_once = 6) const;
};

}  // namespace weft::test
