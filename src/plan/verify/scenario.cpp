#include "plan/verify/scenario.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "base/error.hpp"

namespace weft::impl {
namespace {

std::string settings_for(const Placement& placement) {
  std::vector<int> nodes(placement.ranks());
  for (int rank = 0; rank < placement.ranks(); ++rank) nodes[rank] = placement.node_of(rank);
  std::string text = fmt::format("with WEFT_NODES={}", fmt::join(nodes, ","));
  if (placement.sockets.empty()) return text;
  return fmt::format("{} WEFT_SOCKETS={}", text, fmt::join(placement.sockets, ","));
}

std::string stages_of(const Scenario& scenario) {
  std::vector<std::string> rules;
  for (const Rule& rule : scenario.policy->rules) {
    const Collective kind = rule.algorithm->kind;
    const bool may_be_a_stage = only_synchronizes(kind) == only_synchronizes(scenario.kind) &&
                                algorithms_of(kind, Family::flat).size() > 1;
    if (may_be_a_stage) rules.push_back(spell(rule));
  }
  return fmt::format("and WEFT_ALGORITHM={}",
                     rules.empty() ? "auto" : fmt::format("{}", fmt::join(rules, ",")));
}

}  // namespace

bool may_be_in_place(Collective kind) {
  return record_of(kind).input != BlockCount::none && !is_with_neighbours(kind);
}

Neighborhoods grid_of(int rows, int columns, bool is_periodic) {
  Neighborhoods topology{.is_grid = true};
  const auto at = [&](int row, int column) {
    const bool is_inside = row >= 0 && row < rows && column >= 0 && column < columns;
    if (!is_inside && !is_periodic) return no_rank;
    return Rank{(row + rows) % rows * columns + (column + columns) % columns};
  };
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      topology.sources.push_back(
          {at(row - 1, column), at(row + 1, column), at(row, column - 1), at(row, column + 1)});
    }
  }
  topology.destinations = topology.sources;
  return topology;
}

Neighborhoods random_graph(int ranks, int edges) {
  std::mt19937 random(ranks + edges);
  const auto any_rank = [&] { return Rank{static_cast<int>(random() % (ranks + 1)) - 1}; };
  Neighborhoods topology;
  topology.sources.resize(ranks);
  topology.destinations.resize(ranks);
  for (int edge = 0; edge < edges; ++edge) {
    const Rank from = any_rank();
    const Rank to = any_rank();
    if (from != no_rank) topology.destinations[from].push_back(to);
    if (to != no_rank) topology.sources[to].push_back(from);
  }
  for (auto& sources : topology.sources) std::shuffle(sources.begin(), sources.end(), random);
  return topology;
}

std::string describe(const Scenario& scenario) {
  static constexpr std::array media{"messages", "a bank", "a bank and single copies"};
  std::string text{name_of(scenario.kind)};
  if (scenario.forced) {
    text += fmt::format("={}", scenario.forced->algorithm->name);
    if (scenario.forced->algorithm->traits.radices > 0)
      text += fmt::format(":{}", scenario.forced->radix);
    if (scenario.forced->second_radix != 0)
      text += fmt::format(":{}", scenario.forced->second_radix);
  }
  text +=
      fmt::format(" on {} ranks with {}", scenario.ranks, media[static_cast<int>(scenario.medium)]);
  if (!only_synchronizes(scenario.kind)) text += fmt::format(", {} bytes", scenario.bytes);
  if (is_reduction(scenario.kind)) {
    text += fmt::format(" in elements of {}{}", scenario.element,
                        scenario.commutative ? ", commutative" : "");
  }
  if (has_root(scenario.kind)) text += fmt::format(", root {}", scenario.root);
  if (scenario.in_place) text += ", in place";
  if (scenario.offload.is_on) {
    static constexpr std::array atomics{"no atomics", "atomics in order", "atomics in any order"};
    text += fmt::format(", triggered with {}", atomics[static_cast<int>(scenario.offload.atomics)]);
  }
  if (scenario.placement) text += "\n" + settings_for(*scenario.placement);
  if (scenario.policy != nullptr) text += "\n" + stages_of(scenario);
  return text;
}

