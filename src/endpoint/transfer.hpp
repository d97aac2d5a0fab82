// Moving data between this process's memory and a peer's without packets: the one place that picks
// the route.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/thread_pool.hpp"
#include "data/copier.hpp"
#include "endpoint/assisted_copies.hpp"
#include "endpoint/endpoint_table.hpp"
#include "transport/shm/mapped_memory.hpp"
#include "transport/shm/peer_memory.hpp"

namespace weft::impl {

enum class Route : std::uint8_t {
  own_process,
  mapped,  ///< a plain copy from or to the node's file
  cma,     ///< by the kernel
  rdma,
  get_by_write,  ///< a get that the target turns into an RDMA write
  packets,       ///< which the peer has to poll for
};

/// A buffer in one piece, as its owner describes it to a peer.
struct RemoteBuffer {
  enum class Kind : std::uint8_t {
    none,
    plain,       ///< it lies at the address
    mapped,      ///< and in the node's file, at the offset that the key gives
    registered,  ///< with the network
  };

  RemoteBuffer operator+(std::size_t offset) const {
    return {{memory.address + offset, memory.key + (kind == Kind::mapped ? offset : 0)}, kind};
  }

  RemoteMemory memory;
  Kind kind = Kind::none;
};

struct Transfer {
  Direction direction{};
  View local;
  RemoteBuffer remote;
  /// RDMA needs it. A copy in the node that has none is over when `transfer` returns.
  Completion done;
  bool may_use_cma = true;
  /// As in `RemoteTransfer`.
  bool may_register = true;
  /// A mapped write goes past the caches.
  bool streams = false;
  /// The peer's polls may make the copy in place of CMA, and `done` then comes from a poll. The
  /// remote buffer must stay until then.
  bool may_be_assisted = false;
  /// Hears how long a copy by CMA took. May be null.
  WorkTuner* tuner = nullptr;
};

class Router final : DeferredWork, ThreadPool::Work {
 public:
  explicit Router(EndpointTable& endpoints);

  /// One of this process's buffers, for a peer that is to reach it with no registration.
  RemoteBuffer describe(const View& buffer, const Endpoint& peer);

  /// The route that `transfer` would try first, or `packets` if there is none.
  Route route_for(Endpoint& peer, const Transfer& transfer);
  /// Returns the route taken, and calls the completion at once or from a poll. After `packets` it
  /// does not: the caller has to send the data, of which a part may have been copied.
  Route transfer(Endpoint& peer, const Transfer& transfer);

  WorkTuner& work_tuner(Endpoint& peer) { return assisted_.tuner_for(peer); }

  /// Where a peer's buffer lies in this process, until the next call. Null if nowhere.
  std::byte* map(const Endpoint& peer, const RemoteBuffer& buffer, std::size_t size);

 private:
  /// A transfer within the node, which any thread can make.
  struct Copy {
    Transfer transfer;
    /// For CMA.
    Connection* connection = nullptr;
    /// Null where the kernel copies.
    std::byte* mapped = nullptr;
    bool has_succeeded = false;
    WorkTuner::Clock::duration took{};
  };

  Route transfer_by(Route route, Endpoint& peer, const Transfer& transfer);
  bool make(Copy& copy, Copier& copier) const;
  static void end(const Copy& copy);
  void run_deferred() override;
  void run_piece(std::size_t index) noexcept override;

  EndpointTable& endpoints_;
  AssistedCopies assisted_{endpoints_};
  MappedRanges own_ranges_;
  std::optional<PeerMemory> peer_memory_;
  Copier reader_{Copier::For::this_core};
  Copier writer_{Copier::For::another_core};
  /// Long copies wait for the end of the poll, so that several threads can share them.
  std::vector<Copy> deferred_;
};

}  // namespace weft::impl
