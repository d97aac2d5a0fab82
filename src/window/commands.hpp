// What an origin sends to a target whose memory it cannot reach by itself.
//
//   a batch:    for each command: `Command`, its `Strip`s, its operand
//   its reply:  `ReplyHead`, and for each command with a result: `Outcome`, the result if done
//
// Every part is padded to 8 bytes. A target runs an origin's batches in order and replies to each,
// so accumulates keep their order, and a notice takes effect after all that was sent before it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/float_modes.hpp"
#include "data/strips.hpp"
#include "rma/descriptor.hpp"
#include "window/operation.hpp"

namespace weft::impl::window {

/// Of a batch and of a reply. It fits in one frame over TCP.
inline constexpr std::size_t longest_batch = 60 << 10;

struct Command {
  Verb verb{};
  OperatorKind op{};
  Element element{};
  LockKind lock{};
  std::uint16_t strips = 0;
  /// The origin's, for an accumulate.
  FloatModes float_modes{};
  std::uint8_t unused = 0;
};

struct Outcome {
  enum class Kind : std::uint64_t { done, out_of_range, malformed };

  Kind kind = Kind::done;
  /// Where the strip that is out of range starts.
  std::int64_t offset = 0;
};

struct ReplyHead {
  /// The first refusal of a command that has no result.
  Outcome outcome;
  /// The lock that the batch asked for was free. Otherwise a `granted` follows in time.
  std::uint64_t has_locked = 0;
};

constexpr std::size_t padded(std::size_t size) { return round_up(size, 8); }

constexpr bool is_notice(Verb verb) { return verb >= Verb::lock; }

// What travels each way for a command on so many packed bytes.

constexpr std::size_t operand_size(Verb verb, std::size_t bytes) {
  if (verb == Verb::compare_swap) return 2 * bytes;
  return verb == Verb::put || verb == Verb::accumulate || verb == Verb::fetch_accumulate ? bytes
                                                                                         : 0;
}

constexpr std::size_t result_size(Verb verb, std::size_t bytes) {
  if (verb == Verb::locate) return sizeof(rma::Descriptor);
  return verb == Verb::get || (is_atomic(verb) && verb != Verb::accumulate) ? bytes : 0;
}

}  // namespace weft::impl::window
