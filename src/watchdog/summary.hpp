// What a survey brings to the coordinator. Each rank's summary is merged into its leader's, and so
// on up the tree, in space that does not grow with the job. Nothing here does I/O.
#pragma once

#include <string>
#include <vector>

#include "watchdog/rank_state.hpp"

namespace weft::impl::watchdog {

/// Ranks whose logs of one communicator are equal in every detail.
struct LogGroup {
  /// In a summary it has only the stretch of its latest collective.
  CollectiveLogCopy log;
  std::uint64_t likeness = 0;
  RankSet ranks;
  /// One of them has waited on the communicator for a while.
  bool is_open = false;
};

/// Ranks that are doing the same.
struct RankActivity {
  std::string text;
  bool is_waiting = false;
  RankSet ranks;
};

struct Summary {
  void add(Summary other, const Question& question);

  RankSet waiting;
  RankSet busy;
  /// They are in the job and did not answer.
  RankSet silent;
  bool is_uneasy = false;

  /// They are quiet and have stood still.
  RankSet stuck;
  // Of the stuck ranks: those that know whom they wait for, and those with the flags of `RankState`
  // of these names.
  RankSet stuck_on_few;
  RankSet can_raise_credit;
  int helpless = 0;
  int leaving = 0;
  /// A sum of hashes, in which each pair's counts cancel if no packet is in flight between them.
  std::uint64_t packets_in_flight = 0;
  /// Stays the same while all ranks stay in their waits, or out of them.
  std::uint64_t fingerprint = 0;

  double longest_wait = 0;
  double longest_polling = 0;
  /// The calls of those two, with their sites.
  std::string waiting_call;
  std::string polling_call;
  /// Since any rank last began a call, apart from tests in vain. Negative for no rank.
  double unchanged_seconds = -1;
  /// Since any rank last resumed after being stopped. Negative if none was.
  double resumed_seconds = -1;

  /// Some of the communicators on which ranks have waited for a while; others in another round.
  std::vector<LogKey> open_logs;
  /// For the logs that were asked for, in the order of their keys.
  std::vector<LogGroup> logs;
  /// On request: the commonest, those of busy ranks first. The others are only counted.
  std::vector<RankActivity> activities;
  int other_activities = 0;
  /// On request, in any order.
  std::vector<RankState> states;
};

/// A summary of the whole job.
struct Snapshot {
  [[nodiscard]] int count_live() const {
    return ranks - static_cast<int>(lost.size() + departed.size());
  }

  int ranks = 0;
  Summary summary;
  /// Both ascending.
  std::vector<int> lost;
  std::vector<int> departed;
};

/// Answers for one rank. It remembers the rank's state from one round to the next.
class Respondent {
 public:
  Summary summarize(RankState now, const Question& question);
  /// For a rank that the coordinator asks by itself.
  [[nodiscard]] RankState detail(RankState now, const Question& question) const;

 private:
  RankState earlier_;
  /// In both of the last two rounds.
  bool was_helpless_ = false;
  std::uint64_t round_ = 0;
};

}  // namespace weft::impl::watchdog
