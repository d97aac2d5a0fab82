#include "transport/shm/bank.hpp"

#include <boost/intrusive/list.hpp>

#include <algorithm>
#include <bit>
#include <limits>
#include <mutex>

#include "base/backoff.hpp"
#include "base/integers.hpp"
#include "process/process_table.hpp"

namespace weft::impl {
namespace {

/// The banks that this process is in, and so keeps the pages of.
struct EnteredBanks {
  std::mutex mutex;
  boost::intrusive::list<Bank> list;
  std::uint64_t sweeps = 1;
};

// Never destroyed, since a static object of the user's may hold a communicator.
EnteredBanks& entered_banks() {
  static auto* const banks = new EnteredBanks;
  return *banks;
}

constexpr std::size_t stride_of(RingShape shape) {
  const std::size_t later_counters = (counters_per_slot - 1) * cache_line;
  return round_up(line_pair + shape.slot_size + later_counters, line_pair);
}

}  // namespace

std::size_t SlotRing::size_for(RingShape shape) { return shape.slots * stride_of(shape); }

SlotRing::SlotRing(RingShape shape, int members, Rank self)
    : slots_{shape.slots},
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

/// It is followed by each ring's `Finished`, and from the next page on by their slots.
struct alignas(line_pair) Bank::Head {
  static constexpr int releasing = -1;

  /// How many members are in the bank, or `releasing`.
  std::atomic<int> entered;
  std::atomic<int> destroyed;
  std::atomic<bool> is_locked_out;
};

std::size_t Bank::start_of_slots(int members) {
  return round_up(sizeof(Head) + Shape{}.size() * members * sizeof(SlotRing::Finished), 4096);
}

std::size_t Bank::size_for(int members, const Shape& shape) {
  std::size_t size = start_of_slots(members);
  for (const RingShape ring : shape) size += members * SlotRing::size_for(ring);
  return round_up(size, region_alignment);
}

Bank::Bank(const Node& own_node, FileOffset offset, const Group& members, Rank self,
           const Shape& shape)
    : rings_{{{shape[0], members.size(), self},
              {shape[1], members.size(), self},
              {shape[2], members.size(), self},
              {shape[3], members.size(), self}}},
      self_{self},
      doorbells_{own_node, members},
      file_{own_node.file()},
      offset_{offset},
      members_{members},
      shape_{shape} {}

Bank::~Bank() {
  if (!mapping_) return;
  EnteredBanks& banks = entered_banks();
  if (const std::lock_guard lock{banks.mutex}; is_linked()) {
    banks.list.erase(banks.list.iterator_to(*this));
    --head().entered;
  }
  if (++head().destroyed == size()) file_.discard(offset_, end() - offset_);
}

void Bank::map() {
  if (mapping_) return;
  mapping_ = file_.map(offset_, end() - offset_);
  auto* const finished = reinterpret_cast<SlotRing::Finished*>(&head() + 1);
  std::byte* rows = mapping_.get() + start_of_slots(size());
  for (std::size_t index = 0; index < rings_.size(); ++index) {
    rings_[index].place_at(finished + index * size(), rows);
    rows += size() * SlotRing::size_for(shape_[index]);
  }
}

std::int64_t Bank::identity() const {
  std::uint64_t hash = scramble(offset_);
  for (const SlotRing& ring : rings_) hash = scramble(hash + ring.taken());
  return static_cast<std::int64_t>(hash >> 2 | 1);
}

Bank::Head& Bank::head() const { return *reinterpret_cast<Head*>(mapping_.get()); }

bool Bank::has_finished(Rank member) const {
  return std::ranges::all_of(rings_,
                             [&](const SlotRing& ring) { return ring.has_finished(member); });
}

// Each side stores its own flag and then loads the other's, so one of them sees the other.
bool Bank::try_to_reach_out() {
  mapped_ring().is_reaching_out(self_) = true;
  return !head().is_locked_out;
}

void Bank::stop_reaching_out() {
  mapped_ring().is_reaching_out(self_).store(false, std::memory_order_release);
}

void Bank::lock_out() {
  head().is_locked_out = true;
  for (int rank = 0; rank < size(); ++rank) {
    const Rank member{rank};
    if (member == self_) continue;
    spin_until([&] { return !mapped_ring().is_reaching_out(member) || loss_of(members_[member]); });
  }
}

// A sweep comes with each bank that is entered, and with every so many calls. So time alone changes
// nothing, and a program that goes round many communicators soon keeps them all.
void Bank::renew() {
  EnteredBanks& banks = entered_banks();
  const std::lock_guard lock{banks.mutex};
  const bool enters = !is_linked();
  if (enters) {
    if (last_used_ != 0) patience_ = 2 * (banks.sweeps - last_used_);
    enter();
    banks.list.push_back(*this);
  }
  last_used_ = banks.sweeps;
  if (enters || calls_ % calls_between_sweeps == 0) leave_idle_banks();
  is_in_use_.store(true, std::memory_order_relaxed);
}

// A caller stores its sequence numbers and then loads `is_in_use_`, with no fence between. It
// either sees that flag cleared and waits for the lock, or its numbers show here, several sweeps
// later.
void Bank::leave_idle_banks() {
  EnteredBanks& banks = entered_banks();
  ++banks.sweeps;
  banks.list.remove_and_dispose_if(
      [&](const Bank& listed) {
        auto& bank = const_cast<Bank&>(listed);
        if (bank.is_in_use_.exchange(false)) bank.last_used_ = banks.sweeps - 1;
        return banks.sweeps - bank.last_used_ > bank.patience_ && bank.holds_ == 0 &&
               bank.has_finished(bank.self_);
      },
      [](Bank* bank) { bank->leave(); });
}

void Bank::enter() {
  spin_until([&] {
    int seen = head().entered;
    const bool must_wait = seen == Head::releasing && !loss_among(members_);
    return !must_wait && head().entered.compare_exchange_strong(seen, std::max(seen, 0) + 1);
  });
}

// A member that is behind the others has yet to enter, and to read what they have left it.
void Bank::leave() {
  if (--head().entered != 0) return;
  if (int nobody = 0; !head().entered.compare_exchange_strong(nobody, Head::releasing)) return;
  bool is_idle = true;
  for (int member = 0; member < size(); ++member) is_idle &= has_finished(Rank{member});
  const FileOffset slots = offset_ + start_of_slots(size());
  if (is_idle) file_.discard(slots, end() - slots);
  head().entered = 0;
}

}  // namespace weft::impl
