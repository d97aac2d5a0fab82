// Brings the ranks' records to rank 0 through the watchdog threads, which answer whatever their
// programs are doing. A request goes up the tree of nodes. Rank 0 then merges the profiles up that
// tree, fetches each rank's trace if the job ends early, writes the files, and releases the ranks.
#pragma once

#include <atomic>

#include "watchdog/out_of_band.hpp"
#include "watchdog/records.hpp"

namespace weft::impl::watchdog {

class Collector {
 public:
  /// A job has at most one round of each kind. One that keeps going may have both.
  enum class Round : int { none, early, last };

  /// The longest that a rank should wait to be released.
  static constexpr std::chrono::seconds time_limit{10};

  Collector(const Launcher& launcher, OutOfBand& out_of_band)
      : launcher_{launcher}, out_of_band_{out_of_band} {}

  /// Before the watchdog thread starts. Without records it does nothing.
  void attach(Records& records) { records_ = &records; }

  // These are safe in a signal handler. The watchdog thread has to be woken for a request.
  void request(Round round);
  [[nodiscard]] bool is_released(Round round) const { return released_ >= round; }

  // For the watchdog thread.
  /// Acts on any request. `can_collect` is false once the job's other ranks may exit at any moment.
  void advance(bool can_collect);
  /// On rank 0 this has the early round, for a report that ends the job with this error.
  void collect_for(Errc verdict);
  void serve(OutOfBand::Call& call);

 private:
  void collect(Round round, const std::string& ended_by);
  profile::Summary gather(int end_node, Clock::time_point deadline);
  std::optional<std::uint64_t> fetch_trace(int rank, const Records::Take& take,
                                           Clock::time_point deadline);
  void hand_in_trace(OutOfBand::Call& call);
  void release_below(Round round, int end_node, Clock::time_point deadline);

  const Launcher& launcher_;
  OutOfBand& out_of_band_;
  Records* records_ = nullptr;
  std::atomic<Round> requested_ = Round::none;
  std::atomic<Round> released_ = Round::none;
  Round passed_on_ = Round::none;
};

}  // namespace weft::impl::watchdog
