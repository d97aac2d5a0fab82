// The judgements that are too fine to bring about in a real job.
#include <gmock/gmock.h>

#include "watchdog/collective_log.hpp"
#include "watchdog/diagnosis.hpp"
#include "watchdog/report.hpp"

namespace weft::impl::watchdog {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Ranks 0 and 1 wait for each other, and rank 2 computes.
class Deadlock : public testing::Test {
 protected:
  static Snapshot survey_after(std::uint64_t reports) {
    Snapshot snapshot{3, {{.rank = 0}, {.rank = 1}, {.rank = 2}}};
    for (const int rank : {0, 1}) {
      snapshot.states[rank].is_helpless = true;
      snapshot.states[rank].waits = {
          {.id = 7, .reports = reports, .is_on_anyone = false, .waits_for = {1 - rank}}};
    }
    return snapshot;
  }
  std::vector<int> stuck() const { return find_deadlock(earlier, later); }

  Snapshot earlier = survey_after(1);
  Snapshot later = survey_after(3);
  RankState& second = later.states[1];
};

TEST_F(Deadlock, ACycleIsFound) { EXPECT_THAT(stuck(), ElementsAre(0, 1)); }

TEST_F(Deadlock, ARankThatHasNotLookedForWorkMayFindSome) {
  second.waits[0].reports = 2;
  EXPECT_THAT(stuck(), IsEmpty());
}

TEST_F(Deadlock, AnotherWaitIsProgress) {
  second.waits[0].id = 8;
  EXPECT_THAT(stuck(), IsEmpty());
}

TEST_F(Deadlock, ARankOutsideMayEndAWildcard) {
  second.waits[0].is_on_anyone = true;
  EXPECT_THAT(stuck(), IsEmpty());
  earlier.lost = later.lost = {2};
  EXPECT_THAT(stuck(), ElementsAre(0, 1));
}

TEST_F(Deadlock, APacketOnASlowLinkMayEndIt) {
  for (Snapshot* const snapshot : {&earlier, &later}) snapshot->states[0].packets = {{1, 5, 0}};
  earlier.states[1].packets = second.packets = {{0, 0, 4}};
  EXPECT_THAT(stuck(), IsEmpty());
  earlier.states[1].packets = second.packets = {{0, 0, 5}};
  EXPECT_THAT(stuck(), ElementsAre(0, 1));
}

TEST_F(Deadlock, ARankThatHasDepartedHelpsNobody) {
  for (Snapshot* const snapshot : {&earlier, &later}) {
    snapshot->states.pop_back();
    snapshot->states[1].waits[0].waits_for = {2};
  }
  EXPECT_THAT(stuck(), IsEmpty());
  earlier.departed = later.departed = {2};
  EXPECT_THAT(stuck(), ElementsAre(0, 1));
}

/// Each rank has broadcast from these roots, and remembers three stretches.
std::optional<Report> judge(const std::vector<std::vector<int>>& roots_by_rank) {
  Snapshot snapshot;
  for (const std::vector<int>& roots : roots_by_rank) {
    CollectiveLog log{1, {}, 4};
    for (const int root : roots) {
      log.enter(Signature{.kind = Collective::bcast, .root = Rank{root}}, {"MPI_Bcast"});
    }
    snapshot.states.push_back({.rank = snapshot.ranks++, .logs = {log.copy()}});
  }
  return find_mismatch(snapshot, 1);
}

TEST(Mismatch, RanksThatAreBehindAgree) {
  EXPECT_FALSE(judge({{0, 1, 1, 2, 3, 4, 5}, {0, 1}, {}, {0, 1, 1, 2}}));
}

TEST(Mismatch, TheFirstDifferenceCountsAndTheMinorityIsBlamed) {
  const Report report = judge({{0, 0, 1, 2}, {0, 0, 0, 1}, {0, 0, 0}, {0}}).value_or(Report{});
  EXPECT_THAT(report.lines,
              ElementsAre(HasSubstr("collective 3 on"), "  ranks 1-2  MPI_Bcast(root 0)",
                          "  rank 0     MPI_Bcast(root 1)", "  rank 3     not there yet"));
  EXPECT_THAT(report.ranks, ElementsAre(0, 1, 2));
}

TEST(Mismatch, AnOrderThatIsNoLongerRecordedIsStillFound) {
  const Report report = judge({{0, 1, 2, 3, 4, 5}, {1, 0, 2, 3, 4, 5}}).value_or(Report{{""}});
  EXPECT_THAT(report.lines.front(), HasSubstr("before number 4"));
}

TEST(RankNames, ALongListIsCut) {
  const std::vector<int> ranks{0, 1, 2, 4, 6, 8, 10, 12, 14, 16, 18};
  EXPECT_EQ(name_ranks(ranks), "ranks 0-2,4,6,8,10,12,14,16,... (11 in all)");
}

}  // namespace
}  // namespace weft::impl::watchdog
