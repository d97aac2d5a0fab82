// A communicator's shared slots, on which its collectives inside a node run.
//
// Each fragment takes a ring's next tick, which gives every member one slot. A member finishes
// its ticks in order and publishes the last; a slot is written again only when all have finished
// the tick that last used it. Counters hold ticks, so they only grow and nothing is ever reset.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "plan/schedule.hpp"
#include "transport/shm/milestone.hpp"
#include "transport/shm/node.hpp"
#include "transport/shm/noticeboard.hpp"
#include "transport/shm/shared_stores.hpp"

namespace weft::impl {

/// The members' slots for one tick.
class SlotRow {
 public:
  SlotRow() = default;

  [[nodiscard]] std::byte* data(std::uint32_t member) const { return slot(member) + data_offset_; }
  [[nodiscard]] Counter& counter(std::uint32_t member, std::uint16_t index) const {
    // The later counters have lines at the slot's end, clear of any data.
    const std::size_t offset = index == 0 ? 0 : stride_ - index * cache_line;
    return *reinterpret_cast<Counter*>(slot(member) + offset);
  }

 private:
  friend class SlotRing;

  [[nodiscard]] std::byte* slot(std::uint32_t member) const {
    const std::uint32_t lane = member + rotation_;
    return start_ + (lane < members_ ? lane : lane - members_) * stride_;
  }

  std::byte* start_ = nullptr;
  std::size_t stride_ = 0;
  std::size_t data_offset_ = 0;
  std::uint32_t members_ = 0;
  std::uint32_t rotation_ = 0;
};

class SlotRing {
 public:
  static std::size_t size_for(RingShape shape, int members);

  /// The number of slots must be a power of two.
  SlotRing(std::byte* memory, RingShape shape, int members, Rank self);

  /// The first of the next `count` ticks. Called in the order of the communicator's collectives.
  Tick take(std::size_t count) { return std::exchange(next_, next_ + count); }

  /// This member has finished all earlier ticks. Whoever sees that alone uses what follows.
  [[nodiscard]] Milestone turn_of(Tick tick) const { return {&finished_[self_].tick, tick - 1}; }
  /// Whether this member may write its slot; if not, `laggard` says what to wait for.
  bool is_free(Tick tick, Milestone& laggard) {
    return tick <= slowest_ + slots_ || refresh_slowest(tick, laggard);
  }
  void finish(Tick tick) { finished_[self_].tick.store(tick, std::memory_order_release); }

  [[nodiscard]] SlotRow row(Tick tick, std::size_t fragment_size) const {
    SlotRow row;
    row.start_ = rows_ + (tick & (slots_ - 1)) * members_ * stride_;
    row.stride_ = stride_;
    // A few bytes travel in counter 0's line. More would be written while readers poll that line.
    row.data_offset_ = fragment_size <= cache_line - beside_counter ? beside_counter : line_pair;
    row.members_ = members_;
    // Slots change hands each lap, so that a member writes lines that it has just read.
    row.rotation_ = static_cast<std::uint32_t>(tick >> lap_shift_) % members_;
    return row;
  }

 private:
  struct alignas(line_pair) Finished {
    Counter tick;
  };
  static constexpr std::size_t beside_counter = 16;

  bool refresh_slowest(Tick tick, Milestone& laggard);

  Finished* finished_;
  std::byte* rows_;
  std::size_t slots_;
  std::size_t stride_;
  int lap_shift_;
  std::uint32_t members_;
  Rank self_;
  Tick next_ = 1;
  Tick slowest_ = 0;
};

class Bank {
 public:
  static std::size_t size_for(int members, RingShape long_ring);

  /// Every member must make and destroy one, on the same reserved range of the node's file.
  Bank(const Node& node, FileOffset offset, const Group& members, Rank self, RingShape long_ring);
  ~Bank();
  Bank(const Bank&) = delete;
  Bank& operator=(const Bank&) = delete;

  [[nodiscard]] Rank self() const { return self_; }
  [[nodiscard]] int size() const { return static_cast<int>(doorbells_.size()); }
  Noticeboard& board() { return board_; }
  /// For whoever has the turn on the ring of long slots.
  SharedStores& stores() { return stores_; }
  SlotRing& ring(BankRing which) { return rings_[static_cast<std::size_t>(which)]; }

  /// Rings every member, this one's other threads too, after a counter has moved.
  void announce() const {
    for (Doorbell* const doorbell : doorbells_) doorbell->ring();
  }

 private:
  const SharedFile& file_;
  FileOffset offset_;
  Rank self_;
  Mapping mapping_;
  Noticeboard board_;
  std::array<SlotRing, 2> rings_;
  std::vector<Doorbell*> doorbells_;
  SharedStores stores_;
};

}  // namespace weft::impl
