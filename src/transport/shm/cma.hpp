// Cross-memory attach (CMA): the kernel copies between two processes' private memory.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "transport/shm/node.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

class Cma {
 public:
  Cma(const Node& node, bool enabled);

  /// The peer must have joined the node. Containers often deny access, and in another PID namespace
  /// the peer's process id names a stranger, or this very process.
  bool is_allowed(Process peer);
  // These touch no process that has not just been found to be the peer.
  bool read(Process peer, RemoteAddress from, std::span<std::byte> to);
  bool write(Process peer, RemoteAddress to, std::span<const std::byte> from);
  /// For a guest that has exited.
  void forget(Process peer);

 private:
  using Clock = std::chrono::steady_clock;

  struct Access {
    std::atomic<bool> is_denied = false;
    std::atomic<Clock::time_point> verified_until{};
  };

  Access& access_to(Process peer);
  bool reaches(Process peer);
  bool note(Process peer, bool succeeded);

  const Node& node_;
  /// Several threads may read at once.
  std::vector<Access> access_;
  bool is_enabled_;
  std::mutex guests_mutex_;
  std::map<int, Access> guests_;
};

}  // namespace weft::impl
