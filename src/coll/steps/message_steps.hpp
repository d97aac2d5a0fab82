// The back end for steps that are messages. It needs the context held.
#pragma once

#include <memory>
#include <vector>

#include "coll/admission.hpp"
#include "coll/frame.hpp"
#include "coll/open_tasks.hpp"
#include "progress/context.hpp"

namespace weft::impl {

class ExposedSpace;

/// Where a call's messages go, and what sets them apart from those of every other call.
struct CallAddress {
  /// `detail` has 23 bits, or only bit 31. With a signature hash, `call` wraps after 24 bits.
  [[nodiscard]] std::uint64_t tag_for(std::uint32_t detail) const {
    return (std::uint64_t{call} << 32 | detail) ^ (signature_hash & 0xff00'0000'7f80'0000);
  }
  [[nodiscard]] Envelope envelope_of(Process sender, std::uint32_t detail) const {
    return {context_id, Rank{sender}, tag_for(detail)};
  }

  const Group* group = nullptr;
  Process self{};
  std::uint32_t context_id = 0;
  std::uint32_t call = 0;
  SignatureHash signature_hash = 0;
  CommunicatorBase* communicator = nullptr;
  /// May be null.
  OpenTasks* open_tasks = nullptr;
  /// Where the communicator keeps its exposed bank. Null for a persistent call, which uses none.
  std::shared_ptr<ExposedSpace>* exposed_bank = nullptr;
  /// Null for a call that keeps no order with others, and so has a reserve of its own.
  CallQueue* call_queue = nullptr;
  /// Needed only by a schedule that uses the bank.
  Bank* bank = nullptr;
  const Placement* placement = nullptr;
};

/// Sets a step's message apart from its call's others. Fragment numbers wrap around, which is safe
/// because equal envelopes match in order.
inline std::uint32_t detail_of(const Step& step, const Frame& frame) {
  return static_cast<std::uint32_t>((frame.fragment & 0x7f) << 16 | step.index);
}

/// Whether a message's block is empty in this call, so that neither end makes that step.
inline bool is_void(const Step& step, const Frame& frame) {
  return (step.first.size == whole_block || step.target.size == whole_block) &&
         frame.bytes_of(step) == 0;
}

/// Who hears of a message's end.
struct MessageOwner {
  RequestObserver& observer;
  std::uint32_t label;
};

class MessageSteps {
 public:
  explicit MessageSteps(Context& context) : context_{context} {}

  /// For each run. The address must last until its end.
  void start(const CallAddress& address) {
    address_ = &address;
    spare_room_.clear();
  }

  /// Says whether the step is done. Else the owner hears of its end, and must call `on_ended`.
  bool perform(const Step& step, const Frame& frame, MessageOwner owner);
  void on_ended(const Step& step, const Frame& frame, const Request& request);

  // For a message that is no step. `detail` sets it apart from the call's others.
  void send(Rank to, std::uint32_t detail, const View& data, MessageOwner owner);
  void receive(Rank from, std::uint32_t detail, const View& data, MessageOwner owner);

 private:
  Request& new_request(Request::Kind kind, const View& data, MessageOwner owner);

  Context& context_;
  const CallAddress* address_ = nullptr;
  /// By output block of a v form, the room that its message has left unfilled. Mostly empty.
  std::vector<std::size_t> spare_room_;
};

}  // namespace weft::impl
