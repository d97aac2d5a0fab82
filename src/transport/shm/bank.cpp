#include "transport/shm/bank.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace weft::impl {
namespace {

static_assert(std::has_single_bit(shape_of(BankRing::short_slots).slots) &&
              std::has_single_bit(shape_of(BankRing::long_slots).slots));

// The bank starts with the number of members who have left it.
constexpr std::size_t head_size = line_pair;

constexpr std::size_t stride_of(BankRing ring) {
  const std::size_t later_counters = (counters_per_slot - 1) * cache_line;
  return round_up(line_pair + shape_of(ring).slot_size + later_counters, line_pair);
}

}  // namespace

std::size_t SlotRing::size_for(BankRing ring, int members) {
  return members * (sizeof(Finished) + shape_of(ring).slots * stride_of(ring));
}

SlotRing::SlotRing(std::byte* memory, BankRing ring, int members, Rank self)
    : finished_{reinterpret_cast<Finished*>(memory)},
      rows_{memory + members * sizeof(Finished)},
      slots_{shape_of(ring).slots},
      stride_{stride_of(ring)},
      lap_shift_{std::countr_zero(slots_)},
      members_(members),
      self_{self} {}

bool SlotRing::refresh_slowest(Tick tick, Milestone& laggard) {
  Tick slowest = std::numeric_limits<Tick>::max();
  for (const Finished& member : std::span{finished_, members_}) {
    const Tick finished = member.tick.load(std::memory_order_acquire);
    if (finished + slots_ < tick) {
      laggard = {&member.tick, tick - slots_};
      return false;
    }
    slowest = std::min(slowest, finished);
  }
  slowest_ = slowest;
  return true;
}

std::size_t Bank::size_for(int members) {
  return round_up(head_size + SlotRing::size_for(BankRing::short_slots, members) +
                      SlotRing::size_for(BankRing::long_slots, members),
                  region_alignment);
}

Bank::Bank(const Node& node, FileOffset offset, const Group& members, Rank self)
    : file_{node.file()},
      offset_{offset},
      self_{self},
      mapping_{file_.map(offset, size_for(members.size()))},
      rings_{SlotRing{mapping_.get() + head_size, BankRing::short_slots, members.size(), self},
             SlotRing{mapping_.get() + head_size +
                          SlotRing::size_for(BankRing::short_slots, members.size()),
                      BankRing::long_slots, members.size(), self}} {
  for (const Process member : members.members()) {
    doorbells_.push_back(&node.member(member).doorbell);
  }
}

Bank::~Bank() {
  auto& departed = *reinterpret_cast<std::atomic<std::size_t>*>(mapping_.get());
  if (++departed == doorbells_.size()) file_.discard(offset_, mapping_.get_deleter().size);
}

}  // namespace weft::impl
