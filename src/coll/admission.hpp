// Admission control: the resources that a context's fragments may hold at once, and in what order.
#pragma once

#include <boost/intrusive/list.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "coll/scratch.hpp"
#include "plan/select/schedule.hpp"

namespace weft::impl {

struct Resources {
  /// One for each step that posts to a queue.
  std::size_t credits = 0;
  std::size_t staging_bytes = 0;
  std::size_t registrations = 0;
  std::size_t card_slots = 0;
  std::size_t card_counters = 0;
};

/// Enough for any one fragment of the schedule.
Resources needs_of(const Schedule& schedule);

/// What one fragment holds while it runs.
struct Reservation {
  /// Zero if the fragment runs from the reserve.
  Resources charged;
  Scratch staging;
};

/// A communicator's running calls. Their fragments are admitted in the order of the calls, and the
/// oldest can always run. That is the same fragment on every rank that has not finished it, so no
/// rank waits for a fragment that a peer holds back.
class CallQueue {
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
  /// For a call whose next fragment was refused admission.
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

class AdmissionControl {
 public:
  explicit AdmissionControl(const Resources& budget) : left_{budget} {}

  /// Fills `reservation` with all of `needs`, or takes nothing.
  bool try_reserve(const Resources& needs, Reservation& reservation);
  /// Falls back on the reserve, which has room for one fragment of each call entitled to it.
  void reserve_anyway(const Resources& needs, Reservation& reservation);
  void take_back(Reservation& reservation);

  /// A call that wants to begin a fragment.
  struct Candidate {
    /// Null for a call that keeps no order with others, and so has a reserve of its own.
    CallQueue* call_queue;
    CallQueue::Place& place;
    bool has_none_in_flight;
  };
  /// Reserves from the budget or from the reserve, or else leaves the call waiting in its queue.
  bool try_admit(const Candidate& call, const Resources& needs, Reservation& reservation);

 private:
  void stage(std::size_t bytes, Reservation& reservation);

  Resources left_;
  std::vector<Scratch> spare_;
  std::size_t spare_bytes_ = 0;
};

}  // namespace weft::impl
