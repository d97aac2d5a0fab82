#include "plan/verify/scenario.hpp"

#include <algorithm>
#include <array>

#include "plan/lower/lowering.hpp"

namespace weft::impl {
namespace {

constexpr int radix_count = greatest_surveyed_radix - least_surveyed_radix + 1;

// This size does not divide a cache line, so a cut that ignores it shows.
constexpr std::size_t odd_element = 12;

// In elements. They are prime, so that pieces are never equal.
constexpr std::size_t short_call = 5;
constexpr std::size_t long_fragment = 211;
constexpr std::size_t long_call = 2 * long_fragment + 37;

// Adds `call` in place and not, or for a neighbourhood call on a grid and on a graph.
void add_variants(std::vector<Scenario>& calls, Scenario call) {
  if (is_with_neighbours(call.kind)) {
    const int rows = call.ranks % 2 == 0 ? 2 : 1;
    for (const Neighborhoods& topology : {grid_of(rows, call.ranks / rows, calls.size() % 2 == 0),
                                          random_graph(call.ranks, 3 * call.ranks)}) {
      call.topology = topology;
      calls.push_back(call);
    }
    return;
  }
  calls.push_back(call);
  call.in_place = may_be_in_place(call.kind);
  if (call.in_place) calls.push_back(call);
}

// Adds a short call and a long one, in the fragments and slots that the algorithm allows.
void add_lengths(std::vector<Scenario>& calls, const Algorithm& algorithm, Scenario call,
                 Selection selection) {
  const Traits& traits = algorithm.traits;
  for (const std::size_t elements : {short_call, long_call}) {
    const bool is_short = elements == short_call;
    const BankRing ring = is_short ? BankRing::short_slots : BankRing::long_slots;
    // The whole vector of a v form is up to three times as long for each rank.
    const std::size_t blocks = has_equal_blocks(call.kind) ? traits.blocks_in_slot(call.ranks)
                                                           : std::size_t{3} * call.ranks;
    const std::size_t room = shape_of(ring).slot_size / blocks;
    const std::size_t most = traits.needs_bank() ? room / call.element : elements;
    call.bytes = (traits.is_whole ? std::min(elements, most) : elements) * call.element;
    selection.cut = {traits.needs_bank() ? ring : BankRing::none,
                     traits.is_whole ? 0 : std::min(long_fragment, most) * call.element};
    if (only_synchronizes(call.kind)) call.bytes = 0;
    call.forced = selection;
    add_variants(calls, call);
    if (only_synchronizes(call.kind)) return;
  }
}

// Each policy but the first forces different algorithms and radices on a hierarchy's stages.
std::vector<Policy> make_stage_policies() {
  constexpr std::size_t count = 41;  // prime, and enough for each algorithm at each radix
  std::vector<Policy> policies(count, Policy{.fragment_size = long_fragment * odd_element});
  for (std::size_t choice = 1; choice < count; ++choice) {
    for (const Collective kind : all_collectives()) {
      const auto algorithms = algorithms_of(kind, Family::flat);
      for (const Level level : {Level::socket, Level::node, Level::leaders}) {
        const std::size_t index = choice + static_cast<std::size_t>(level) * (choice / 11);
        const auto radix = static_cast<int>(choice / algorithms.size() % radix_count);
        policies[choice].rules.push_back({.algorithm = &algorithms[index % algorithms.size()],
                                          .level = level,
                                          .radix = least_surveyed_radix + radix});
      }
    }
  }
  return policies;
}

// Adds `call` by this hierarchy, if it can serve, with an operator that keeps order where it may.
void add_by_levels(std::vector<Scenario>& calls, const Algorithm& hierarchy,
                   const Placement& placement, Scenario call) {
  call.placement = placement;
  call.commutative = !placement.is_consecutive();
  const SelectionKey key = selection_key_of({.kind = call.kind,
                                             .commutative = call.commutative,
                                             .block_size = Bytes{call.bytes},
                                             .element_size = Bytes{call.element}},
                                            {.size = call.ranks,
                                             .has_bank = call.medium != Medium::messages,
                                             .placement = &placement,
                                             .policy = call.policy});
  if (!why_unsupported(hierarchy, least_surveyed_radix, key).empty()) return;
  call.forced = Selection{&hierarchy, cut_for(hierarchy, key)};
  add_variants(calls, call);
}

std::vector<Scenario> calls_by_levels(const Algorithm& hierarchy, int ranks) {
  static const std::vector<Policy> policies = make_stage_policies();
  const std::vector<Placement> placements = sample_placements(ranks);
  if (placements.empty()) return {};
  Scenario call{.kind = hierarchy.kind, .ranks = ranks};
  const std::size_t roots = has_root(call.kind) ? ranks : 1;
  const std::size_t each = ranks <= every_combination_up_to ? policies.size() : 2;
  const std::size_t turns = std::max(placements.size() * each, roots);
  call.element = is_reduction(call.kind) ? odd_element : 1;
  std::vector<Scenario> calls;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    call.policy = &policies[(turn + turns * ranks) % policies.size()];
    call.medium = (turn / placements.size() + ranks) % 2 == 0 ? Medium::bank : Medium::messages;
    call.root = static_cast<int>(turn % roots);
    for (const std::size_t elements : {short_call, long_call}) {
      call.bytes = only_synchronizes(call.kind) ? 0 : elements * odd_element;
      add_by_levels(calls, hierarchy, placements[turn % placements.size()], call);
      if (only_synchronizes(call.kind)) break;
    }
  }
  return calls;
}

bool can_be_offloaded(const Scenario& call) {
  if (!fits_card({.kind = call.kind, .block_size = Bytes{call.bytes}}, call.ranks)) return false;
  if (!call.forced) return true;
  const Algorithm& algorithm = *call.forced->algorithm;
  if (algorithm.traits.family != Family::flat)
    return algorithm.traits.family == Family::hierarchical;
  const SelectionKey key{.kind = call.kind, .ranks = call.ranks, .is_triggered = true};
  return why_unsupported(algorithm, call.forced->radix, key).empty();
}

}  // namespace

