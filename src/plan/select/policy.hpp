// What a user or a site has said about the choice of algorithms. All ranks have the same.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "plan/select/catalog.hpp"
#include "plan/select/model.hpp"
#include "plan/select/schedule.hpp"

namespace weft::impl {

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
    return (ring == BankRing::long_slots ? long_ring : shape_of(ring)).slot_size;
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

/// Every collective, in order.
std::vector<Collective> all_collectives();

}  // namespace weft::impl