Cast::Cast(Scenario scenario)
    : scenario_{std::move(scenario)},
      input_sizes_(scenario_.ranks),
      output_sizes_(scenario_.ranks) {
  scenario_.bytes =
      (scenario_.bytes + scenario_.element - 1) / scenario_.element * scenario_.element;
  scenario_.topology.sources.resize(scenario_.ranks);
  scenario_.topology.destinations.resize(scenario_.ranks);
  for (int rank = 0; rank < scenario_.ranks; ++rank) shares_.push_back(size_between(0, rank));
  for (int rank = 0; rank < scenario_.ranks; ++rank) {
    add_sizes(rank);
    const Call call{
        .kind = scenario_.kind,
        .in_place = scenario_.in_place && (!has_root(scenario_.kind) || rank == scenario_.root),
        .commutative = scenario_.commutative,
        .lacks_bank = scenario_.lacks_bank,
        .offload = scenario_.offload,
        .root = Rank{scenario_.root},
        .block_size = Bytes{has_equal_blocks(scenario_.kind) ? scenario_.bytes : 0},
        .element_size = Bytes{scenario_.element},
        .input_sizes = input_sizes_[rank],
        .output_sizes = output_sizes_[rank],
        .shares =
            scenario_.kind == Collective::reduce_scatter ? shares_ : std::span<const Bytes>{}};
    const TeamInfo team_info{.size = scenario_.ranks,
                             .self = Rank{rank},
                             .has_bank = scenario_.medium != Medium::messages,
                             .prefers_single_copy = scenario_.medium == Medium::single_copy,
                             .sources = scenario_.topology.sources[rank],
                             .destinations = scenario_.topology.destinations[rank],
                             .is_grid = scenario_.topology.is_grid,
                             .placement = scenario_.placement ? &*scenario_.placement : nullptr,
                             .policy = scenario_.policy};
    ranks.push_back({call, team_info,
                     scenario_.forced ? make_schedule(call, team_info, *scenario_.forced)
                                      : make_schedule(call, team_info)});
  }
}

// Some are empty. In place, what goes one way must be as long as what goes the other.
Bytes Cast::size_between(int from, int to, int repeat) const {
  const int skew = scenario_.in_place ? 1 : 2;
  return Bytes{(skew * (from + 4) + (to + 4) + repeat + 1) % 4 * scenario_.bytes};
}

// A rank is told only of the blocks that it has.
void Cast::add_sizes(int rank) {
  const CollectiveRecord& record = record_of(scenario_.kind);
  if (has_equal_blocks(record.kind) || is_reduction(record.kind)) return;
  auto& in = input_sizes_[rank];
  auto& out = output_sizes_[rank];
  const bool is_root = rank == scenario_.root;
  const auto for_all = [&](std::vector<Bytes>& sizes, auto size_of) {
    for (int peer = 0; peer < scenario_.ranks; ++peer) sizes.push_back(size_of(peer));
  };
  const auto own_size = [&](int owner) { return size_between(0, owner); };
  const auto repeat_of = [&](const std::vector<Rank>& peers, int index, int flip) {
    if (scenario_.topology.is_grid) return index ^ flip;
    return static_cast<int>(std::count(peers.begin(), peers.begin() + index, peers[index]));
  };
  const auto& sources = scenario_.topology.sources[rank];
  const auto& destinations = scenario_.topology.destinations[rank];

  if (record.input == BlockCount::one && record.output == BlockCount::per_rank) {
    const bool receives = is_root || record.root == RootRole::none;
    if (!(receives && scenario_.in_place)) in.push_back(own_size(rank));
    if (receives) for_all(out, own_size);
  } else if (record.output == BlockCount::one) {
    if (is_root) for_all(in, own_size);
    if (!(is_root && scenario_.in_place)) out.push_back(own_size(rank));
  } else if (record.output == BlockCount::per_rank) {
    if (!scenario_.in_place) for_all(in, [&](int peer) { return size_between(rank, peer); });
    for_all(out, [&](int peer) { return size_between(peer, rank); });
  } else if (record.input == BlockCount::one) {
    in.push_back(own_size(rank));
    for (const Rank source : sources) out.push_back(own_size(source));
  } else {
    for (int i = 0; i < std::ssize(destinations); ++i) {
      in.push_back(size_between(rank, destinations[i], repeat_of(destinations, i, 0)));
    }
    for (int i = 0; i < std::ssize(sources); ++i) {
      out.push_back(size_between(sources[i], rank, repeat_of(sources, i, 1)));
    }
  }
}

std::vector<Placement> sample_placements(int ranks) {
  std::vector<Placement> samples;
  if (ranks < 3) return samples;
  const auto add = [&](Placement placement, std::vector<int> sockets) {
    placement.sockets = std::move(sockets);
    samples.push_back(std::move(placement));
  };
  std::vector<int> growing;  // 0, 1, 1, 2, 2, 2, ...
  for (int node = 0; std::ssize(growing) < ranks; ++node) {
    growing.insert(growing.end(), std::min<std::size_t>(node + 1, ranks - growing.size()), node);
  }
  std::vector<int> scattered(ranks);
  for (int rank = 0; rank < ranks; ++rank) scattered[rank] = (rank * rank + rank / 3) % 3;
  std::vector<int> halves(ranks, 1);
  std::fill_n(halves.begin(), (ranks + 2) / 4, 0);

  add(Placement::in_blocks(ranks, ranks / 2 + 1), halves);
  add(Placement::round_robin(ranks, 2), {0, 1});
  add(Placement::of(growing), {});
  add(Placement::of(scattered), {0, 1, 1, 2});
  add(Placement::in_blocks(ranks, ranks), halves);
  return samples;
}

}  // namespace weft::impl
