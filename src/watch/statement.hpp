// What a process says of itself when the job is surveyed. Ranks are those of the job's world.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/long_wait.hpp"

namespace weft::impl::watch {

struct PastCall {
  std::string name;
  /// As "solver+0x1a2f"; empty if it is not known.
  std::string site;
  std::uint64_t repeats = 1;
};

struct Wait {
  PastCall call;
  std::string what;
  double seconds = 0;
  /// Tells it from the process's other waits, earlier and later.
  std::int64_t id = 0;
  std::uint64_t reports = 0;
  bool is_on_anyone = true;
  std::vector<int> helpers;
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

struct LedgerCopy {
  LedgerKey key = 0;
  std::string name;
  std::uint64_t count = 0;
  std::uint64_t hash = 0;
  /// The latest, oldest first. Once the process can call no more, one more stands for its end.
  std::vector<Stretch> stretches;
};

struct Statement {
  int rank = 0;
  int pid = 0;
  std::string host;
  std::string program;
  /// Oldest first.
  std::vector<PastCall> calls;
  bool is_inside = false;
  /// Since it last was in a call, or entered this one.
  double unchanged_seconds = 0;
  /// For so long it has tested again and again, and nothing has happened.
  double polling_seconds = 0;
  std::vector<Wait> waits;
  std::uint64_t bytes = 0;
  double waited_seconds = 0;
  /// Since it last went on after it had been stopped. Negative if it never was.
  double resumed_seconds = -1;

  /// It has waited long enough for a survey.
  bool is_uneasy = false;
  /// It waits, and has no callback or transfer of its own under way.
  bool is_quiet = false;
  /// Nor has it another thread, so only a peer can end its waits.
  bool is_helpless = false;
  /// It holds up a send for want of credit, and has some in reserve.
  bool can_raise_credit = false;
  bool is_leaving = false;
  std::uint64_t moves = 0;
  std::vector<PacketCount> packets;

  /// The communicators on which it has waited for a while.
  std::vector<LedgerKey> open_ledgers;
  /// Those that were asked for.
  std::vector<LedgerCopy> ledgers;
};

/// The answers of a job's ranks, in order. Those that did not answer are missing.
struct Survey {
  int ranks = 0;
  std::vector<Statement> statements;
  /// Both ascending.
  std::vector<int> lost;
  std::vector<int> departed;
};

struct Question {
  std::vector<LedgerKey> ledgers;
  /// Every ledger is wanted, without its stretches.
  bool is_audit = false;
};

inline const LedgerCopy* ledger_in(const Statement& statement, LedgerKey key) {
  const auto found = std::ranges::find(statement.ledgers, key, &LedgerCopy::key);
  return found != statement.ledgers.end() ? &*found : nullptr;
}

/// Something to tell the user, in lines.
struct Report {
  std::vector<std::string> lines;
  /// The ranks that it is about, the likeliest culprits first.
  std::vector<int> ranks;
};

}  // namespace weft::impl::watch
