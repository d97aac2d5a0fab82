// The machine as the cost model and the simulator see it. Times are in microseconds.
#pragma once

#include <cstddef>

namespace weft::impl {

/// LogGP, with a processor's cost for each byte beside the link's.
struct LinkCosts {
  /// L: from the sender's processor to the receiver's.
  double latency;
  /// o: what a message costs the processor at each end.
  double overhead;
  /// G: what a byte costs the link. A node's ranks share one link to the network.
  double wire_per_byte;
  /// What a byte costs the processor at each end.
  double processor_per_byte;
  /// A longer message goes by rendezvous: its data moves only after the RTS and the CTS.
  std::size_t eager_limit;

  /// What one message costs the processor at one end.
  [[nodiscard]] double handling(double bytes) const {
    return overhead + bytes * processor_per_byte;
  }
  [[nodiscard]] bool is_rendezvous(double bytes) const {
    return bytes > static_cast<double>(eager_limit);
  }
  /// The receiver's work after the last byte arrives. Rendezvous data is taken in as it comes.
  [[nodiscard]] double after_arrival(double bytes) const {
    return is_rendezvous(bytes) ? overhead : handling(bytes);
  }
  [[nodiscard]] double handshake() const { return 2 * (latency + overhead); }
};

/// The defaults are round figures for a recent server with a network card of 5 GB/s.
struct Model {
  LinkCosts node{0.15, 0.1, 0, 8e-5, 8 << 10};
  LinkCosts network{2, 0.5, 2e-4, 2e-5, 16 << 10};
  /// All nodes send over one link, as they do when one host stands in for them.
  bool is_network_shared = false;

  /// From a signal on a bank to the end of the wait for it.
  double signal_latency = 0.08;
  /// What each wait costs its processor, which has to fetch a cache line.
  double wait_overhead = 0.04;
  /// Of a copy or a reduction, both of which are bound by memory.
  double memory_per_byte = 6e-5;
};

}  // namespace weft::impl
