#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "plan/ir/plan.hpp"

namespace weft::impl {

/// A step of some rank, numbered over all ranks' plans.
using EventId = std::int32_t;

inline constexpr EventId no_event = -1;

/// All ranks' steps for one fragment, and what must come before what in every execution.
class Trace {
 public:
  /// Pairs each receive with its send, and each wait with its signal.
  explicit Trace(std::span<const Plan* const> plans);

  /// An order in which the steps can finish, or a deadlock. A send comes before its receive.
  [[nodiscard]] std::vector<EventId> run();

  /// After `run`: whether `earlier` has always finished when `later` first touches memory.
  [[nodiscard]] bool precedes(EventId earlier, EventId later);
  /// For each rank, whether it has always entered the call when `rank` leaves it.
  [[nodiscard]] std::vector<bool> heard_by(int rank);
  /// For each rank, whether it has always entered the call when `event` starts.
  [[nodiscard]] std::vector<bool> heard_before(EventId event);

  [[nodiscard]] EventId size() const { return static_cast<EventId>(nodes_.size()); }
  [[nodiscard]] int rank_of(EventId event) const { return nodes_[event].rank; }
  [[nodiscard]] const Step& step_of(EventId event) const { return *nodes_[event].step; }
  /// The other end of a message, or the signal of a wait.
  [[nodiscard]] EventId partner_of(EventId event) const { return nodes_[event].partner; }
  [[nodiscard]] std::string describe(EventId event) const;

 private:
  struct Node {
    int rank;
    const Step* step;
    EventId partner = no_event;
    std::vector<EventId> dependencies;
    /// Its place in the order of `run`, or -1 while it has not finished.
    int finished_at = -1;
    std::uint32_t last_search = 0;
  };

  void add_plan(int rank, const Plan& plan);
  void pair_steps();
  [[nodiscard]] std::vector<EventId> blockers_of(EventId event) const;
  [[noreturn]] void report_deadlock(EventId stuck) const;
  /// Visits what finishes before `from`, nearest first, until `visit` returns true. Steps that
  /// finished before `horizon` are passed over.
  bool search_back(std::vector<EventId> from, int horizon, auto visit);
  [[nodiscard]] std::vector<bool> heard_in(std::vector<EventId> events, int rank);

  std::vector<Node> nodes_;
  std::vector<EventId> first_of_rank_;
  std::vector<bool> runs_in_order_;
  std::uint32_t searches_ = 0;
};

}  // namespace weft::impl
