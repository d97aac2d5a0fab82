// Cross-memory attach: the kernel copies between two processes' private memory.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "transport/shm/node.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

class CrossMemory {
 public:
  CrossMemory(const Node& node, bool enabled);

  /// Tried once for each peer, which must have joined the node. Containers often deny it.
  bool reaches(Process peer);
  bool read(Process peer, RemoteAddress from, std::span<std::byte> to);
  bool write(Process peer, RemoteAddress to, std::span<const std::byte> from);

 private:
  enum class Access : std::uint8_t { untried, allowed, denied };

  bool note(Process peer, bool succeeded);

  const Node& node_;
  /// Several threads may read at once.
  std::vector<std::atomic<Access>> access_;
};

}  // namespace weft::impl
