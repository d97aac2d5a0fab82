#include "transport/tcp/tcp_transport.hpp"

#include <algorithm>

namespace weft::impl {
namespace {

using namespace std::chrono_literals;
using tcp::Link;

// After so many arrivals in a row from one peer, its socket is read without asking epoll first.
constexpr unsigned arrivals_of_busiest = 4;
// The most that this delays another peer's packet.
constexpr auto between_looks = 5us;

}  // namespace

class TcpTransport::TcpConnection final : public Connection {
 public:
  TcpConnection(TcpTransport& transport, Process peer)
      : transport_{transport}, link_{transport.link_to(peer)}, peer_{peer} {}

  Posted post(const Header& header, const View& payload) override {
    const Packet packet{header, payload};
    return post_some({&packet, 1}) != 0 ? Posted::done : Posted::retry;
  }
  std::size_t post_some(std::span<const Packet> packets) override {
    if (link_.state() == Link::State::unconnected && transport_.connector_) [[unlikely]] {
      transport_.connector_->call(peer_);
    }
    return link_.post_some(packets);
  }
  [[nodiscard]] std::uint64_t mark() const override { return link_.mark(); }
  [[nodiscard]] bool is_locally_complete(std::uint64_t mark) const override {
    return link_.is_locally_complete(mark);
  }
  [[nodiscard]] bool is_delivered() const override { return link_.is_delivered(); }
  void sever() override {
    if (transport_.connector_) transport_.connector_->hang_up(peer_);
    link_.close();
  }

 private:
  TcpTransport& transport_;
  Link& link_;
  Process peer_;
};

TcpTransport::TcpTransport(JoinedNetwork& network, int context) : port_{network} {
  tcp::Connector::Owner& owner = *this;
  connector_.emplace(network, context, port_.epoll, owner);
}

void TcpTransport::close() {
  connector_.reset();
  for (auto& [peer, link] : links_) link.close();
}

// A socket may take any packet in part, so every sender has to ask whether it has gone.
Connection::Limits TcpTransport::limits(Process /*peer*/) const {
  return {.eager = 16 << 10,
          .payload = tcp::longest_payload,
          .inject_below = 0,
          .batch = tcp::longest_batch,
          .batch_bytes = 4 << 20,
          .held_back = tcp::Port::staging_size,
          .streamed = streamed_limit(port_.network.count_senders())};
}

std::unique_ptr<Connection> TcpTransport::connect(Process peer) {
  return std::make_unique<TcpConnection>(*this, peer);
}

bool TcpTransport::wants(Process peer) const {
  const auto link = links_.find(peer);
  return link == links_.end() || link->second.state() == Link::State::unconnected;
}

void TcpTransport::on_connected(Process peer, Socket socket) {
  const auto descriptor = static_cast<std::size_t>(socket.get());
  by_descriptor_.resize(std::max(by_descriptor_.size(), descriptor + 1));
  by_descriptor_[descriptor] = &link_to(peer);
  by_descriptor_[descriptor]->open(std::move(socket));
}

bool TcpTransport::poll(PacketSink& sink) {
  // A send counts as work, so that whoever waits for its reply keeps polling here.
  bool moved = std::exchange(port_.has_sent, false);
  const bool has_favourite = arrivals_ == arrivals_of_busiest && port_.full_links == 0;
  const Clock::time_point now = has_favourite ? Clock::now() : Clock::time_point{};
  if (has_favourite && now < next_look_) {
    moved |= busiest_->read(sink);
  } else {
    next_look_ = now + between_looks;
    moved |= poll_all(sink);
  }
  start_up_limit_.after_poll(port_.network, moved);
  return moved;
}

bool TcpTransport::poll_all(PacketSink& sink) {
  bool moved = false;
  for (const epoll_event& ready : port_.epoll.look()) moved |= serve(ready, sink);
  if (has_timers()) [[unlikely]] {
    keep_time();
  }
  return moved;
}

bool TcpTransport::serve(const epoll_event& ready, PacketSink& sink) {
  const int descriptor = ready.data.fd;
  Link* const link = descriptor < std::ssize(by_descriptor_) ? by_descriptor_[descriptor] : nullptr;
  if (link == nullptr || link->descriptor() != descriptor) {
    if (connector_) connector_->on_ready(descriptor);
    return true;
  }
  const bool has_room = (ready.events & EPOLLOUT) != 0;
  if (has_room) link->resume();
  if (ready.events == EPOLLOUT || !link->read(sink)) return has_room;
  arrivals_ =
      std::exchange(busiest_, link) == link ? std::min(arrivals_ + 1, arrivals_of_busiest) : 1;
  return true;
}

bool TcpTransport::has_timers() const {
  return port_.broken_links != 0 || (connector_ && connector_->has_timers());
}

void TcpTransport::keep_time() {
  if (connector_ && !port_.network.is_leaving()) connector_->keep_time();
  if (port_.broken_links == 0) return;
  for (auto& [peer, link] : links_) {
    if (link.state() == Link::State::broken) link.await_explanation();
  }
}

void TcpTransport::count_packets(std::vector<PacketCount>& counts) const {
  for (const auto& [peer, link] : links_) counts.push_back(link.count());
}

std::chrono::nanoseconds TcpTransport::prepare_to_sleep() {
  next_look_ = {};
  return has_timers() ? tcp::Connector::tick : std::chrono::nanoseconds::max();
}

}  // namespace weft::impl
