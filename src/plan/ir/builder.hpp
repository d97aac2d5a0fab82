#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory_resource>
#include <span>
#include <utility>

#include "plan/ir/hazards.hpp"
#include "plan/ir/plan.hpp"

namespace weft::impl {

/// Writes down one rank's steps. A step follows every earlier one that writes what it touches or
/// reads what it writes; all others may run at the same time.
///
/// A step with nothing to do is dropped, and its index is `no_step`.
class PlanBuilder {
 public:
  /// `block_size` is what the fragment covers of each block, or 0 where blocks differ.
  explicit PlanBuilder(Bytes block_size = {}, Bytes element_size = Bytes{1});

  StepIndex send(Slice data, Rank to);
  StepIndex recv(Slice data, Rank from);
  /// A message without data, which says only that its sender has come this far.
  StepIndex send_token(Rank to);
  StepIndex recv_token(Rank from);

  /// Like a message, `source` may be shorter than `target` but not longer.
  StepIndex copy(Slice target, Slice source);
  /// `target` = `first` op `second`.
  StepIndex reduce(Slice target, Slice first, Slice second);

  /// Advances a counter of this rank's slot, once `published` is written.
  StepIndex signal(std::uint16_t counter, std::initializer_list<Slice> published = {});
  /// Waits for a counter of `peer`'s slot. Steps that touch `acquired` follow it.
  StepIndex wait(Rank peer, std::uint16_t counter, std::initializer_list<Slice> acquired = {});
  /// Moves the signals and waits from step `first` on to this counter.
  void use_counter(std::uint16_t counter, StepIndex first);

  // A plan with remote steps first opens one space to the others' puts, the same on all ranks.
  /// Exposes the output's first `blocks` blocks, which must be equal. A put into them must follow
  /// news that their owner has entered the call.
  void expose_output(int blocks);
  /// A put into scratch needs no such news, if all ranks take equally much and each hears from all.
  void expose_scratch();
  /// Writes `target` in the memory of `owner`, who may touch it after a later remote signal.
  StepIndex put(Slice target, Rank owner, Slice source);
  /// Follows this rank's puts to that rank, and its steps that touch `released`.
  StepIndex remote_signal(Rank to, std::uint16_t counter,
                          std::initializer_list<Slice> released = {});
  /// Later puts to that rank follow it, and so do steps that touch `acquired`.
  StepIndex remote_wait(Rank from, std::uint16_t counter,
                        std::initializer_list<Slice> acquired = {});

  /// In a mapped plan, lets the other ranks reach a buffer as `peer_input` or `peer_output`.
  void open(Space as, SharedBlock shared) { plan_.opened[side_of(as)] = shared; }

  /// Makes `step` follow `earlier`, where no data implies it.
  void after(StepIndex step, StepIndex earlier);
  void after(StepIndex step, std::span<const StepIndex> earlier) {
    for (const StepIndex each : earlier) after(step, each);
  }

  /// Fresh bytes of scratch, which start on a cache line.
  [[nodiscard]] Slice scratch(std::size_t size);

  /// Reductions may cut their data only at multiples of this.
  [[nodiscard]] std::size_t element_size() const { return element_size_; }

  /// The index that the next step will get.
  [[nodiscard]] StepIndex next_step() const { return static_cast<StepIndex>(plan_.steps.size()); }

  [[nodiscard]] Plan finish() &&;

 private:
  StepIndex add(const Step& step);
  StepIndex add_message(Step step);
  void expose(Space space);
  StepIndex add_remote(const Step& step, std::initializer_list<Slice> changing_hands);

  std::size_t element_size_;
  Plan plan_;
  /// Room enough that the bookkeeping of a short plan allocates nothing.
  std::array<std::byte, 4096> first_memory_;
  std::pmr::monotonic_buffer_resource memory_{first_memory_.data(), first_memory_.size()};
  Hazards hazards_;
  std::pmr::map<std::pair<Action, int>, std::uint32_t> message_counts_{&memory_};
  std::pmr::map<int, StepIndex> last_remote_steps_{&memory_};
};

}  // namespace weft::impl
