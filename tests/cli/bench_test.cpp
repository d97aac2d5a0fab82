// `weft bench`: what it measures, that its checks can fail, and what it refuses.
#include <nlohmann/json.hpp>

#include "cli/bench/measure.hpp"
#include "cli/bench/workload.hpp"
#include "cli/shell.hpp"
#include "plan/select/policy.hpp"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

class Bench : public ShellTest {
 protected:
  [[nodiscard]] json report_of(const std::string& command) const {
    return json::parse(output_of(command + " --iterations 1 --json"));
  }
};

TEST_F(Bench, RunsAndChecksEveryCollective) {
  const json report = report_of("weft bench all -n 3 --root 1 --sizes 24,20000 --meanwhile sleep");
  EXPECT_EQ(report["ranks"], 3);
  std::set<std::string> names;
  for (const json& result : report["results"]) {
    names.insert(result["collective"].get<std::string>());
    EXPECT_GT(result["blocking_us"], 0) << result;
    EXPECT_GE(result["exposed_us"], 0) << result;
  }
  EXPECT_EQ(names.size(), impl::all_collectives().size());
  EXPECT_EQ(report["results"].size(), 2 * names.size() - 3);  // three have no data
}

TEST_F(Bench, AddsEachTypeInPersistentRequests) {
  for (const cli::NumberType& type : cli::number_types) {
    const std::string name{type.name};
    const json report = report_of(
        "weft bench scan,reduce_scatter --persistent --sizes 9000 "
        "--meanwhile nothing --type " +
        name);
    EXPECT_EQ(report["type"], name);
    EXPECT_EQ(report["form"], "persistent");
    EXPECT_FALSE(report["results"][1].contains("exposed_us"));
  }
}

TEST_F(Bench, HandsTheDeviceAndTheExecutorToItsRanks) {
  const json report = report_of("weft bench --sizes 8 --device lo --executor inline");
  EXPECT_EQ(report["settings"],
            (json{{"WEFT_TRANSPORT", "tcp"}, {"WEFT_DEVICES", "lo"}, {"WEFT_EXECUTOR", "inline"}}));
  EXPECT_EQ(
      report_of("FI_PROVIDER=tcp weft bench --sizes 8 --device lo")["settings"]["WEFT_TRANSPORT"],
      "fabric");
}

TEST_F(Bench, IsOneRankUnderAnotherLauncher) {
  const std::string table = output_of(
      "WEFT_NODES=0,1,1 mpiexec.mpich -n 3 weft bench --sizes 32,8-20 --iterations "
      "1");
  EXPECT_THAT(table, ContainsRegex("^3 ranks on 2 nodes, double[^\n]*\ncollective [^\n]*\n"
                                   "allreduce +8 [^\n]*%\nallreduce +16 [^\n]*%\n"
                                   "allreduce +32 [^\n]*%\n$"));
  EXPECT_THAT(shell("weft run -n 1 weft bench -n 2").err, HasSubstr("leave out -n"));
  EXPECT_THAT(shell("weft run -n 2 weft bench --root 2").err, HasSubstr("the job has 2 ranks"));
}

TEST_F(Bench, FailsOnAWrongResult) {
  expect_failure(
      "WEFT_CHECKS=off mpiexec.mpich -n 1 weft bench --type int64 : -n 1 weft bench --type double",
      1, "the blocking allreduce of 8 bytes failed on rank 0: byte 0 of its output");
}

TEST_F(Bench, RefusesBadFlagsInOneLine) {
  for (const std::string sizes : {"0", "-8", "8-", "64-8", "big", ",", "65G", "8-16-32"}) {
    expect_failure("weft bench --sizes=" + sizes, 2, "rising ranges from 1 to 64G");
  }
  expect_failure("weft bench --sizes 12", 2, "no multiple of the 8 bytes of double");
  expect_failure("weft bench sum", 2, "they are barrier, fanin");
  expect_failure("weft bench --type char", 2, "int32");
  expect_failure("weft bench --root 2", 2, "the job has 2 ranks");
  expect_failure("weft bench --root first", 2, "must be a rank");
  expect_failure("weft bench --executor cat", 2, "inline");
  expect_failure("weft bench --device lo,nowhere", 2, "nowhere");
  expect_failure("weft bench -n 0", 2, "from 1 to 4096");
  expect_failure("weft bench alltoall -n 4096 --sizes 64G", 2, "MiB on a node that has");
}

TEST(BenchWorkload, NoticesAStaleAMissingOrAChangedByte) {
  const cli::NumberType& type = cli::number_types[0];
  cli::Workload work{{impl::Collective::allreduce, &type, 20'000}};
  std::vector<std::byte>& output = work.output().bytes;
  EXPECT_EQ(work.first_wrong_byte(), 0U);
  output = work.input().bytes;  // the sum over one rank
  EXPECT_EQ(work.first_wrong_byte(), std::nullopt);
  output.back() ^= std::byte{1};
  EXPECT_EQ(work.first_wrong_byte(), 19'999U);
  const std::vector<std::byte> earlier = work.input().bytes;
  work.refill();
  output = earlier;
  EXPECT_LT(work.first_wrong_byte().value_or(19'999), 100U);
}

TEST(BenchWorkload, KeepsTheSumsOfALargeJobExactInEveryType) {
  const cli::NumberType& type = cli::number_types[3];
  ASSERT_EQ(type.name, "bfloat16");
  cli::WorkloadShape shape{impl::Collective::allreduce, &type, 64, 1000};
  cli::Workload total{shape};
  const std::span sums{reinterpret_cast<bfloat16*>(total.output().bytes.data()), 32};
  std::ranges::fill(sums, bfloat16{0});
  for (int rank = 0; rank < shape.ranks; ++rank) {
    shape.self = Rank{rank};
    cli::Workload part{shape};
    const auto* term = reinterpret_cast<const bfloat16*>(part.input().bytes.data());
    for (bfloat16& sum : sums) sum = bfloat16{sum + *term++};
  }
  EXPECT_EQ(total.first_wrong_byte(), std::nullopt);
}

TEST(BenchReport, DerivesBandwidthAndOverlap) {
  cli::Measurement found{impl::Collective::alltoall, 1000, 4000, 9, 2e-6, 4e-6, 1e-6};
  EXPECT_THAT(cli::table_row(found),
              ContainsRegex("^alltoall +1000 +2.00 +2.000 +4.00 +1.00 +75%"));
  found.exposed = 5e-6;
  EXPECT_THAT(cli::table_row(found), ContainsRegex(" 5.00 +0%"));
}

}  // namespace
}  // namespace weft::test
