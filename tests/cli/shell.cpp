#include "cli/shell.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace weft::test {
namespace {

constexpr const char* prelude = "export build='" BUILD_DIR R"sh('
unset "${!WEFT_@}"
PATH=$build/bin:$build/tests/bin:$PATH
await() { until "$@"; do sleep 0.01; done; }
lines() { [[ -f $2 && $(wc -l <"$2") == "$1" ]]; }
gone() {
  [[ -s $1 ]] || return
  for pid in $(<"$1"); do ! grep -qs '^State:.[^Z]' "/proc/$pid/status" || return; done
}
export -f await lines gone
)sh";

std::string contents(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

}  // namespace

std::vector<std::string> sorted_lines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  std::ranges::sort(lines);
  return lines;
}

ShellTest::ShellTest() : folder_{testing::TempDir() + "weft-test-XXXXXX"} {
  folder_ = std::filesystem::canonical(::mkdtemp(folder_.data()));
  std::filesystem::current_path(folder_);
}

ShellTest::~ShellTest() {
  std::filesystem::current_path("/");
  std::filesystem::remove_all(folder_);
}

Outcome ShellTest::shell(const std::string& script) const {
  write_file(".script", prelude + script);
  const int status = std::system("timeout -k 1 120 bash .script </dev/null >.out 2>.err");
  return {WEXITSTATUS(status), contents(".out"), contents(".err")};
}

std::string ShellTest::output_of(const std::string& script) const {
  const Outcome outcome = shell("set -eo pipefail\n" + script);
  EXPECT_EQ(outcome.status, 0) << script << '\n' << outcome.out << outcome.err;
  return outcome.out;
}

void ShellTest::expect_failure(const std::string& script, int status,
                               const std::string& words) const {
  SCOPED_TRACE(script);
  const Outcome outcome = shell(script);
  EXPECT_EQ(outcome.status, status);
  EXPECT_THAT(sorted_lines(outcome.err),
              testing::ElementsAre(
                  testing::AllOf(testing::StartsWith("weft: "), testing::HasSubstr(words))));
}

void ShellTest::write_file(const std::string& name, const std::string& text) const {
  std::ofstream{folder_ + "/" + name} << text;
}

}  // namespace weft::test
