// The socket that joins a context with one peer, in both directions.
#pragma once

#include <memory>
#include <string>

#include "transport/joined_network.hpp"
#include "transport/tcp/epoll.hpp"
#include "transport/tcp/framing.hpp"

namespace weft::impl::tcp {

/// What a context's links share.
struct Port {
  static constexpr std::size_t staging_size = 64 << 10;

  JoinedNetwork& network;
  Epoll epoll;
  PacketWriter writer;
  Pool<Spare> spares;
  /// For bytes whose place is not known before they are read.
  std::unique_ptr<std::byte[]> staging = std::make_unique_for_overwrite<std::byte[]>(staging_size);
  /// Something was sent since the last poll.
  bool has_sent = false;
  /// How many links wait for room, and how many for word of why they broke.
  int full_links = 0;
  int broken_links = 0;
};

class Link {
 public:
  enum class State : std::uint8_t {
    unconnected,
    open,
    broken,  ///< its peer may have died or left, which the watchdog is about to say
    closed,  ///< the peer is gone, and what is posted is dropped
  };

  Link(Port& port, Process peer) : port_{port}, peer_{peer}, reader_{peer, port.spares} {}

  [[nodiscard]] State state() const { return state_; }
  [[nodiscard]] int descriptor() const { return socket_.get(); }
  [[nodiscard]] PacketCount count() const {
    return {peer_, static_cast<std::uint32_t>(posted_), reader_.count_packets()};
  }

  /// The socket must be watched for input.
  void open(Socket socket);
  void close();

  // As in `Connection`. A packet that the socket has taken in part is posted, and its rest is kept.
  std::size_t post_some(std::span<const Packet> packets);
  [[nodiscard]] std::uint64_t mark() const { return posted_; }
  [[nodiscard]] bool is_locally_complete(std::uint64_t mark) const {
    return state_ != State::broken && (rest_ == nullptr || mark < posted_);
  }
  [[nodiscard]] bool is_delivered() const;

  /// Delivers some of what has arrived, and says whether there was anything.
  bool read(PacketSink& sink);
  /// For a socket that has room again.
  void resume();
  /// For a broken link. It closes once the peer is known to be gone, and else ends the job.
  void await_explanation();

 private:
  ssize_t write(std::span<const iovec> parts);
  ssize_t receive(std::span<std::byte> place, std::span<std::byte> staging);
  void set_full(bool is_full);
  void drop_rest();
  void break_off(std::string cause);

  Port& port_;
  Process peer_;
  State state_ = State::unconnected;
  Socket socket_;
  PacketReader reader_;
  std::uint64_t posted_ = 0;
  bool is_full_ = false;
  /// What the socket has not taken of the last packet, from `rest_sent_` on.
  Spare* rest_ = nullptr;
  std::size_t rest_sent_ = 0;
  int write_error_ = 0;
  std::string cause_;
  RunningTime broken_for_;
};

}  // namespace weft::impl::tcp
