// Only arithmetic that IEEE 754 rounds exactly is used, so that unlike processors choose alike.
#include "plan/select/cost_model.hpp"

#include <algorithm>
#include <cmath>

namespace weft::impl {
namespace {

/// Visits 1, radix, radix² and so on below `ranks`, each with how many of its multiples are too.
void for_each_width(int ranks, int radix, auto visit) {
  for (std::int64_t width = 1; width < ranks; width *= radix) {
    visit(static_cast<double>(width),
          static_cast<double>(std::min<std::int64_t>(radix - 1, (ranks - 1) / width)));
  }
}

/// The mean number of blocks in a message that carries `width` of them where so many are left.
double blocks_at(int ranks, double width, double messages) {
  return std::min(width, (ranks - width) / messages);
}

}  // namespace

Cost& Cost::operator+=(const Cost& later) {
  span += later.span;
  processor += later.processor;
  link += later.link;
  elsewhere += later.elsewhere;
  return *this;
}

double Cost::in_pipeline(double fragments, std::size_t window) const {
  const double period =
      std::max({processor, link, (span - elsewhere) / static_cast<double>(window)});
  // Fragments that are in flight together hide one another's waits.
  return std::max(span + (fragments - 1) * period, fragments * std::max(processor, link));
}

Cost CostSum::round_cost(const Round& round) const {
  const NodeLayout& layout = key_.layout;
  const LinkCosts& link = round.crossing > 0 ? model_.network : model_.node;
  const double on_link =
      model_.is_network_shared ? round.crossing : std::max(1.0, round.crossing / layout.nodes);
  const double volume = round.messages * round.bytes;
  const double wire = round.crossing > 0 ? on_link * layout.teams * volume * link.wire_per_byte : 0;
  const double one_end = round.messages * link.handling(round.bytes);
  const double busy = round.is_mutual ? 2 * one_end : one_end;
  const double reducing = round.use == Use::reduce ? volume * model_.memory_per_byte : 0;
  const double transit =
      std::max(one_end, link.overhead + wire) + link.latency + link.after_arrival(round.bytes);
  const double handshake = link.is_rendezvous(round.bytes) ? link.handshake() : 0;
  return {handshake + std::max(busy, transit) + reducing, busy + reducing, wire};
}

double CostSum::crossing(double active, double distance) const {
  const NodeLayout& layout = key_.layout;
  if (layout.nodes == 1) return 0;
  return layout.is_consecutive ? active * std::min(1.0, distance / layout.widest) : active;
}

double CostSum::crossing_in_groups(double active, double group) const {
  const NodeLayout& layout = key_.layout;
  const double groups_in_node = layout.widest / group;
  if (layout.is_consecutive && groups_in_node == std::floor(groups_in_node)) return 0;
  return crossing(active, group);
}

int CostSum::proxies(int radix) const {
  int count = 1;
  while (count <= key_.ranks / radix) count *= radix;
  return count;
}

void CostSum::knomial_tree(int radix, double bytes, Use use, Trend trend) {
  for_each_width(key_.ranks, radix, [&](double width, double children) {
    const double parents = std::ceil(key_.ranks / (width * radix));
    const double blocks = trend == Trend::steady ? 1 : blocks_at(key_.ranks, width, children);
    add({crossing_in_groups(parents, width * radix), children, bytes * blocks, use, false});
  });
}

// Each rank works at one depth only, so a pipeline is bound by the dearest depth, not by the sum.
void CostSum::nary_tree(int radix, double bytes, Use use, Trend trend) {
  Cost tree;
  double parents = 1;
  for (int below = key_.ranks - 1; below > 0; parents *= radix) {
    const int children = std::min(radix, below);
    const int subtree = (below - 1) / children + 1;
    const double length = trend == Trend::steady ? bytes : bytes * subtree;
    const Cost depth = round_cost({crossing_in_groups(parents, below + 1.0) >= 1 ? parents : 0,
                                   static_cast<double>(children), length, use, false});
    const double relaying = parents > 1 ? 1 + 1.0 / children : 1;
    tree = {tree.span + depth.span, std::max(tree.processor, depth.processor * relaying),
            model_.is_network_shared ? tree.link + depth.link : std::max(tree.link, depth.link)};
    below = subtree - 1;
  }
  total += tree;
}

void CostSum::fold(int radix, double bytes, Use use) {
  const int count = proxies(radix);
  if (count == key_.ranks) return;
  const int extras = (key_.ranks - 1) / count;
  const double active = std::min(count, key_.ranks - count);
  add({crossing_in_groups(active, extras + 1.0), static_cast<double>(extras), bytes, use, false});
}

void CostSum::exchange(int radix, double bytes, Use use, Trend trend) {
  const int count = proxies(radix);
  const double run = static_cast<double>(key_.ranks) / count;
  for_each_width(count, radix, [&](double width, double peers) {
    const double length = trend == Trend::steady    ? bytes
                          : trend == Trend::growing ? bytes * width * run
                                                    : bytes / (width * radix);
    add({crossing_in_groups(count, width * radix * run), peers, length, use, true});
  });
}

void CostSum::recursive_reduction(int radix, double bytes) {
  fold(radix, bytes, Use::reduce);
  exchange(radix, bytes, Use::reduce);
  fold(radix, bytes, Use::keep);
}

void CostSum::halving(int radix, double bytes) {
  fold(radix, bytes, Use::reduce);
  exchange(radix, bytes, Use::reduce, Trend::shrinking);
}

void CostSum::recursive_gather(int radix, double block) {
  fold(radix, block, Use::keep);
  exchange(radix, block, Use::keep, Trend::growing);
  fold(radix, block * (key_.ranks - 1), Use::keep);
}

void CostSum::shifts(int radix, double bytes, Use use, Trend trend) {
  for_each_width(key_.ranks, radix, [&](double width, double peers) {
    const double blocks = trend == Trend::steady ? 1 : blocks_at(key_.ranks, width, peers);
    add({crossing(key_.ranks, width * (peers + 1) / 2), peers, bytes * blocks, use, true});
  });
}

void CostSum::digit_shifts(int radix, double bytes) {
  for_each_width(key_.ranks, radix, [&](double width, double peers) {
    const double blocks = std::min(1.0 * key_.ranks / radix, (key_.ranks - width) / peers);
    add({crossing(key_.ranks, width * (peers + 1) / 2), peers, bytes * blocks, Use::keep, true});
    touch(peers * blocks * bytes);
  });
}

// Along a path through all ranks, only some hops leave their node.
double CostSum::mean_hop(double bytes, Use use, bool is_mutual) const {
  const double far = crossing(1, 1) == 1 ? 1 : std::ceil(crossing(key_.ranks, 1)) / key_.ranks;
  return far * round_cost({1, 1, bytes, use, is_mutual}).span +
         (1 - far) * round_cost({0, 1, bytes, use, is_mutual}).span;
}

void CostSum::ring_of_pieces(double bytes, Use use) {
  const double elements = std::floor(bytes / static_cast<double>(key_.element));
  const double pieces = std::clamp<double>(elements, 1, key_.ranks);
  ring_with(pieces, bytes / pieces, use);
}

void CostSum::ring_with(double messages, double bytes, Use use) {
  const double turns = key_.ranks - 1;
  Cost turn = round_cost({crossing(key_.ranks, 1), 1, bytes, use, true});
  // The rank at a node's edge has only one of its two neighbours across the network.
  if (crossing(1, 1) < 1) {
    turn.processor = (turn.processor + round_cost({0, 1, bytes, use, true}).processor) / 2;
  }
  const double busy_turns = turns * messages / key_.ranks;
  const double processor = busy_turns * turn.processor;
  const double link = busy_turns * turn.link;
  total += {std::max({turns * mean_hop(bytes, use, true), processor, link}), processor, link};
}

void CostSum::chain(double bytes, Use use) {
  const double hops = key_.ranks - 1;
  const double links = key_.layout.is_consecutive ? key_.layout.nodes - 1 : hops;
  const Cost hop = round_cost({links, 1, bytes, use, hops > 1});
  const double near = round_cost({0, 1, bytes, use, false}).span;
  const double far = round_cost({1, 1, bytes, use, false}).span;
  const double span = links * far + (hops - links) * near;
  total += {span, hop.processor, hop.link, std::max(0.0, span - 2 * hop.span)};
}

void CostSum::star(double bytes) {
  const NodeLayout& layout = key_.layout;
  const double near = (layout.nodes == 1 ? key_.ranks : layout.widest) - 1;
  const double far = key_.ranks - 1 - near;
  if (near > 0) add({0, near, bytes, Use::keep, false});
  if (far > 0) add({1, far, bytes, Use::keep, false});
}

void CostSum::all_pairs(int window, double bytes, Use use) {
  const NodeLayout& layout = key_.layout;
  const int near = (layout.nodes == 1 ? key_.ranks : layout.narrowest) - 1;
  for (const bool is_far : {false, true}) {
    const int partners = is_far ? key_.ranks - 1 - near : near;
    if (partners == 0) continue;
    const double at_once = std::min(window, partners);
    // These are the partners of a rank on the narrowest node. The others have fewer far ones.
    const double crossing = is_far ? 1.0 * key_.ranks * (key_.ranks - layout.widest) / partners : 0;
    const Cost batch = round_cost({crossing, at_once, bytes, use, true});
    const double batches = partners / at_once;
    total += {batches * batch.span, batches * batch.processor, batches * batch.link};
  }
}

void CostSum::swap_blocks(int window, double bytes) {
  all_pairs(window, bytes, Use::keep);
  touch(bytes);
}

void CostSum::await(double signals) {
  const double fetching = signals * model_.wait_overhead;
  total += {model_.signal_latency + fetching, fetching};
}

void CostSum::bank_tree(int radix, double bytes, Trend trend) {
  touch_elsewhere(bytes);
  for_each_width(key_.ranks, radix, [&](double width, double children) {
    await(children);
    touch(children * bytes * (trend == Trend::steady ? 1 : blocks_at(key_.ranks, width, children)));
  });
}

void CostSum::touch(double bytes) {
  total += {bytes * model_.memory_per_byte, bytes * model_.memory_per_byte};
}

std::optional<Cost> cost_of(const SelectionKey& key, const Selection& selection) {
  if (selection.algorithm->add_cost == Algorithm::unrivalled) return std::nullopt;
  auto block = static_cast<double>(selection.cut.length(key.bytes));
  if (key.kind == Collective::reduce_scatter) block /= key.ranks;
  const int second = selection.second_radix != 0 ? selection.second_radix : selection.radix;
  CostSum cost{key};
  selection.algorithm->add_cost(cost, {key, selection, key.ranks, block, selection.radix, second});
  return cost.total;
}

double in_pipeline(const Cost& first, const SelectionKey& key, const Selection& selection) {
  std::size_t window = key.policy->fragments_in_flight;
  if (selection.cut.ring != BankRing::none && selection.algorithm->traits.family == Family::flat) {
    // A rank runs such fragments one by one, so only where data flows one way do they overlap.
    window = is_one_way(key.kind) ? key.policy->long_ring.slots : 1;
  }
  return first.in_pipeline(key.repeats * selection.cut.portions(key.bytes), window);
}

std::optional<double> predict(const SelectionKey& key, const Selection& selection) {
  const std::optional<Cost> cost = cost_of(key, selection);
  if (!cost) return std::nullopt;
  return in_pipeline(*cost, key, selection);
}

}  // namespace weft::impl
