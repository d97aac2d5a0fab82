// The back end for a schedule that has chains, whose fragments a card runs. It needs the context
// held.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "coll/fragment_window.hpp"
#include "coll/steps/card_buffers.hpp"
#include "coll/steps/message_steps.hpp"
#include "coll/wait_reason.hpp"

namespace weft::impl {

class CollectiveResources;

class CardSteps {
 public:
  explicit CardSteps(CollectiveResources& resources);

  /// The arguments must last until `release`. A persistent call gets all its memory now.
  void assign(const Schedule& schedule, const Operands& operands, const CallAddress& address);
  [[nodiscard]] const Resources& needs() const { return needs_; }
  [[nodiscard]] std::size_t width() const { return width_; }
  void release() { buffers_.close(); }

  // For each run, in this order. `stop` comes also after a failure.
  void start();
  void pack();
  void finish() const { buffers_.unpack(); }
  void stop();

  /// Whether the card has taken all of the fragments in flight.
  [[nodiscard]] bool has_queued_all(const FragmentWindow& window) const {
    return window.is_empty() || lanes_[(window.next() - 1) % width_].is_queued;
  }
  /// Points the frame at the memory that the card uses.
  void begin(Frame& frame);
  /// Does the host steps whose triggers have fired, and says whether there were any. One pass is
  /// enough, since each comes after those that it waits for.
  bool advance(const Frame& frame, const auto& try_perform) {
    Lane& lane = lanes_[frame.fragment % width_];
    card_.check();
    if (!lane.is_queued) lane.is_queued = lane.batch->try_queue();
    return std::erase_if(lane.host_steps, [&](const Deferred* host_step) {
             if (!lane.batch->has_fired(host_step->trigger) || !try_perform(host_step->step)) {
               return false;
             }
             lane.batch->count(host_step->counter);
             return true;
           }) != 0;
  }
  bool try_end(const Frame& frame);

  /// Whether the card would stop short of the result, unless somebody advances the run.
  [[nodiscard]] bool needs_thread(const FragmentWindow& window) const;
  [[nodiscard]] WaitReason wait_reason(std::size_t fragment) const;

 private:
  struct Lane {
    std::unique_ptr<Batch> batch;
    bool is_queued = false;
    /// The processor's steps that are still to do.
    std::vector<const Deferred*> host_steps;
  };

  [[nodiscard]] std::size_t choose_width() const;
  void open();

  CollectiveResources& resources_;
  Card& card_;
  const Schedule* schedule_ = nullptr;
  const Operands* operands_ = nullptr;
  /// Its addresses and fragment number are those of the latest fragment.
  Binding binding_;
  Resources needs_;
  std::size_t width_ = 0;
  std::vector<Lane> lanes_;
  CardBuffers buffers_;
};

}  // namespace weft::impl
