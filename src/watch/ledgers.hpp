// The ledgers of all of a process's communicators. Any thread may call these.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "watch/ledger.hpp"

namespace weft::impl::watch {

class Ledgers {
 public:
  /// Among the communicator's `size` ranks, exactly one must be the first.
  Ledger& open(LedgerKey key, const CallSite& maker, int size, bool is_first);
  /// Its communicator has gone. It is kept for a while, for reports.
  void retire(Ledger& ledger);

  /// Closes all but `spared`, and returns this process's share of a sum that is 0 over the job if
  /// all ranks have agreed on every collective of every communicator.
  std::uint64_t close_all(const Ledger& spared, const CallSite& call);

  [[nodiscard]] std::vector<LedgerCopy> answer(const Question& question) const;
  /// Those with a collective behind a request, and none that has ended in the last `looks` calls.
  std::vector<LedgerKey> look_for_idle(int looks);

 private:
  struct Kept {
    std::unique_ptr<Ledger> ledger;
    /// These add up to 0 over its ranks.
    std::uint64_t weight = 0;
    bool is_retired = false;
    std::uint64_t ended_at_last_look = 0;
    int idle_looks = 0;
  };

  static std::uint64_t share_of(const Kept& kept);

  mutable std::mutex mutex_;
  std::unordered_map<LedgerKey, Kept> kept_;
  /// Oldest first.
  std::deque<LedgerKey> retired_;
  /// Of those that are no longer kept.
  std::uint64_t forgotten_shares_ = 0;
};

}  // namespace weft::impl::watch
