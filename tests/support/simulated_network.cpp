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
    return SimulatedNetwork::limits;
  }

  std::unique_ptr<Connection> connect(Process peer) override {
    return std::make_unique<Wire>(network_, network_.in_flight_[peer][self_]);
  }

  bool poll(PacketSink& sink) override {
    bool found = false;
    for (auto& [sender, queue] : network_.in_flight_[self_]) {
      while (!queue.empty() && !network_.one_in(3)) {
        const Packet packet = std::move(queue.front());
        queue.pop_front();
        sink.deliver(Process{sender}, packet.header, packet.payload);
        found = true;
      }
    }
    return found;
  }

 private:
  SimulatedNetwork& network_;
  Process self_;
};

std::unique_ptr<Transport> SimulatedNetwork::attach(Process self) {
  processes().add({.key = 1, .size = 1000});  // so that descriptors may name its processes
  return std::make_unique<Port>(*this, self);
}

}  // namespace weft::test