std::vector<Scenario> offloaded(const std::vector<Scenario>& calls) {
  std::vector<Scenario> result;
  for (Scenario call : calls) {
    if (!can_be_offloaded(call)) continue;
    for (const Atomics atomics : {Atomics::none, Atomics::in_order, Atomics::in_any_order}) {
      // A long forced call then takes several atomics for a step.
      const std::uint8_t longest_log2 = call.forced ? 9 : 17;
      call.offload = {.is_on = true,
                      .relays_sends = result.size() % 2 == 0,
                      .atomics = atomics,
                      .longest_atomic_log2 = longest_log2};
      result.push_back(call);
      if (!is_reduction(call.kind)) break;
    }
  }
  return result;
}

std::vector<Scenario> calls_forcing(const Algorithm& algorithm, int ranks) {
  const Traits& traits = algorithm.traits;
  if (traits.family == Family::hierarchical) return calls_by_levels(algorithm, ranks);
  const bool is_mapped = traits.family == Family::mapped;
  if (is_mapped && ranks < 2) return {};
  Scenario call{.kind = algorithm.kind,
                .ranks = ranks,
                .medium = traits.needs_bank() || is_mapped ? Medium::bank : Medium::messages,
                .commutative = !traits.keeps_order,
                .element = is_reduction(algorithm.kind) ? odd_element : 1};
  const Policy short_slots{.long_ring = shape_of(BankRing::short_slots)};
  const SelectionKey least{.kind = call.kind,
                           .ranks = ranks,
                           .bytes = call.element,
                           .element = call.element,
                           .may_use_bank = true,
                           .policy = &short_slots};
  if (!why_unsupported(algorithm, least_surveyed_radix, least).empty()) return {};

  const int roots = has_root(call.kind) ? ranks : 1;
  const int radices = std::array{1, radix_count, radix_count * radix_count}[traits.radices];
  const bool is_complete = ranks <= every_combination_up_to;
  std::vector<Scenario> calls;
  for (int turn = 0; turn < (is_complete ? roots * radices : std::max(roots, radices)); ++turn) {
    const int choice = (is_complete ? turn / roots : turn + ranks) % radices;
    Selection selection{.algorithm = &algorithm};
    selection.radix = least_surveyed_radix + choice % radix_count;
    if (traits.radices == 2) selection.second_radix = least_surveyed_radix + choice / radix_count;
    call.root = turn % roots;
    add_lengths(calls, algorithm, call, selection);
  }
  return calls;
}

std::vector<Scenario> calls_as_selected(Collective kind, int ranks) {
  Scenario call{.kind = kind, .ranks = ranks, .element = is_reduction(kind) ? odd_element : 1};
  std::vector<Scenario> calls;
  const std::vector<Placement> placements = sample_placements(ranks);
  int turn = 0;
  for (const Medium medium : {Medium::messages, Medium::bank, Medium::single_copy}) {
    for (const std::size_t bytes : {0, 24, 6'000, 1'100'000}) {
      if (only_synchronizes(kind) && bytes != 0) break;
      call.medium = medium;
      call.bytes = bytes;
      call.commutative = turn % 3 == ranks % 3;
      call.root = has_root(kind) ? turn * 5 % ranks : 0;
      call.placement.reset();
      if (!placements.empty() && (turn + turn / 4 + ranks) % 2 == 0) {
        call.placement = placements[(turn + ranks) % placements.size()];
      }
      add_variants(calls, call);
      ++turn;
    }
  }
  return calls;
}

}  // namespace weft::impl
