#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace weft::impl {

/// A step of some rank, numbered over all ranks' plans.
using Event = std::int32_t;

inline constexpr Event no_event = -1;

/// All ranks' steps for one fragment, and what must come before what in every execution.
class Trace {
 public:
  /// Pairs each receive with its send, and each wait with its signal.
  explicit Trace(std::span<const Plan* const> plans);

  /// An order in which the steps can finish, or a deadlock. A send comes before its receive.
  [[nodiscard]] std::vector<Event> run();

  /// After `run`: whether `earlier` has always finished when `later` first touches memory.
  [[nodiscard]] bool precedes(Event earlier, Event later);
  /// For each rank, whether it has always entered the call when `rank` leaves it.
  [[nodiscard]] std::vector<bool> heard_by(int rank);
  /// For each rank, whether it has always entered the call when `event` starts.
  [[nodiscard]] std::vector<bool> heard_before(Event event);

  [[nodiscard]] Event size() const { return static_cast<Event>(nodes_.size()); }
  [[nodiscard]] int rank_of(Event event) const { return nodes_[event].rank; }
  [[nodiscard]] const Step& step_of(Event event) const { return *nodes_[event].step; }
  /// The other end of a message, or the signal of a wait.
  [[nodiscard]] Event partner_of(Event event) const { return nodes_[event].partner; }
  [[nodiscard]] std::string describe(Event event) const;

 private:
  struct Node {
    int rank;
    const Step* step;
    Event partner = no_event;
    std::vector<Event> dependencies;
    /// Its place in the order of `run`, or -1 while it has not finished.
    int finished_at = -1;
    std::uint32_t last_search = 0;
  };

  void add_plan(int rank, const Plan& plan);
  void pair_steps();
  [[nodiscard]] std::vector<Event> blockers_of(Event event) const;
  [[noreturn]] void report_deadlock(Event stuck) const;
  /// Visits what finishes before `from`, nearest first, until `visit` returns true. Steps that
  /// finished before `horizon` are passed over.
  bool search_back(std::vector<Event> from, int horizon, auto visit);
  [[nodiscard]] std::vector<bool> heard_in(std::vector<Event> events, int rank);

  std::vector<Node> nodes_;
  std::vector<Event> first_of_rank_;
  std::vector<bool> runs_in_order_;
  std::uint32_t searches_ = 0;
};

}  // namespace weft::impl
