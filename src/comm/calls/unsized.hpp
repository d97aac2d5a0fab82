// Collectives whose receivers learn the sizes of their blocks from the messages themselves. No plan
// can be written before the sizes are known, and a second collective could not begin in the
// background, in an order that all ranks share. So each block travels as one message.
#pragma once

#include <memory>
#include <span>

#include "comm/calls/collectives.hpp"

namespace weft::impl {

/// Makes room for what arrives. It runs with no context held, on any thread that polls. If it
/// throws, the blocks are dropped and the call fails.
class BlockRooms {
 public:
  virtual ~BlockRooms() = default;
  /// Sets a view for each size.
  virtual void make(std::span<const std::size_t> sizes, std::span<View> rooms) = 0;
};

/// `call` is a broadcast or moves blocks, and has only its input. A broadcast's root gives its data
/// as the output. `rooms` is null on a rank that receives nothing.
[[nodiscard]] Request* start_unsized(Communicator& communicator, const CollectiveCall& call,
                                     std::unique_ptr<BlockRooms> rooms);

/// The same for one rank's message at a time.
class ParcelRooms {
 public:
  virtual ~ParcelRooms() = default;
  virtual View make(Rank source, std::size_t size) = 0;
};

using Parcels = std::span<const std::pair<Rank, View>>;

/// An all-to-all in which no rank knows who sends to it. It takes a message and an acknowledgement
/// for each parcel, and a barrier that a rank enters once its parcels have all been matched.
void run_sparse(Communicator& communicator, Parcels parcels, std::unique_ptr<ParcelRooms> rooms);
[[nodiscard]] Request* start_sparse(Communicator& communicator, Parcels parcels,
                                    std::unique_ptr<ParcelRooms> rooms);

}  // namespace weft::impl
