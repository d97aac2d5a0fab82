// The back end for steps in the node's memory: copies, reductions, and the bank's signals and
// waits.
#pragma once

#include <exception>

#include "coll/frame.hpp"
#include "coll/steps/peer_buffers.hpp"

namespace weft::impl {

/// What a run has of its node's bank. Empty for a schedule that uses none.
struct BankShare {
  BankShare() = default;
  /// Takes the ring's sequence numbers, so shares must be made in the order of their calls.
  BankShare(Bank& own, SlotRing& slots, std::size_t fragments, SignatureHash hash)
      : bank{&own}, ring{&slots}, first{slots.take(fragments)}, signature_hash{hash} {}
  BankShare(Bank& own, const SizedSchedule& schedule, SignatureHash hash)
      : BankShare{own, own.ring(schedule->ring), schedule.fragments, hash} {
    own.use();
  }

  Bank* bank = nullptr;
  SlotRing* ring = nullptr;
  /// Of the run's first fragment.
  SequenceNumber first = 0;
  SignatureHash signature_hash = 0;
  /// For a mapped plan.
  PeerBuffers* peers = nullptr;
};

/// Says whether the step is done. Only a wait may not be, and then `awaited` is its condition.
///
/// If a user's operator throws, the step counts as done and `error` keeps the first exception. The
/// plan so runs to its end, and no other rank hangs.
[[gnu::always_inline]] inline bool perform_in_memory(const Step& step, const Frame& frame,
                                                     const BankShare& share, WaitCondition& awaited,
                                                     std::exception_ptr& error) try {
  if (step.action == Action::wait) {
    awaited = {&frame.slots.counter(frame.slot_of(step.peer), step.index),
               share.first + frame.fragment, share.signature_hash};
    return awaited.is_reached();
  }
  if (step.action == Action::signal) {
    publish_with_hash(frame.slots.counter(share.bank->self(), step.index),
                      share.first + frame.fragment, share.signature_hash);
    share.bank->announce();
  } else if (step.action == Action::copy && step.target.space == Space::bank) {
    share.ring->copier().copy(frame.view_of(step.target), frame.view_of(step.first));
  } else if (share.peers != nullptr) {
    share.peers->perform(step, frame);
  } else {
    frame.compute(step);
  }
  return true;
} catch (...) {
  if (!error) error = std::current_exception();
  return true;
}

}  // namespace weft::impl
