// The start of every collective: its checks, its schedule and its entry in the collective log.
#pragma once

#include "coll/collective_task.hpp"
#include "comm/calls/addressing.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/collective_logging.hpp"
#include "comm/collective_state.hpp"
#include "comm/job_state.hpp"
#include "plan/select/size_class.hpp"
#include "process/process_table.hpp"

namespace weft::impl {

enum class Lifetime : bool { one_run, persistent };

/// A call that has been checked, and entered in its communicator's collective log.
struct Entered {
  Schedules schedules;
  SignatureHash signature_hash;
};

/// Takes the next call number.
inline CallAddress next_address(Communicator& communicator, Lifetime lifetime) {
  CollectiveState& collective_state = communicator.collective_state();
  const bool persistent = lifetime == Lifetime::persistent;
  return {.group = &collective_state.everyone,
          .self = job_state().self,
          .context_id = persistent ? Envelope::context_id_of(communicator.id(), Traffic::persistent)
                                   : collective_state.context_id,
          .call = persistent ? collective_state.persistent_calls++ : collective_state.calls++,
          .communicator = &communicator,
          .exposed_bank = persistent ? nullptr : &collective_state.exposed_bank,
          .call_queue = persistent ? nullptr : &collective_state.call_queue,
          .bank = collective_state.bank.get(),
          .placement = &collective_state.placement};
}

/// A barrier that has its place among the communicator's calls now, and may be entered at any time.
TaskPtr prepare_late_barrier(Communicator& communicator, SignatureHash signature_hash);

Entered enter_own_plan(Communicator& communicator, const Schedule& schedule, Lifetime lifetime);
/// For a call between the groups of an intercommunicator.
Entered enter_inter(Communicator& communicator, const CollectiveCall& given, Lifetime lifetime);

/// Set at start-up if every context of every rank has a card.
inline bool job_has_cards = false;

/// Whether the network card runs the call, in a job that has cards. All ranks decide alike.
/// Logs each kind of call that the cards leave to the other executors.
Offload offload_for(const Communicator& communicator, const CollectiveCall& given,
                    const Call& call);

// The rare paths of `enter_call`.
const Schedule& add_schedule(Communicator& communicator, const Call& call);
/// A rank makes the mapped schedule only once it may need it. Else this is null.
const Schedule* look_up_mapped(Communicator& communicator, const Call& call,
                               const Operands& operands);
const Schedule& look_up_exact(Communicator& communicator, const Call& call);
Schedules look_up_unequal(Communicator& communicator, const CollectiveCall& given, Call call,
                          Lifetime lifetime);
/// Falls back on messages if the call has no room for a bank of its own.
Schedules look_up_persistent(Communicator& communicator, Call call, const Operands& operands);
/// For a call whose blocks differ in size, adds what every rank knows of them.
watchdog::Signature sign_unequal(watchdog::Signature signature, const CollectiveCall& call,
                                 const Schedule& schedule);

/// The size of every block, after checking that a rank with both buffers gives the same for each.
[[gnu::always_inline]] inline Bytes block_size_of(const CollectiveCall& call, bool is_root) {
  const CollectiveRecord& record = record_of(call.kind);
  const Bytes input = call.operands.input.first.size;
  const Bytes output = call.operands.output.first.size;
  if (record.input == BlockCount::none) return output;
  if (record.root != RootRole::none && !is_root)
    return record.root == RootRole::gives ? output : input;
  if (call.in_place) return record.root == RootRole::gives ? input : output;
  // The first rank of an exclusive scan needs no output.
  if (input != output && record.reduces != CollectiveRecord::Reduces::below_self) [[unlikely]] {
    fail(input > output ? Errc::truncated : Errc::count,
         "each block sent has {} bytes, but each block received has {}", input, output);
  }
  return input;
}

/// The schedule for the call's size class if there is one, and else for its very size.
[[gnu::always_inline]] inline Schedules look_up(Communicator& communicator, const Call& call,
                                                const Operands& operands) {
  Schedules found;
  const Schedule* shared = nullptr;
  if (has_equal_blocks(call.kind)) {
    shared = communicator.collective_state().schedules.find_typical(call);
    if (shared == nullptr) [[unlikely]] {
      shared = &add_schedule(communicator, typical_of(call));
    }
  }
  if (shared != nullptr && shared->is_elastic) [[likely]] {
    found.staged = {*shared, call.block_size};
  } else {
    const bool is_empty = shared != nullptr && call.block_size == 0;
    found.staged = is_empty ? *shared : look_up_exact(communicator, Call{call});
  }
  if (found.staged->may_be_mapped)
    found.mapped = look_up_mapped(communicator, Call{call}, operands);
  return found;
}

[[gnu::always_inline]] inline Entered enter_call(Communicator& communicator,
                                                 const CollectiveCall& given, Lifetime lifetime) {
  communicator.failure.require_none();
  watchdog::Signature signature{
      .other = given.is_last ? watchdog::Signature::Other::leave : watchdog::Signature::Other::none,
      .kind = given.kind,
      .is_persistent = lifetime == Lifetime::persistent};
  Call call{.kind = given.kind, .in_place = given.in_place};
  if (has_root(given.kind)) {
    if (!is_peer(communicator, given.root)) {
      refuse_rank(Errc::root, "root", given.root, communicator);
    }
    signature.root = call.root = given.root;
  }
  if (const Reduction& reduction = given.operands.reduction; reduction.op() != nullptr) {
    signature.set_reduction(reduction);
    call.commutative = reduction.is_commutative();
    call.element_size = reduction.element_size();
  }
  Schedules schedules;
  if (!has_common_size(given.kind)) {
    schedules = look_up_unequal(communicator, given, call, lifetime);
    signature = sign_unequal(signature, given, *schedules.staged);
    count_operation(bytes_in(given.in_place ? given.operands.output : given.operands.input));
  } else {
    call.block_size = block_size_of(given, given.root == communicator.rank());
    if (job_has_cards) [[unlikely]] {
      call.offload = offload_for(communicator, given, Call{call});
    }
    schedules = lifetime == Lifetime::persistent
                    ? look_up_persistent(communicator, call, given.operands)
                    : look_up(communicator, call, given.operands);
    if (!only_synchronizes(given.kind)) signature.bytes = call.block_size;
    count_operation(call.block_size);
  }
  return {schedules, enter_in_log(communicator.collective_state(), signature)};
}

}  // namespace weft::impl
