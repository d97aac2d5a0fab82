// What remote memory needs of the context that it lives in.
#pragma once

#include "transport/transport.hpp"

namespace weft::impl {
class Node;
}

namespace weft::impl::remote {

class Access;

/// The kind of all its packets, which the context hands to `Access`.
inline constexpr PacketKind remote_packet{0xff};

struct Site {
  Process self{};
  /// Null where there is none.
  Node* node = nullptr;
  /// Whether the node's other members are reached through its memory.
  bool shares_memory = false;
  /// A peer that died under a guard would hold it for ever, so none is used.
  bool expects_losses = false;
};

class LinkSource {
 public:
  /// The same one each time. Others post to it too.
  virtual Link& link_with(Process peer) = 0;

 protected:
  ~LinkSource() = default;
};

}  // namespace weft::impl::remote
