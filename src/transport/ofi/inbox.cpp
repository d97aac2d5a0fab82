#include "transport/ofi/inbox.hpp"

#include "transport/ofi/frame.hpp"

namespace weft::impl {
namespace {

// Far more than any provider has in flight. A frame from the past also looks this far ahead.
constexpr std::uint32_t farthest_ahead = 1U << 20;

}  // namespace

// Providers match messages in order, but long messages may go by another protocol and end late.
void Inbox::accept(std::span<const std::byte> frame, PacketSink& sink) {
  const std::optional<FrameHead> head = check_frame(frame, job_key_, job_size_);
  if (!head) return drop();
  Sender& sender = senders_[head->source];
  if (head->sequence != sender.next) [[unlikely]] {
    if (head->sequence - sender.next > farthest_ahead ||
        !sender.early.try_emplace(head->sequence, frame.begin(), frame.end()).second) {
      drop();
    }
    return;
  }
  deliver(head->source, frame, sink);
  while (const auto waiting = sender.early.extract(++sender.next)) {
    deliver(head->source, waiting.mapped(), sink);
  }
}

void Inbox::deliver(Process from, std::span<const std::byte> frame, PacketSink& sink) {
  FrameReader reader{frame};
  Header header;
  for (std::span<const std::byte> payload; reader.next(header, payload);) {
    if (sink.admits(from, header, payload)) {
      sink.deliver(from, header, payload);
    } else {
      drop();
    }
  }
}

}  // namespace weft::impl
