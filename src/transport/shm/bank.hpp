// A communicator's shared slots, on which its collectives inside a node run.
//
// Each fragment takes a ring's next sequence number, which gives every member one slot. A member
// finishes its sequence numbers in order and publishes the latest; a slot is written again only
// when all members have finished the fragment that last used it. Counters hold sequence numbers, so
// they only grow and nothing is ever reset.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "data/copier.hpp"
#include "plan/select/schedule.hpp"
#include "transport/shm/node.hpp"
#include "transport/shm/wait_condition.hpp"

namespace weft::impl {

/// The members' slots for one sequence number.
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

  /// Returns the first of the next `count` sequence numbers. Called in the order of the
  /// communicator's collectives.
  SequenceNumber take(std::size_t count) { return std::exchange(next_, next_ + count); }

  /// This member has finished all earlier sequence numbers. Only the thread that sees this
  /// condition reached may use the functions below.
  [[nodiscard]] WaitCondition turn_of(SequenceNumber sequence_number) const {
    return {&finished_[self_].sequence_number, sequence_number - 1};
  }
  /// Whether this member may write its slot; if not, `laggard` says what to wait for.
  bool is_free(SequenceNumber sequence_number, WaitCondition& laggard) {
    return sequence_number <= slowest_ + slots_ || refresh_slowest(sequence_number, laggard);
  }
  void finish(SequenceNumber sequence_number) {
    finished_[self_].sequence_number.store(sequence_number, std::memory_order_release);
  }

  [[nodiscard]] SlotRow row(SequenceNumber sequence_number, std::size_t fragment_size) const {
    SlotRow row;
    row.start_ = rows_ + (sequence_number & (slots_ - 1)) * members_ * stride_;
    row.stride_ = stride_;
    // A few bytes travel in counter 0's line. More would be written while readers poll that line.
    row.data_offset_ = fragment_size <= cache_line - beside_counter ? beside_counter : line_pair;
    row.members_ = members_;
    // Slots change hands each lap, so that a member writes lines that it has just read.
    row.rotation_ = static_cast<std::uint32_t>(sequence_number >> lap_shift_) % members_;
    return row;
  }

 private:
  struct alignas(line_pair) Finished {
    Counter sequence_number;
  };
  static constexpr std::size_t beside_counter = 16;

  bool refresh_slowest(SequenceNumber sequence_number, WaitCondition& laggard);

  Finished* finished_;
  std::byte* rows_;
  std::size_t slots_;
  std::size_t stride_;
  int lap_shift_;
  std::uint32_t members_;
  Rank self_;
  SequenceNumber next_ = 1;
  SequenceNumber slowest_ = 0;
};

class Bank {
 public:
  static std::size_t size_for(int members, RingShape long_ring);

  /// Every member must make and destroy a `Bank`, on the same reserved range of the node's file.
  Bank(const Node& node, FileOffset offset, const Group& members, Rank self, RingShape long_ring);
  ~Bank();
  Bank(const Bank&) = delete;
  Bank& operator=(const Bank&) = delete;

  [[nodiscard]] Rank self() const { return self_; }
  [[nodiscard]] int size() const { return static_cast<int>(doorbells_.size()); }
  /// For the thread that has the turn on the ring of long slots.
  Copier& copier() { return copier_; }
  SlotRing& ring(BankRing which) { return rings_[static_cast<std::size_t>(which)]; }
  /// For calls between pool buffers. Its slots hold a cache line.
  SlotRing& mapped_ring() { return rings_.back(); }

  /// Rings every member's doorbell, this member's too for its other threads, after a counter has
  /// moved.
  void announce() const {
    for (Doorbell* const doorbell : doorbells_) doorbell->ring();
  }

 private:
  const SharedFile& file_;
  FileOffset offset_;
  Rank self_;
  Mapping mapping_;
  std::array<SlotRing, 3> rings_;
  std::vector<Doorbell*> doorbells_;
  Copier copier_{Copier::For::another_core};
};

}  // namespace weft::impl
