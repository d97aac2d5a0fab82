// The RTS of a dispatcher's active message. Its buffers stay where they are until the receiver
// pulls them.
#pragma once

#include <cstdint>
#include <vector>

#include <weft/detail/delivery.hpp>

#include "rma/descriptor.hpp"
#include "zero_copy/serialization.hpp"

namespace weft::impl::lending {

struct RendezvousRequest {
  /// The arguments and the descriptors follow it.
  struct Head {
    detail::ActionType type;
    Rank origin;
    std::uint32_t is_broadcast = 0;
    std::uint64_t buffer_count = 0;
    /// Among its origin's messages.
    std::uint64_t number = 0;
  };

  static RendezvousRequest read(MessageReader message) {
    RendezvousRequest rts{message.read<Head>()};
    const std::span<const std::byte> arguments = message.take(rts.head.type.arguments_size);
    rts.arguments.assign(arguments.begin(), arguments.end());
    while (rts.buffers.size() < rts.head.buffer_count) {
      rts.buffers.push_back(message.read<rma::Descriptor>());
    }
    return rts;
  }

  [[nodiscard]] MessageWriter write() const {
    MessageWriter message;
    message.write(head);
    message.append(arguments);
    message.append(std::as_bytes(std::span{buffers}));
    return message;
  }

  Head head;
  std::vector<std::byte> arguments;
  std::vector<rma::Descriptor> buffers;
};

}  // namespace weft::impl::lending
