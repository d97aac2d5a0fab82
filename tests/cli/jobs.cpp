#include "cli/jobs.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace weft::test {

std::string ending(const std::string& scenario, const std::string& settings, int ranks) {
  return fmt::format("env $JOB_SETTINGS {} weft run -n {} endings {}", settings, ranks, scenario);
}

void JobsTest::expect_jobs(const std::vector<ExpectedJob>& jobs, int at_once) const {
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    write_file(fmt::format("{}.job", index), jobs[index].command);
  }
  output_of(
      fmt::format("seq 0 {} | xargs -P {} -I % bash -c 'timeout -k 1 100 bash %.job >%.out 2>&1; "
                  "echo $? >%.rc'",
                  jobs.size() - 1, at_once));
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const ExpectedJob& job = jobs[index];
    const auto [status, output, ignored] =
        shell(fmt::format("cat {0}.out; exit $(<{0}.rc)", index));
    SCOPED_TRACE(job.command + '\n' + output);
    EXPECT_NE(status, 124) << "it hung";
    EXPECT_EQ(status == 0, job.succeeds) << status;
    for (const std::string& pattern : job.once) {
      const auto matches = testing::Matches(testing::MatchesRegex(pattern));
      EXPECT_EQ(std::ranges::count_if(sorted_lines(output), matches), 1) << pattern;
    }
    EXPECT_THAT(output, testing::Not(testing::ContainsRegex("Sanitizer|runtime error")));
    if (job.never.empty()) continue;
    EXPECT_THAT(output, testing::Not(testing::ContainsRegex(job.never)));
  }
}

}  // namespace weft::test
