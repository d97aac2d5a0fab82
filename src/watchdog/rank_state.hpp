// What a process reports of itself to the watchdog. Ranks are those of the job's world.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/long_wait.hpp"
#include "watchdog/rank_set.hpp"

namespace weft::impl::watchdog {

struct PastCall {
  std::string name;
  /// From `describe_site`; empty if it is not known.
  std::string site;
  std::uint64_t repeats = 1;
};

struct Wait {
  PastCall call;
  std::string what;
  double seconds = 0;
  /// Tells this wait from the process's others, earlier and later.
  std::int64_t id = 0;
  std::uint64_t reports = 0;
  bool is_on_anyone = true;
  std::vector<int> waits_for;
};

/// Collectives `first` to `last` of a communicator, counted from 1, which all had one signature.
struct Stretch {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t digest = 0;
  /// Of all collectives before `first`.
  std::uint64_t hash_before = 0;
  /// As "MPI_Bcast(40 bytes, root 0)".
  std::string call;
  std::string site;
};

struct CollectiveLogCopy {
  LogKey key = 0;
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t hash = 0;
  /// The latest stretches, oldest first. Once the log is closed, an extra stretch marks its end.
  std::vector<Stretch> stretches;
};

struct RankState {
  int rank = 0;
  int pid = 0;
  std::string host;
  std::string program;
  /// Oldest first.
  std::vector<PastCall> calls;
  bool is_inside = false;
  /// Since the process was last in a call, or entered the current call.
  double unchanged_seconds = 0;
  /// How long the process has been testing in a loop with no progress.
  double polling_seconds = 0;
  std::vector<Wait> waits;
  std::uint64_t bytes = 0;
  double waited_seconds = 0;
  /// Since the process last resumed after being stopped. Negative if it never was.
  double resumed_seconds = -1;

  /// The process has waited long enough for a survey of the job.
  bool is_uneasy = false;
  /// The process waits, and has no callback or transfer of its own under way.
  bool is_quiet = false;
  /// The process is quiet and has no other thread, so only a peer can end its waits.
  bool is_helpless = false;
  /// The process holds up a peer's send for want of credit, and has credit in reserve.
  bool can_raise_credit = false;
  bool is_leaving = false;
  /// The process has been in the same waits, and looked for work in vain, through two surveys.
  bool has_stood_still = false;
  std::uint64_t moves = 0;
  std::vector<PacketCount> packets;

  /// The communicators on which the process has waited for a while.
  std::vector<LogKey> open_logs;
  /// The collective logs that were asked for.
  std::vector<CollectiveLogCopy> logs;
};

struct Question {
  /// Counts the coordinator's rounds. It is 0 in all but the first survey of each.
  std::uint64_t round = 0;
  /// While some rank waits, the next round comes within this time.
  int milliseconds_to_next = 0;
  std::vector<LogKey> logs;
  /// Every collective log is wanted, without its stretches.
  bool is_audit = false;
  bool wants_activities = false;
  /// For `weft status`. Only this makes a summary grow with the job.
  bool wants_states = false;
  /// These ranks are to raise their senders' credit.
  RankSet creditors;
  /// If there are any, a state is to have only its waits, and its packets with these ranks.
  RankSet suspects;
};

inline bool is_waiting(const RankState& state) {
  return !state.waits.empty() || state.polling_seconds > 0;
}

inline const CollectiveLogCopy* log_in(const RankState& state, LogKey key) {
  const auto found = std::ranges::find(state.logs, key, &CollectiveLogCopy::key);
  return found != state.logs.end() ? &*found : nullptr;
}

/// Something to tell the user, in lines.
struct Report {
  std::vector<std::string> lines;
  /// The ranks that the report is about, the likeliest culprits first.
  std::vector<int> ranks;
};

}  // namespace weft::impl::watchdog
