// What a user or a site has said about the choice of algorithms. All ranks have the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "plan/select/catalog.hpp"
#include "plan/select/schedule.hpp"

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

/// The machine as the cost model and the simulator see it. Times are in microseconds.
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

/// Who runs an algorithm: all ranks of a call, or those of one stage of a hierarchical one.
enum class Level : std::uint8_t { all, socket, node, leaders };

std::string_view name_of(Level level);

/// Both ends are included.
struct Interval {
  std::size_t least = 0;
  std::size_t most = std::numeric_limits<std::size_t>::max();

  [[nodiscard]] bool contains(std::size_t value) const { return least <= value && value <= most; }
  bool operator==(const Interval&) const = default;
};

struct Rule {
  const Algorithm* algorithm = nullptr;
  Level level = Level::all;
  int radix = 2;
  /// 0 for the same as the first.
  int second_radix = 0;
  Interval bytes;
  Interval ranks;
  Interval nodes;
  /// Of the tuning file, or 0 for a rule of `WEFT_ALGORITHM`.
  int line = 0;

  [[nodiscard]] bool is_forced() const { return line == 0; }
};

struct Policy {
  /// The first rule that matches a call and can serve it decides. Without one, the model does.
  std::vector<Rule> rules;
  Model model;
  bool reproducible = false;
  /// 0 leaves it to each algorithm.
  std::size_t fragment_size = 0;
  std::size_t fragments_in_flight = 4;
  RingShape long_ring = shape_of(BankRing::long_slots);

  [[nodiscard]] std::size_t slot_size(BankRing ring) const {
    return (ring == BankRing::short_slots ? shape_of(ring) : long_ring).slot_size;
  }
};

const Policy& default_policy();

inline constexpr int most_radix = 1024;

// These throw `Errc::setting`, with the valid choices.

Collective parse_collective(std::string_view name);
Level parse_level(std::string_view name);
/// `choice` is an algorithm's name and any radices, as in `knomial:4`.
Rule parse_rule(Collective kind, Level level, std::string_view choice);
/// A value of `WEFT_ALGORITHM`, such as `bcast=knomial:4,allreduce@leaders=ring`. The rules come in
/// one order however it lists them.
std::vector<Rule> parse_forced(std::string_view text);

/// As `parse_rule` reads it.
std::string spell_choice(const Algorithm& algorithm, int radix, int second_radix = 0);
/// As `parse_forced` reads it.
std::string spell(const Rule& rule);

}  // namespace weft::impl
