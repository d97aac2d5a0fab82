#include "process/process_table.hpp"

#include <gmock/gmock.h>

#include <climits>
#include <thread>

#include "base/error.hpp"

namespace weft::impl {
namespace {

/// Two ranks to a node.
JobInfo job_of(JobKey key, int size) {
  return {
      key, size, [key](Rank rank) { return NodeName{key, rank / 2}; },
      [key](Rank rank, std::string_view name) { return fmt::format("{}/{}/{}", key, rank, name); }};
}

TEST(ProcessTable, TheOwnJobKeepsItsRanksAndOthersFollow) {
  ProcessTable table;
  EXPECT_EQ(table.add(job_of(7, 3)), Group::range(Process{0}, 3));
  EXPECT_EQ(table.add(job_of(5, 1'000'000'000)), Group::range(Process{3}, 1'000'000'000));
  EXPECT_EQ(table.add(job_of(7, 3)), Group::range(Process{0}, 3));
  EXPECT_EQ(table.size(), 1'000'000'003);
  EXPECT_EQ(table.name_of(Process{2}), (ProcessName{7, 2}));
  EXPECT_EQ(table.name_of(Process{3}), (ProcessName{5, 0}));
  EXPECT_EQ(table.find({5, 4}), Process{7});
  EXPECT_EQ(table.lookup(Process{7}, "address"), "5/4/address");
  EXPECT_EQ(table.node_of(Process{3}), table.node_of(Process{4}));
  EXPECT_NE(table.node_of(Process{3}), table.node_of(Process{0}));
  EXPECT_EQ(table.describe(Process{2}), "rank 2");
  EXPECT_EQ(table.describe(Process{4}), "rank 1 of another job");
}

TEST(ProcessTable, RefusesUnknownNamesAndImpossibleJobs) {
  ProcessTable table;
  EXPECT_FALSE(table.find({7, 0}));
  table.add(job_of(7, 3));
  for (const ProcessName name : {ProcessName{8, 0}, {7, 3}, {7, -1}, {7, 1L << 32}}) {
    EXPECT_FALSE(table.find(name));
  }
  EXPECT_THROW(table.add(job_of(7, 4)), Error);
  EXPECT_THROW(table.add(job_of(8, 0)), Error);
  EXPECT_THROW(table.add(job_of(8, INT_MAX - 2)), Error);
  EXPECT_EQ(table.size(), 3);
}

TEST(ProcessTable, CanBeReadWhileItGrows) {
  constexpr int jobs = 200;
  ProcessTable table;
  const std::jthread adder{[&] {
    for (JobKey key = 1; key <= jobs; ++key) table.add(job_of(key, 2));
  }};
  for (int job = 0; job < jobs; ++job) {
    const ProcessName name{static_cast<JobKey>(job) + 1, 1};
    while (!table.find(name)) std::this_thread::yield();
    EXPECT_EQ(table.name_of(Process{2 * job + 1}), name);
  }
}

TEST(ProcessTable, LostAndDepartedProcessesAreGoneButOnlyALossIsAnError) {
  ProcessTable table;
  const Group all = table.add(job_of(7, 4));
  for (const int rank : {3, 1, 3}) table.record_departure(Process{rank});
  EXPECT_FALSE(table.loss_among(all, 0, table.count_losses()));
  table.record_loss({Process{2}, "first"});
  table.record_loss({Process{2}, "second"});
  EXPECT_THAT(table.list_departures(), testing::ElementsAre(1, 3));
  EXPECT_THAT(table.list_losses(), testing::ElementsAre(testing::Field(&Loss::cause, "first")));
  EXPECT_TRUE(table.loss_among(all, 0, table.count_losses()));
  for (const Process process : all.members()) EXPECT_EQ(table.is_gone(process), process != 0);
  EXPECT_FALSE(table.has_departed(Process{2}));
}

}  // namespace
}  // namespace weft::impl
