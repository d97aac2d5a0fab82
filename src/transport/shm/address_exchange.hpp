// Where the members of a bank learn whether a call runs straight between their buffers, and where
// those lie.
//
// The calls that might do so are numbered, and each member goes through them in order. A member
// that will not open its buffers knows the outcome, so it posts a refusal and goes on, at the cost
// of one store. No member leaves a mapped call before all have read the notices, so a notice of a
// later call stands for a refusal too.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include <weft/types.hpp>

#include "transport/shm/shared_file.hpp"
#include "transport/shm/wait_condition.hpp"

namespace weft::impl {

/// Member r may reach `size` bytes from `offset + r * stride` on, in the node's file or else in the
/// owner's own memory.
struct OpenRange {
  FileOffset offset = 0;
  std::uint64_t size = 0;
  std::uint64_t stride = 0;
};
/// For `peer_input` and `peer_output`.
using OpenRanges = std::array<OpenRange, 2>;

class AddressExchange {
 public:
  static std::size_t size_for(int members) { return sizeof(Choices) + members * sizeof(Notice); }

  AddressExchange(std::byte* memory, Rank self)
      : choices_{reinterpret_cast<Choices*>(memory)},
        notices_{reinterpret_cast<Notice*>(choices_ + 1)},
        own_{notices_ + self} {}

  /// Called in the order of the communicator's collectives.
  SequenceNumber take() { return next_++; }
  /// This member has ended all earlier calls. Only the thread that sees this condition reached may
  /// use the functions below.
  [[nodiscard]] WaitCondition turn_of(SequenceNumber call) const { return {&ended_, call - 1}; }
  void end(SequenceNumber call) { ended_.store(call, std::memory_order_release); }

  void refuse(SequenceNumber call) {
    own_->mark.store(mark_of(call, 0), std::memory_order_release);
  }
  /// `form` has 17 bits, and is not 0.
  void propose(SequenceNumber call, std::uint32_t form, const OpenRanges& ranges) {
    own_->ranges = ranges;
    own_->mark.store(mark_of(call, form), std::memory_order_release);
  }

  [[nodiscard]] WaitCondition notice_of(int member, SequenceNumber call) const {
    return {&notices_[member].mark, mark_of(call, 0)};
  }
  /// Needs `notice_of` to be reached.
  [[nodiscard]] bool agrees(int member, SequenceNumber call, std::uint32_t form) const {
    return notices_[member].mark.load(std::memory_order_relaxed) == mark_of(call, form);
  }
  /// Needs all members to agree, since only then do the ranges stay unchanged.
  [[nodiscard]] const OpenRanges& ranges_of(int member) const { return notices_[member].ranges; }

  /// How far the member has come through the fragments of all mapped calls.
  [[nodiscard]] Counter& progress_of(int member) const { return notices_[member].progress; }

  /// Reports a failed CMA copy. Must come before the progress that ends the call.
  void admit_failure(SequenceNumber call) { own_->failed.store(call, std::memory_order_relaxed); }
  /// Needs the member's progress to have ended the call.
  [[nodiscard]] bool has_failed(int member, SequenceNumber call) const {
    return notices_[member].failed.load(std::memory_order_relaxed) == call;
  }

  /// See `CmaTuner`.
  [[nodiscard]] Counter& choices(bool is_odd) const { return choices_->bits[is_odd ? 1 : 0]; }

 private:
  struct alignas(line_pair) Choices {
    std::array<Counter, 2> bits;
  };
  struct alignas(line_pair) Notice {
    Counter mark;
    Counter progress;
    OpenRanges ranges;
    Counter failed;
  };

  static SequenceNumber mark_of(SequenceNumber call, std::uint32_t form) {
    return call << 17 | form;
  }

  Choices* choices_;
  Notice* notices_;
  Notice* own_;
  SequenceNumber next_ = 1;
  Counter ended_ = 0;
};

}  // namespace weft::impl
