// Jobs that meet through a program's own store, and the variables by which PyTorch's finds them.
#include <algorithm>

#include "cli/shell.hpp"

namespace weft::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;

class Stores : public ShellTest {
 protected:
  /// No launcher starts these ranks.
  std::vector<std::string> lines_of(int ranks, int size, const std::string& scenario,
                                    const std::string& settings = "") {
    return sorted_lines(
        output_of("for rank in $(seq 0 " + std::to_string(ranks - 1) + "); do env $JOB_SETTINGS " +
                  settings + " timeout 100 $build/tests/bin/store_job " + std::to_string(++jobs_) +
                  " $rank " + std::to_string(size) + " " + scenario + " & done; wait"));
  }

 private:
  int jobs_ = 0;
};

TEST_F(Stores, RanksMeetTwice) {
  for (const char* const settings : {"", "WEFT_NODES=0,1,1"}) {
    EXPECT_THAT(
        lines_of(3, 3, "plain", settings),
        ElementsAre("first: 6", "first: 6", "first: 6", "second: 2", "second: 2", "second: 2"));
  }
  EXPECT_THAT(lines_of(1, 1, "plain"), ElementsAre("first: 1", "second: 0"));
}

TEST_F(Stores, AFenceHasMoreThanOneLevel) {
  const std::vector<std::string> lines = lines_of(19, 19, "plain");
  EXPECT_EQ(std::ranges::count(lines, "first: 190"), 19);
  EXPECT_EQ(std::ranges::count(lines, "second: 18"), 19);
}

TEST_F(Stores, SurvivorsGoOn) {
  const auto error = HasSubstr("rank 2 is lost");
  EXPECT_THAT(lines_of(3, 3, "loss"), ElementsAre("first: 6", "first: 6", "first: 6",
                                                  "survivors: 2", "survivors: 2", error, error));
}

TEST_F(Stores, ErrorsNameTheirCause) {
  EXPECT_THAT(
      lines_of(1, 2, "absent"),
      ElementsAre("caught: weft::Job: the store failed to get weft/1/host: nobody has set it"));
  EXPECT_THAT(lines_of(1, 0, "plain"), ElementsAre(HasSubstr("rank 0 is not among the 0 ranks")));
  EXPECT_THAT(lines_of(1, 1, "resize"),
              ElementsAre(HasSubstr("is rank 0 of 1 for life"), "first: 1"));
}

TEST_F(Stores, NoRankWaitsForEverForOneWithOtherSettings) {
  EXPECT_THAT(
      lines_of(2, 2, "plain", "WEFT_JOIN_TIMEOUT=1 WEFT_CONTEXTS=$((rank + 1))"),
      testing::UnorderedElementsAre(HasSubstr("WEFT_CONTEXTS"), HasSubstr("failed to start")));
}

TEST_F(Stores, RanksGetTheVariablesOfPyTorch) {
  const std::string show =
      " sh -c 'echo $MASTER_ADDR:$MASTER_PORT $RANK/$WORLD_SIZE $LOCAL_RANK/$LOCAL_WORLD_SIZE'";
  // The last job runs inside a rank of another.
  for (const std::string launcher :
       {"weft run -n 2", "mpiexec.mpich -n 2 weft exec", "weft run -n 1 weft run -n 2"}) {
    const std::vector<std::string> lines = sorted_lines(output_of(launcher + show));
    ASSERT_THAT(lines, ElementsAre(MatchesRegex(R"(127\.0\.0\.1:[0-9]{4,5} 0/2 0/2)"),
                                   HasSubstr(" 1/2 1/2")));
    EXPECT_EQ(lines[0].substr(0, lines[0].find(' ')), lines[1].substr(0, lines[1].find(' ')));
  }
  EXPECT_EQ(output_of("MASTER_ADDR=head MASTER_PORT=7 LOCAL_RANK=3 weft run -n 1" + show),
            "head:7 0/1 3/1\n");
  EXPECT_THAT(output_of("SLURM_STEP_NUM_TASKS=11 SLURM_PROCID=9 SLURM_LOCALID=1 SLURM_NODEID=2 "
                        "SLURM_STEP_TASKS_PER_NODE='4(x2),3' "
                        "SLURM_STEP_NODELIST='r[1-2]n[07,09],login' weft exec" +
                        show),
              MatchesRegex("r1n07:2[0-9]{4} 9/11 1/3\n"));
}

}  // namespace
}  // namespace weft::test
