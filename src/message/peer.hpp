// What a messenger keeps for each process that it has talked to.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <vector>

#include "base/queue.hpp"
#include "message/packet.hpp"
#include "message/request.hpp"
#include "message/route_chooser.hpp"

namespace weft::impl {

/// A packet for which the link had no room.
struct HeldPacket {
  Header header;
  /// The payload, unless that is a whole message, which stays in its request's buffer.
  std::array<std::byte, sizeof(Answer)> body{};
  /// It cannot complete until this has gone. May be null.
  Request* request = nullptr;
};

/// A range of a message that its receiver asked for.
struct Stream {
  Request* send = nullptr;
  RequestId receiver{};
  std::size_t offset = 0;
  std::size_t end = 0;
  std::size_t packet_size = 0;
};

/// A send whose data the link has taken, but moves on only while this process polls.
struct Departure {
  Request* send = nullptr;
  std::uint64_t mark = 0;
};

/// An offered message whose payload has been called for. It may be received meanwhile.
struct CalledOffer {
  Arrival* arrival = nullptr;
  /// Tells it from a later message in the same arrival.
  std::uint64_t serial = 0;
  RequestId sender{};
  std::size_t size = 0;
};

struct Peer {
  Peer(Process who, const Link::Limits& link_limits, std::size_t initial_credit)
      : process{who}, limits{link_limits}, credit{initial_credit}, credit_due{initial_credit / 4} {}

  Process process;
  /// Made on first use.
  std::unique_ptr<Link> link;
  Link::Limits limits;

  /// How much more this process may send eagerly.
  std::size_t credit;
  /// Freed by receives here, and not yet returned.
  std::size_t credit_owed = 0;
  /// How much may be owed before `Messenger::return_credit` has work to do.
  std::size_t credit_due;

  /// Envelopes must not overtake each other, so nothing is posted past these.
  Queue<HeldPacket> held;
  Queue<Stream> streams;
  Queue<Departure> departures;
  bool is_listed_as_busy = false;
  bool is_lost = false;

  /// For messages between private buffers, and for those between two in the pool.
  std::unique_ptr<RouteChooser> routes;
  std::unique_ptr<RouteChooser> pool_routes;
  std::chrono::steady_clock::time_point last_long_receive;

  /// What this peer has from the `CreditReserve`. Receives repay it before credit is returned.
  std::size_t credit_lent = 0;
  /// The most that this process can have had from the peer's.
  std::size_t credit_borrowed = 0;
  /// In the order in which their payloads will come.
  Queue<CalledOffer> called;
};

/// Finds a peer in two steps, in memory that grows with the peers in use.
class PeerTable {
 public:
  PeerTable(const Transport& transport, int job_size, std::size_t initial_credit)
      : pages_(job_size / page_size + 1), transport_{transport}, initial_credit_{initial_credit} {}

  Peer& operator[](Process process) {
    const auto index = static_cast<std::size_t>(process);
    const std::unique_ptr<Page>& page = pages_[index / page_size];
    Peer* const peer = page ? (*page)[index % page_size].get() : nullptr;
    return peer != nullptr ? *peer : add(process);
  }

  /// Those in use.
  [[nodiscard]] const std::vector<Peer*>& list() const { return list_; }

 private:
  static constexpr std::size_t page_size = 256;
  using Page = std::array<std::unique_ptr<Peer>, page_size>;

  [[gnu::noinline]] Peer& add(Process process) {
    std::unique_ptr<Page>& page = pages_[process / page_size];
    if (!page) page = std::make_unique<Page>();
    auto peer = std::make_unique<Peer>(process, transport_.limits(process), initial_credit_);
    list_.push_back(peer.get());
    return *((*page)[process % page_size] = std::move(peer));
  }

  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<Peer*> list_;
  const Transport& transport_;
  std::size_t initial_credit_;
};

}  // namespace weft::impl
