// The RTS of a dispatcher's active message. Its buffers stay where they are until the receiver
// pulls them.
#pragma once

#include <cstdint>
#include <vector>

#include <weft/detail/delivery.hpp>

#include "rma/descriptor.hpp"
#include "zero_copy/rpc.hpp"

namespace weft::impl::lending {

struct RendezvousRequest {
  enum class Kind : std::uint32_t {
    single,
    broadcast,
    batch,  ///< its arguments are messages that lend nothing
  };

  /// The arguments and the descriptors follow it.
  struct Head {
    detail::ActionType type;
    Rank origin;
    Kind kind = Kind::single;
    std::uint32_t argument_bytes = 0;
    std::uint64_t buffer_count = 0;
    /// Among its origin's messages.
    std::uint64_t number = 0;
  };

  static RendezvousRequest read(MessageReader message) {
    const Head head = take_from<Head>(message)[0];
    const std::span arguments = take_from<std::byte>(message, head.argument_bytes);
    const std::span buffers = take_from<rma::Descriptor>(message, head.buffer_count);
    return {head, {arguments.begin(), arguments.end()}, {buffers.begin(), buffers.end()}};
  }

  void send(Process to, HandlerId handler, AckHandler& sender) const {
    Rpc::get().send(to, handler,
                    {View::of(&head, sizeof head), View::of(arguments.data(), arguments.size()),
                     View::of(buffers.data(), std::span{buffers}.size_bytes())},
                    sender);
  }

  [[nodiscard]] bool is_broadcast() const { return head.kind == Kind::broadcast; }

  Head head;
  std::vector<std::byte> arguments;
  std::vector<rma::Descriptor> buffers;
};

}  // namespace weft::impl::lending
