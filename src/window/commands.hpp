// What an origin sends to a target whose memory it cannot reach by itself.
//
//   a batch:    for each command: `Command`, its `StridedRun`s, its operand
//   its reply:  `ReplyHead`, and for each command with a result: `Outcome`, the result if done
//
// Both are active messages, which start with their `BatchKind`. A target runs an origin's batches
// in order and replies to each, so accumulates keep their order, and a notice takes effect after
// all that was sent before it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "data/strided_run.hpp"
#include "endpoint/message_layer.hpp"
#include "rma/descriptor.hpp"
#include "window/operation.hpp"

namespace weft::impl::window {

/// Of a batch and of a reply. It fits in one frame over TCP.
inline constexpr std::size_t longest_batch = 60 << 10;

enum class BatchKind : std::uint64_t { batch, reply };

inline std::size_t room_in(const Message& batch) { return longest_batch - batch.size(); }

struct Command {
  Verb verb{};
  LockKind lock{};
  std::uint16_t runs = 0;
  rma::Atomic atomic;
};

struct Outcome {
  enum class Kind : std::uint64_t { done, out_of_range, malformed, abandoned };

  Kind kind = Kind::done;
  /// Where the run that is out of range starts.
  std::int64_t offset = 0;
};

struct ReplyHead {
  /// The first refusal of a command that has no result.
  Outcome outcome;
  /// The lock that the batch asked for was free. Otherwise a `granted` follows in time.
  std::uint64_t has_locked = 0;
};

constexpr bool is_notice(Verb verb) { return verb >= Verb::lock; }

// What travels each way for a command on so many packed bytes.

inline std::size_t operand_size(const Command& command, std::size_t bytes) {
  if (is_atomic(command.verb)) return command.atomic.operand_size(bytes);
  return command.verb == Verb::put ? bytes : 0;
}
constexpr std::size_t result_size(Verb verb, std::size_t bytes) {
  if (verb == Verb::locate) return sizeof(rma::Descriptor);
  return verb == Verb::get || verb == Verb::fetch_accumulate ? bytes : 0;
}

}  // namespace weft::impl::window
