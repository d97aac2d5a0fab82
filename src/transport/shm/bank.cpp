#include "transport/shm/bank.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace weft::impl {
namespace {

constexpr RingShape short_ring = shape_of(BankRing::short_slots);

constexpr RingShape ring_of_lines{8, cache_line};

/// The bank starts with the number of members who have left it, and then has the rings.
std::size_t start_of_ring(std::size_t index, int members, RingShape long_ring) {
  const std::array shapes{short_ring, long_ring, ring_of_lines};
  std::size_t start = line_pair;
  for (const RingShape shape : std::span{shapes}.first(index)) {
    start += SlotRing::size_for(shape, members);
  }
  return start;
}

std::array<SlotRing, 3> rings_in(std::byte* bank, int members, Rank self, RingShape long_ring) {
  const auto ring = [&](std::size_t index, RingShape shape) {
    return SlotRing{bank + start_of_ring(index, members, long_ring), shape, members, self};
  };
  return {ring(0, short_ring), ring(1, long_ring), ring(2, ring_of_lines)};
}

constexpr std::size_t stride_of(RingShape shape) {
  const std::size_t later_counters = (counters_per_slot - 1) * cache_line;
  return round_up(line_pair + shape.slot_size + later_counters, line_pair);
}

}  // namespace

std::size_t SlotRing::size_for(RingShape shape, int members) {
  return members * (sizeof(Finished) + shape.slots * stride_of(shape));
}

SlotRing::SlotRing(std::byte* memory, RingShape shape, int members, Rank self)
    : finished_{reinterpret_cast<Finished*>(memory)},
      rows_{memory + members * sizeof(Finished)},
      slots_{shape.slots},
      stride_{stride_of(shape)},
      lap_shift_{std::countr_zero(slots_)},
      members_(members),
      self_{self} {}

bool SlotRing::refresh_slowest(SequenceNumber sequence_number, WaitCondition& laggard) {
  SequenceNumber slowest = std::numeric_limits<SequenceNumber>::max();
  for (const Finished& member : std::span{finished_, members_}) {
    const SequenceNumber finished = member.sequence_number.load(std::memory_order_acquire);
    if (finished + slots_ < sequence_number) {
      laggard = {&member.sequence_number, sequence_number - slots_};
      return false;
    }
    slowest = std::min(slowest, finished);
  }
  slowest_ = slowest;
  return true;
}

std::size_t Bank::size_for(int members, RingShape long_ring) {
  return round_up(start_of_ring(3, members, long_ring), region_alignment);
}

Bank::Bank(const Node& node, FileOffset offset, const Group& members, Rank self,
           RingShape long_ring)
    : file_{node.file()},
      offset_{offset},
      self_{self},
      mapping_{file_.map(offset, size_for(members.size(), long_ring))},
      rings_{rings_in(mapping_.get(), members.size(), self, long_ring)} {
  for (const Process member : members.members()) {
    doorbells_.push_back(&node.member(member).doorbell);
  }
}

Bank::~Bank() {
  auto& departed = *reinterpret_cast<std::atomic<std::size_t>*>(mapping_.get());
  if (++departed == doorbells_.size()) file_.discard(offset_, mapping_.get_deleter().size);
}

}  // namespace weft::impl
