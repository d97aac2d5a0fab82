// An operation as its origin sees it.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <vector>

#include "remote/exposures.hpp"
#include "remote/packets.hpp"

namespace weft::impl::remote {

enum class Route : std::uint8_t {
  own_process,
  mapped,        ///< a plain copy from or to a peer's `MappedMemory`
  cross_memory,  ///< by the kernel
  network,       ///< by libfabric's remote access
  pushed,        ///< likewise, but a get that the owner turns into a write
  packets,       ///< which the owner has to poll for
};

struct Started {
  /// One that starts on the network may end as pushed or by packets.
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
  applied,  ///< the owner can see it
  sent,     ///< it needs nothing more of its origin, who does not hear of a refusal after that
};

struct Notice {
  Observer& observer;
  std::uint32_t label = 0;
  Until until = Until::applied;
  /// Another operation with that process comes next, whose packets these may wait to go with. The
  /// next poll sends them if none does.
  bool is_followed = false;
};

/// The origin's own end of a transfer, which may be a part of one of its exposures.
struct Local {
  [[nodiscard]] std::span<std::byte> bytes() const { return {memory.base, memory.size}; }
  [[nodiscard]] Claim claim() const { return {entry->id, offset, memory.size}; }
  [[nodiscard]] bool may_register() const {
    return entry == nullptr || entry->terms.registering != Registering::never;
  }

  View memory;
  Entry* entry = nullptr;
  std::uint64_t offset = 0;
};

struct Operation {
  enum class State : std::uint8_t {
    unused,
    local,  ///< nothing is expected of the owner
    wants_key,
    wants_reply,
    ended,
  };

  [[nodiscard]] bool is_transfer() const {
    return verb != Verb::signal && verb != Verb::update && verb != Verb::letter;
  }

  Ticket ticket = 0;
  State state = State::unused;
  /// Of the packet that asks the owner for it.
  Verb verb{};
  Permission use{};
  Route route = Route::packets;
  Until until{};
  Verdict verdict{};
  Keying keying{};
  /// A packet that is posted now could take effect before it.
  bool can_be_overtaken = false;
  /// The call that started it has not yet returned.
  bool is_starting = false;
  bool is_followed = false;
  Process owner{};
  Claim claim;
  Rider rider{};
  RemoteMemory registered;
  Local local;
  /// Keeps the local memory open to a push.
  std::shared_ptr<Exposure> landing;
  std::vector<std::byte> letter;
  std::uint64_t fetched = 0;
  /// The courier's number for its last request.
  std::uint64_t parcel = 0;
  Observer* observer = nullptr;
  std::uint32_t label = 0;
};

}  // namespace weft::impl::remote
