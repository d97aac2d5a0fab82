// What a context's fragments may hold at once, and the order in which they get it.
#pragma once

#include <boost/intrusive/list.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/scratch.hpp"
#include "plan/schedule.hpp"

namespace weft::impl {

struct Amounts {
  /// One for each step that posts to a queue.
  std::size_t credits = 0;
  std::size_t staging_bytes = 0;
  std::size_t registrations = 0;
  std::size_t card_slots = 0;
  std::size_t card_counters = 0;
};

/// Enough for any one fragment of the schedule.
Amounts needs_of(const Schedule& schedule);

/// What one fragment holds while it runs.
struct Grant {
  /// Nothing, if it runs from the reserve.
  Amounts charged;
  Scratch staging;
};

/// A communicator's running calls. Their fragments wait for supplies in the order of the calls, and
/// the oldest can always run. That is the same fragment on every rank that has not finished it, so
/// no rank waits for one that a peer holds back.
class CallLine {
  using Hook = boost::intrusive::list_member_hook<>;

 public:
  struct Place {
    std::uint64_t number = 0;
    Hook running;
    Hook pending;
  };

  /// A call starts out pending, so that first fragments begin in the order of their calls.
  void join(Place& place) {
    place.number = joined_++;
    running_.push_back(place);
    pending_.push_back(place);
  }
  void leave(Place& place) {
    stop_waiting(place);
    running_.erase(running_.iterator_to(place));
  }

  [[nodiscard]] bool is_oldest(const Place& place) const { return &running_.front() == &place; }
  [[nodiscard]] bool has_turn(const Place& place) const {
    return pending_.empty() || pending_.front().number >= place.number;
  }
  /// Its next fragment has been refused.
  void wait(Place& place);
  void stop_waiting(Place& place) {
    if (place.pending.is_linked()) pending_.erase(pending_.iterator_to(place));
  }

 private:
  template <Hook Place::* Member>
  using List = boost::intrusive::list<Place, boost::intrusive::member_hook<Place, Hook, Member>>;

  std::uint64_t joined_ = 0;
  List<&Place::running> running_;
  List<&Place::pending> pending_;
};

class Supplies {
 public:
  explicit Supplies(const Amounts& budget) : left_{budget} {}

  /// Fills `grant` with all of `needs`, or takes nothing.
  bool try_grant(const Amounts& needs, Grant& grant);
  /// From the reserve, which has room for one fragment of each caller that has a right to it.
  void grant_anyway(const Amounts& needs, Grant& grant);
  void take_back(Grant& grant);

  /// A call that wants to begin a fragment.
  struct Applicant {
    /// Null for one that keeps no order with others, and so has a reserve of its own.
    CallLine* line;
    CallLine::Place& place;
    bool has_none_in_flight;
  };
  /// Grants in either way, or leaves the call waiting in its line.
  bool try_admit(const Applicant& call, const Amounts& needs, Grant& grant);

 private:
  void stage(std::size_t bytes, Grant& grant);

  Amounts left_;
  std::vector<Scratch> spare_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace weft::impl
