#include "support/simulated_network.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "p2p/packets.hpp"
#include "process/process_table.hpp"

namespace weft::test {

using namespace impl;

class SimulatedNetwork::Wire final : public Connection {
 public:
  Wire(SimulatedNetwork& network, std::deque<Packet>& queue) : network_{network}, queue_{queue} {}

  Posted post(const Header& header, const View& payload) override {
    EXPECT_EQ(header.size, payload.size);
    EXPECT_LE(header.size, limits.payload);
    if (network_.one_in(4)) return Posted::retry;
    Packet& packet = queue_.emplace_back(Packet{header, std::vector<std::byte>(header.size)});
    copy(View::of(packet.payload.data(), header.size), payload);
    if (header.kind == PacketKind::eager) network_.eager_bytes_ += header.size;
    return Posted::done;
  }

  bool allows_cma() override { return !network_.one_in(5); }
  bool read(RemoteAddress from, std::span<std::byte> to) override {
    return move({reinterpret_cast<const std::byte*>(from), to.size()}, to.data());
  }
  bool write(RemoteAddress to, std::span<const std::byte> from) override {
    return move(from, reinterpret_cast<std::byte*>(to));
  }

 private:
  bool move(std::span<const std::byte> from, std::byte* to) {
    const bool fails = network_.one_in(3);
    std::ranges::copy(from.first(fails ? from.size() / 2 : from.size()), to);
    return !fails;
  }

  SimulatedNetwork& network_;
  std::deque<Packet>& queue_;
};

class SimulatedNetwork::Port final : public Transport {
 public:
  Port(SimulatedNetwork& network, Process self) : network_{network}, self_{self} {}

  [[nodiscard]] Connection::Limits limits(Process /*peer*/) const override {
    if (!network_.is_like_tcp_) return SimulatedNetwork::limits;
    return {.eager = 64,
            .payload = 256,
            .batch = 8,
            .batch_bytes = 1024,
            .held_back = 128,
            .streamed = 1500};
  }

  std::unique_ptr<Connection> connect(Process peer) override {
    return std::make_unique<Wire>(network_, network_.in_flight_[peer][self_]);
  }

  bool poll(PacketSink& sink) override {
    bool found = false;
    for (auto& [sender, queue] : network_.in_flight_[self_]) {
      while (!queue.empty() && !network_.one_in(3)) {
        deliver_next(Process{sender}, queue, sink);
        found = true;
      }
    }
    return found;
  }

 private:
  void deliver_next(Process sender, std::deque<Packet>& queue, PacketSink& sink) {
    Packet packet = std::move(queue.front());
    queue.pop_front();
    Header& header = packet.header;
    std::span<std::byte> payload = packet.payload;
    if (network_.is_like_tcp_ && header.size != 0 && sink.may_cut(header)) {
      if (const std::span place = sink.place_for(sender, header); !place.empty()) {
        payload = place.first(1 + network_.random_() % place.size());
        std::copy_n(packet.payload.begin(), payload.size(), payload.begin());
      }
      Header rest = header;
      header.size = static_cast<std::uint32_t>(payload.size());
      rest.size -= header.size;
      rest.envelope.tag += header.size;
      if (rest.size != 0)
        queue.push_front({rest, {packet.payload.begin() + header.size, packet.payload.end()}});
    }
    sink.deliver(sender, header, payload);
  }

  SimulatedNetwork& network_;
  Process self_;
};

std::unique_ptr<Transport> SimulatedNetwork::attach(Process self) {
  processes().add({.key = 1, .size = 1000});  // so that descriptors may name its processes
  return std::make_unique<Port>(*this, self);
}

}  // namespace weft::test
