// A transport inside one process that misbehaves as far as a real one may, by a seed: it delays
// packets, has no room now and then, and fails copies between processes.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "transport/transport.hpp"

namespace weft::test {

class SimulatedNetwork {
 public:
  static constexpr impl::Connection::Limits limits{.eager = 64, .payload = 256};

  /// With `is_like_tcp` it streams medium messages, sends in batches and cuts packets.
  explicit SimulatedNetwork(unsigned seed, bool is_like_tcp = false)
      : random_{seed}, is_like_tcp_{is_like_tcp} {}

  std::unique_ptr<impl::Transport> attach(impl::Process self);

  /// Payload bytes of eager packets that have been posted, ever.
  [[nodiscard]] std::size_t eager_bytes() const { return eager_bytes_; }

 private:
  class Port;
  class Wire;

  struct Packet {
    impl::Header header;
    std::vector<std::byte> payload;
  };

  bool one_in(unsigned times) { return random_() % times == 0; }

  std::mt19937 random_;
  bool is_like_tcp_;
  /// By receiver, and then by sender.
  std::map<int, std::map<int, std::deque<Packet>>> in_flight_;
  std::size_t eager_bytes_ = 0;
};

}  // namespace weft::test
