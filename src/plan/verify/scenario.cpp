#include "plan/verify/scenario.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "base/error.hpp"
#include "plan/algorithms/hierarchy.hpp"
#include "plan/algorithms/mapping.hpp"

namespace weft::impl {
namespace {

std::string settings_for(const Placement& placement) {
  std::vector<int> nodes(placement.ranks());
  for (int rank = 0; rank < placement.ranks(); ++rank) nodes[rank] = placement.node_of(rank);
  std::string text = fmt::format("with WEFT_NODES={}", fmt::join(nodes, ","));
  if (placement.sockets.empty()) return text;
  return fmt::format("{} WEFT_SOCKETS={}", text, fmt::join(placement.sockets, ","));
}

std::string stages_of(const Scenario& s) {
  std::vector<std::string> rules;
  for (const Rule& rule : s.policy->rules) {
    const Collective kind = rule.algorithm->kind;
    const bool may_be_a_stage =
        only_synchronizes(kind) == only_synchronizes(s.kind) && algorithms_of(kind).size() > 1;
    if (may_be_a_stage) rules.push_back(spell(rule));
  }
  return fmt::format("and WEFT_ALGORITHM={}",
                     rules.empty() ? "auto" : fmt::format("{}", fmt::join(rules, ",")));
}

}  // namespace

bool may_be_in_place(Collective kind) {
  return !only_synchronizes(kind) && kind != Collective::bcast &&
         !name_of(kind).starts_with("neighbor");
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

std::string describe(const Scenario& s) {
  static constexpr std::array media{"messages", "a bank", "a bank and single copies"};
  std::string text{name_of(s.kind)};
  if (s.forced) {
    const std::string_view name = s.forced->algorithm;
    const int radices = name == mapped_name ? 0 : find_any_algorithm(s.kind, name).traits.radices;
    text += fmt::format("={}", name);
    if (radices > 0) text += fmt::format(":{}", s.forced->radix);
    if (s.forced->second_radix != 0) text += fmt::format(":{}", s.forced->second_radix);
  }
  text += fmt::format(" on {} ranks with {}", s.ranks, media[static_cast<int>(s.medium)]);
  if (!only_synchronizes(s.kind)) text += fmt::format(", {} bytes", s.bytes);
  if (is_reduction(s.kind)) {
    text += fmt::format(" in elements of {}{}", s.element, s.commutative ? ", commutative" : "");
  }
  if (has_root(s.kind)) text += fmt::format(", root {}", s.root);
  if (s.in_place) text += ", in place";
  if (s.offload.is_on) {
    static constexpr std::array atomics{"no atomics", "atomics in order", "atomics in any order"};
    text += fmt::format(", triggered with {}", atomics[static_cast<int>(s.offload.atomics)]);
  }
  if (s.placement) text += "\n" + settings_for(*s.placement);
  if (s.policy != nullptr) text += "\n" + stages_of(s);
  return text;
}

Cast::Cast(Scenario scenario)
    : scenario_{std::move(scenario)},
      input_sizes_(scenario_.ranks),
      output_sizes_(scenario_.ranks) {
  Scenario& s = scenario_;
  s.bytes = (s.bytes + s.element - 1) / s.element * s.element;
  s.topology.sources.resize(s.ranks);
  s.topology.destinations.resize(s.ranks);
  for (int rank = 0; rank < s.ranks; ++rank) shares_.push_back(size_between(0, rank));
  for (int rank = 0; rank < s.ranks; ++rank) {
    add_sizes(rank);
    const Call call{
        .kind = s.kind,
        .in_place = s.in_place && (!has_root(s.kind) || rank == s.root),
        .commutative = s.commutative,
        .persistent = s.persistent,
        .offload = s.offload,
        .root = Rank{s.root},
        .block_size = Bytes{has_equal_blocks(s.kind) ? s.bytes : 0},
        .element_size = Bytes{s.element},
        .input_sizes = input_sizes_[rank],
        .output_sizes = output_sizes_[rank],
        .shares = s.kind == Collective::reduce_scatter ? shares_ : std::span<const Bytes>{}};
    const TeamInfo team_info{.size = s.ranks,
                             .self = Rank{rank},
                             .has_bank = s.medium != Medium::messages,
                             .prefers_single_copy = s.medium == Medium::single_copy,
                             .sources = s.topology.sources[rank],
                             .destinations = s.topology.destinations[rank],
                             .is_grid = s.topology.is_grid,
                             .placement = s.placement ? &*s.placement : nullptr,
                             .policy = s.policy};
    ranks.push_back(
        {call, team_info,
         s.forced ? make_schedule(call, team_info, *s.forced) : make_schedule(call, team_info)});
  }
}

// Some are empty. In place, what goes one way must be as long as what goes the other.
Bytes Cast::size_between(int from, int to, int repeat) const {
  const int skew = scenario_.in_place ? 1 : 2;
  return Bytes{(skew * (from + 4) + (to + 4) + repeat + 1) % 4 * scenario_.bytes};
}

// A rank is told only of the blocks that it has.
void Cast::add_sizes(int rank) {
  using enum Collective;
  const Scenario& s = scenario_;
  auto& in = input_sizes_[rank];
  auto& out = output_sizes_[rank];
  const bool is_root = rank == s.root;
  const auto for_all = [&](std::vector<Bytes>& sizes, auto size_of) {
    for (int peer = 0; peer < s.ranks; ++peer) sizes.push_back(size_of(peer));
  };
  const auto own_size = [&](int owner) { return size_between(0, owner); };
  const auto repeat_of = [&](const std::vector<Rank>& peers, int index, int flip) {
    if (s.topology.is_grid) return index ^ flip;
    return static_cast<int>(std::count(peers.begin(), peers.begin() + index, peers[index]));
  };
  const auto& sources = s.topology.sources[rank];
  const auto& destinations = s.topology.destinations[rank];

  if (s.kind == gatherv || s.kind == allgatherv) {
    const bool receives = is_root || s.kind == allgatherv;
    if (!(receives && s.in_place)) in.push_back(own_size(rank));
    if (receives) for_all(out, own_size);
  } else if (s.kind == scatterv) {
    if (is_root) for_all(in, own_size);
    if (!(is_root && s.in_place)) out.push_back(own_size(rank));
  } else if (s.kind == alltoallv) {
    if (!s.in_place) for_all(in, [&](int peer) { return size_between(rank, peer); });
    for_all(out, [&](int peer) { return size_between(peer, rank); });
  } else if (s.kind == neighbor_allgatherv) {
    in.push_back(own_size(rank));
    for (const Rank source : sources) out.push_back(own_size(source));
  } else if (s.kind == neighbor_alltoallv) {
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
