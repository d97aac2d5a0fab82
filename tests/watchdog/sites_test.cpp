// How reports name a place in the program.
#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::ContainsRegex;

class Sites : public ShellTest {
 protected:
  Sites() {
    write_file("stuck.cpp", R"(#include <weft/weft.hpp>
      namespace solver {
      [[gnu::noinline]] int await_peer(weft::Communicator& world) {
        int value = 0;
        world.receive(value, weft::Rank{1 - world.rank()});
        return value;
      }
      }
      int main() {
        weft::Job job{weft::Threads::serialized};  // whatever threads a sanitizer has
        return solver::await_peer(job.world());
      })");
  }
  [[nodiscard]] std::string report_of(const std::string& script) const {
    return shell("compile() { weftc++ " + sanitizer_flags() +
                 " -O2 stuck.cpp -o 'my app' \"$@\"; }\n" + script)
        .err;
  }
};

TEST_F(Sites, AreAsExactAsTheProgramsFileAllows) {
  const std::string reports = report_of(R"(
      compile -g; cp 'my app' named; cp named bare; strip -g named; strip bare
      for app in 'my app' named bare; do timeout 60 weft run -n 2 "./$app" & done; wait)");
  EXPECT_THAT(reports, ContainsRegex("from solver::await_peer \\(stuck.cpp:5\\) for"));
  EXPECT_THAT(reports, ContainsRegex("from solver::await_peer \\(named\\+0x[0-9a-f]+\\) for"));
  EXPECT_THAT(reports, ContainsRegex("from bare\\+0x[0-9a-f]+ for"));
}

}  // namespace
}  // namespace weft::test
