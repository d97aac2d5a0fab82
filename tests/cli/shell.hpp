// Tests that use the commands as a user does: from a shell, in an empty folder.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <vector>

namespace weft::test {

/// As -fsanitize takes them; empty in a plain build.
inline constexpr std::string_view sanitizers{SANITIZERS};

/// What a program needs in order to load the library.
inline std::string sanitizer_flags() {
  return sanitizers.empty() ? "" : "-fsanitize=" + std::string{sanitizers};
}

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

std::vector<std::string> sorted_lines(const std::string& text);

class ShellTest : public testing::Test {
 protected:
  ShellTest();
  ~ShellTest() override;

  /// Runs a bash script with the build's commands and `rank_program` on PATH. It can use:
  ///   $build           the build tree
  ///   await COMMAND    repeats the command until it succeeds
  ///   lines N FILE     succeeds if the file has that many lines
  ///   gone FILE        succeeds if no process is running whose id is in the file
  [[nodiscard]] Outcome shell(const std::string& script) const;
  /// The output of a script that must succeed.
  std::string output_of(const std::string& script) const;
  /// The script must end with this status and one line on stderr, which starts with `weft: `.
  void expect_failure(const std::string& script, int status, const std::string& words) const;

  void write_file(const std::string& name, const std::string& text) const;
  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  std::string folder_;
};

}  // namespace weft::test
