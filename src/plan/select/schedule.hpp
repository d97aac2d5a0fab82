// All that one rank does for a call: its fragments, and their plans and chains.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ref.hpp"
#include "plan/ir/call.hpp"
#include "plan/ir/plan.hpp"
#include "plan/lower/chain.hpp"

namespace weft::impl {

struct Algorithm;

/// A bank has rings of slots. Each sequence number of a ring gives every member one slot.
enum class BankRing : std::uint8_t {
  short_slots,
  long_slots,
  /// Two long slots, for calls in which no member can run ahead. They stay in the cache.
  paired_slots,
  none,
};

struct RingShape {
  std::size_t slots;
  std::size_t slot_size;
};

/// Many short slots let a root run ahead of its readers; few long ones stay in the cache. Settings
/// can give the long ring another shape.
constexpr RingShape shape_of(BankRing ring) {
  return ring == BankRing::short_slots ? RingShape{32, 4096} : RingShape{8, 128 << 10};
}

/// The lengths of an offloaded call's buffers on one rank, which a card has to be told.
struct Extents {
  Bytes block{};
  Bytes input{};
  Bytes output{};
  bool is_output_given = false;
  bool is_output_written = true;
};

/// All that one rank does for a call. Fragment i covers the bytes of every block from
/// i * `fragment_size` on. All ranks get the same `ring`, `fragments` and `fragment_size`.
struct Schedule : Counted<Schedule> {
  /// For reports.
  std::string_view algorithm;
  /// Null for a plan of the program's own.
  const Algorithm* record = nullptr;
  BankRing ring = BankRing::none;
  /// 0 when no rank has anything to do.
  std::size_t fragments = 0;
  Bytes fragment_size{};
  /// The most that a fragment puts in a slot of the bank.
  std::size_t slot_bytes = 0;
  /// The schedule serves other sizes than it was made for, so changing counts build no plans. With
  /// equal blocks those are the sizes of one class: `last` is the plan of every fragment, and the
  /// end of the blocks cuts its slices short. In a v form each slice is a `whole_block`.
  bool is_elastic = false;
  /// It is one fragment of messages and copies, none of which depends on another.
  bool is_exchange = false;
  /// The plan of every fragment but the last, which may be shorter. Empty if there is only one.
  Plan body;
  Plan last;
  /// The same two, lowered. They are empty unless the call is offloaded and this rank has messages.
  Chain body_chain;
  Chain last_chain;
  Extents extents;
  /// Some rank's plans have messages as well as steps on its node's bank.
  bool is_mixed = false;
  /// How many fragments run at once, if the schedule has messages.
  std::size_t fragments_in_flight = 4;

  /// A mapped schedule runs in its place if all ranks' buffers are in the pool. All ranks agree.
  bool may_be_mapped = false;
  /// Not 0 in a mapped schedule, and equal only among ranks whose plans fit together.
  std::uint16_t form = 0;

  [[nodiscard]] bool is_bank_only() const { return ring != BankRing::none && !is_mixed; }
  [[nodiscard]] bool needs_bank() const { return ring != BankRing::none || may_be_mapped; }
  [[nodiscard]] bool is_mapped() const { return form != 0; }
  [[nodiscard]] const Plan& plan_of(std::size_t fragment) const {
    return fragment + 1 >= fragments ? last : body;
  }
  [[nodiscard]] bool has_chain() const { return !last_chain.operations.empty(); }
  [[nodiscard]] const Chain& chain_of(std::size_t fragment) const {
    return fragment + 1 == fragments ? last_chain : body_chain;
  }
};

/// A schedule as one call runs it.
struct SizedSchedule {
  SizedSchedule() = default;
  SizedSchedule(const Schedule& whole) : schedule{&whole}, fragments{whole.fragments} {}
  /// For an elastic schedule of equal blocks.
  SizedSchedule(const Schedule& elastic, std::size_t block_size)
      : schedule{&elastic},
        fragments{
            block_size <= elastic.fragment_size ? 1 : (block_size - 1) / elastic.fragment_size + 1},
        length{block_size} {}

  const Schedule* operator->() const { return schedule; }
  const Schedule& operator*() const { return *schedule; }

  const Schedule* schedule = nullptr;
  std::size_t fragments = 0;
  /// No slice reaches further into a block.
  std::size_t length = ~std::size_t{0};
};

Ref<const Schedule> make_schedule(const Call& call, const TeamInfo& team_info);

}  // namespace weft::impl
