// An operation as its origin sees it.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <vector>

#include "endpoint/transfer.hpp"
#include "rma/packets.hpp"
#include "rma/region.hpp"

namespace weft::impl::rma {

struct Started {
  /// An operation that starts as `rdma` may end as `get_by_write` or `packets`.
  Route route{};
  /// Its observer will not be called.
  bool is_complete = false;
  /// What an update found.
  std::uint64_t fetched = 0;
};

struct Ended {
  std::uint32_t label = 0;
  Route route{};
  /// Null if it succeeded.
  std::exception_ptr error;
  std::uint64_t fetched = 0;
};

class Observer {
 public:
  /// Called from a poll. It may start operations, and must not poll.
  virtual void on_ended(const Ended& ended) = 0;

 protected:
  ~Observer() = default;
};

/// How far a put or a signal must have come to be complete.
enum class Until : bool {
  applied,  ///< the target can see it
  sent,     ///< it needs nothing more of its origin, who does not hear of a refusal after that
};

/// Who is told of an operation's end, and when.
struct Notification {
  [[nodiscard]] Notification at(Until point) const { return {observer, label, point}; }

  Observer& observer;
  std::uint32_t label = 0;
  Until until = Until::applied;
  /// Another operation with that process comes next, so this one's packets may wait to go in one
  /// batch with it. If none comes, the next poll sends them.
  bool is_followed = false;
};

/// The origin's own end of a transfer, which may be a part of one of its regions.
struct Local {
  [[nodiscard]] std::span<std::byte> bytes() const { return {memory.base, memory.size}; }
  [[nodiscard]] bool may_register() const { return region == nullptr || region->may_register(); }

  View memory;
  Region* region = nullptr;
  std::uint64_t offset = 0;
};

struct Operation {
  enum class State : std::uint8_t {
    unused,
    local,  ///< nothing is expected of the target
    wants_key,
    wants_reply,
    ended,
  };

  [[nodiscard]] bool is_transfer() const {
    return kind != PacketKind::rma_signal && kind != PacketKind::rma_atomic;
  }
  [[nodiscard]] bool reads() const {
    return kind == PacketKind::rma_get || kind == PacketKind::rma_get_by_write;
  }

  OperationId id = 0;
  State state = State::unused;
  /// The kind of the request packet.
  PacketKind kind{};
  Permission use{};
  Route route = Route::packets;
  Until until{};
  Ack ack{};
  Keying keying{};
  /// A packet that is posted now could take effect before this operation.
  bool can_be_overtaken = false;
  /// The call that started it has not yet returned.
  bool is_starting = false;
  bool is_followed = false;
  Endpoint* target = nullptr;
  Body body;
  RemoteMemory registered;
  Local local;
  /// Keeps the local memory open to a get by write.
  std::shared_ptr<Exposure> landing;
  std::uint64_t fetched = 0;
  /// The backlog's number for the last request packet.
  Backlog::Number send = 0;
  Observer* observer = nullptr;
  std::uint32_t label = 0;
};

}  // namespace weft::impl::rma
