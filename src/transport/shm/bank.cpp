#include "transport/shm/bank.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace weft::impl {
namespace {

constexpr RingShape short_ring = shape_of(BankRing::short_slots);

// The bank starts with the number of members who have left it, and then the address exchange.
constexpr std::size_t exchange_start = line_pair;

std::size_t head_size(int members) { return exchange_start + AddressExchange::size_for(members); }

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
  return round_up(head_size(members) + SlotRing::size_for(short_ring, members) +
                      SlotRing::size_for(long_ring, members),
                  region_alignment);
}

Bank::Bank(const Node& node, FileOffset offset, const Group& members, Rank self,
           RingShape long_ring)
    : file_{node.file()},
      offset_{offset},
      self_{self},
      mapping_{file_.map(offset, size_for(members.size(), long_ring))},
      exchange_{mapping_.get() + exchange_start, self},
      rings_{SlotRing{mapping_.get() + head_size(members.size()), short_ring, members.size(), self},
             SlotRing{mapping_.get() + head_size(members.size()) +
                          SlotRing::size_for(short_ring, members.size()),
                      long_ring, members.size(), self}} {
  for (const Process member : members.members()) {
    doorbells_.push_back(&node.member(member).doorbell);
  }
}

Bank::~Bank() {
  auto& departed = *reinterpret_cast<std::atomic<std::size_t>*>(mapping_.get());
  if (++departed == doorbells_.size()) file_.discard(offset_, mapping_.get_deleter().size);
}

}  // namespace weft::impl
