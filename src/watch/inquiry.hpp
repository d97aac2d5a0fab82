// The chief's judgement of a job in which some rank has waited for a while. It does no I/O.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>

#include <weft/error.hpp>

#include "base/settings.hpp"
#include "watch/statement.hpp"

namespace weft::impl::watch {

struct Rules {
  Settings::Checks checks{};
  /// 0 for never.
  int stall_seconds = 0;
  int timeout_seconds = 0;
};

struct Findings {
  /// To be printed, in this order.
  std::vector<Report> reports;
  /// If not `none`, the last report ends the job.
  Errc verdict = Errc::none;
  /// Who is to raise that as an error. Nobody, if no rank is in a call that could.
  std::optional<int> raiser;
  /// The ranks that are to raise their senders' credit.
  std::vector<int> creditors;
  /// Some rank is still waiting, so another round is due.
  bool goes_on = false;
};

class Inquiry {
 public:
  using Ask = std::function<Survey(const Question&)>;

  Inquiry(const Rules& rules, Ask ask) : rules_{rules}, ask_{std::move(ask)} {}

  Findings run_round();
  /// For a job whose ranks are all leaving, and have found that some collective did not match.
  Findings audit();
  /// For the rank after the chief, which has not been surveyed for so long in spite of complaints.
  Findings judge_alone(const Statement& own, double silent_seconds);
  /// With the ledgers on which ranks wait.
  Survey survey();

 private:
  void check_ledgers(const Survey& survey, const std::vector<LedgerKey>& keys, Findings& findings);
  void check_credit(const Survey& survey, Findings& findings);
  void check_waits(const Survey& survey, Findings& findings);
  void convict(Errc verdict, Report report, const Survey& survey, Findings& findings) const;

  Rules rules_;
  Ask ask_;
  std::vector<LedgerKey> open_ledgers_;
  Survey earlier_;
  /// A communicator gets one warning, since all its later hashes differ too.
  std::set<LedgerKey> warned_of_;
  /// The wait at which the next report of a stall is due. It doubles while the stall lasts.
  double next_stall_ = 0;
  bool has_raised_credit_ = false;
};

}  // namespace weft::impl::watch
