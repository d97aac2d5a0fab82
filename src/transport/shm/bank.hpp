// A communicator's shared slots, on which its collectives inside a node run.
//
// Each fragment takes a ring's next sequence number, which gives every member one slot. A member
// finishes its sequence numbers in order and publishes the latest; a slot is written again only
// when all members have finished the fragment that last used it. Counters hold sequence numbers, so
// they only grow and nothing is ever reset.
//
// A member that has not used a bank for a while leaves it, and the last to leave gives the pages of
// its slots back. That changes no schedule: the next call finds zeros, as the first did.
#pragma once

#include <boost/intrusive/list_hook.hpp>

#include <array>
#include <atomic>
#include <cstdint>

#include "data/copier.hpp"
#include "plan/select/schedule.hpp"
#include "trace/call_history.hpp"
#include "transport/shm/doorbells.hpp"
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
  struct alignas(line_pair) Finished {
    Counter sequence_number;
    /// See `Bank::try_to_reach_out`.
    std::atomic<bool> is_reaching_out;
  };
  /// Of one member's slots.
  static std::size_t size_for(RingShape shape);

  /// The number of slots must be a power of two, or 0 for a ring that is not used.
  SlotRing(RingShape shape, int members, Rank self);
  /// Must come before all but `take`.
  void place_at(Finished* finished, std::byte* rows) {
    finished_ = finished;
    rows_ = rows;
  }

  /// Returns the first of the next `count` sequence numbers. Called in the order of the
  /// communicator's collectives.
  SequenceNumber take(std::size_t count) {
    taken_.add(count);
    return taken_.get() - count + 1;
  }
  /// Any thread may ask these two.
  [[nodiscard]] SequenceNumber taken() const { return taken_.get(); }
  [[nodiscard]] bool has_finished(Rank member) const {
    return finished_[member].sequence_number.load(std::memory_order_acquire) == taken();
  }

  [[nodiscard]] std::atomic<bool>& is_reaching_out(Rank member) const {
    return finished_[member].is_reaching_out;
  }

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

  Copier& copier() { return copier_; }

  [[nodiscard]] SlotRow row(SequenceNumber sequence_number, std::size_t slot_bytes) const {
    SlotRow row;
    row.start_ = rows_ + (sequence_number & (slots_ - 1)) * members_ * stride_;
    row.stride_ = stride_;
    // A few bytes travel in counter 0's line. More would be written while readers poll that line.
    row.data_offset_ = slot_bytes <= cache_line - beside_counter ? beside_counter : line_pair;
    row.members_ = members_;
    // Slots change hands each lap, so that a member writes lines that it has just read.
    row.rotation_ = static_cast<std::uint32_t>(sequence_number >> lap_shift_) % members_;
    return row;
  }

 private:
  static constexpr std::size_t beside_counter = 16;

  bool refresh_slowest(SequenceNumber sequence_number, WaitCondition& laggard);

  Finished* finished_ = nullptr;
  std::byte* rows_ = nullptr;
  std::size_t slots_;
  std::size_t stride_;
  int lap_shift_;
  std::uint32_t members_;
  Rank self_;
  Relaxed<SequenceNumber> taken_;
  SequenceNumber slowest_ = 0;
  Copier copier_{Copier::For::another_core};
};

class Bank : public boost::intrusive::list_base_hook<> {
 public:
  /// By `BankRing`, and last the ring for calls between pool buffers.
  using Shape = std::array<RingShape, 4>;
  static constexpr RingShape ring_of_lines{8, cache_line};

  static std::size_t size_for(int members, const Shape& shape);

  /// Every member must make and destroy a `Bank`, on the same reserved range of the node's file.
  Bank(const Node& own_node, FileOffset offset, const Group& members, Rank self,
       const Shape& shape);
  ~Bank();
  Bank(const Bank&) = delete;
  Bank& operator=(const Bank&) = delete;

  /// Must come before the first `use`, on all members or on none.
  void map();
  /// For the thread that calls a collective, after it has taken its sequence numbers or `hold`.
  void use() {
    std::atomic_signal_fence(std::memory_order_seq_cst);  // see `leave_idle_banks`
    if (++calls_ % calls_between_sweeps == 0 || !is_in_use_.load(std::memory_order_relaxed))
        [[unlikely]] {
      renew();
    }
  }
  /// Keeps this member in the bank until `let_go`, for a run that takes its numbers later.
  void hold() { ++holds_; }
  void let_go() { --holds_; }

  [[nodiscard]] Rank self() const { return self_; }
  [[nodiscard]] int size() const { return members_.size(); }
  [[nodiscard]] const Group& members() const { return members_; }
  /// Where its range of the file ends.
  [[nodiscard]] FileOffset end() const { return offset_ + size_for(size(), shape_); }
  /// Equal on members that have the same bank, and have made the same calls on it. Never 0.
  [[nodiscard]] std::int64_t identity() const;

  SlotRing& ring(BankRing which) { return rings_[static_cast<std::size_t>(which)]; }
  SlotRing& mapped_ring() { return rings_.back(); }

  /// A member touches the others' buffers only between these two, and waits for nobody meanwhile.
  /// The first fails once any member has called `lock_out`. `stop_reaching_out` must follow anyway.
  [[nodiscard]] bool try_to_reach_out();
  void stop_reaching_out();
  /// For a call that has failed. Returns once no member will touch another's buffers again.
  void lock_out();

  /// Wakes every member that sleeps, this one's other threads too, after a counter has moved.
  void announce() const { doorbells_.ring(); }

 private:
  struct Head;
  static constexpr std::uint64_t calls_between_sweeps = 1024;

  static std::size_t start_of_slots(int members);
  static void leave_idle_banks();
  [[nodiscard]] Head& head() const;
  [[nodiscard]] bool has_finished(Rank member) const;
  void renew();
  void enter();
  void leave();

  std::array<SlotRing, 4> rings_;
  Rank self_;
  std::uint64_t calls_ = 0;
  /// Cleared by each sweep.
  std::atomic<bool> is_in_use_ = false;
  Doorbells doorbells_;
  const SharedFile& file_;
  FileOffset offset_;
  Group members_;
  Shape shape_;
  Mapping mapping_;
  std::atomic<int> holds_ = 0;
  // These count sweeps, and need the lock of the banks that this process is in.
  std::uint64_t last_used_ = 0;
  std::uint64_t patience_ = 4;
};

}  // namespace weft::impl
