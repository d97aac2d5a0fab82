// The algorithms in which two ranks or more of one node work straight in each other's buffers. They
// need hardly any signals: no step runs before all have entered the call, and nobody leaves before
// all steps have run.
//
// Writing lines that another core holds can take four times as long as reading them, so a rank
// writes into a peer's buffer only where that spreads the work or saves a wait, and only by a
// copy, which may go past the caches.
#include <algorithm>
#include <array>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/ring.hpp"
#include "plan/patterns/tree_sum.hpp"

namespace weft::impl {
namespace {

/// The same bytes as `like` covers of its block, in what `member` has opened as `space`.
Slice at_peer(Space space, const Team& team, int member, Slice like) {
  return {space, static_cast<std::uint32_t>(team[member]), like.offset, like.size};
}

// Each of two members swaps one half of their two blocks, so neither waits for the other.
void swap_halves(PlanBuilder& plan, const Team& team, const Blocks& data) {
  const Ring ring{team};
  const Slice spare = plan.scratch(data[0].size);
  plan.open(Space::peer_output, {data[0], true});
  for (int turn = 1; turn < team.size(); ++turn) {
    const int member = ring.ahead(turn);
    const Slice own = Blocks::split(data[member], 2, 1)[team.self() < member ? 0 : 1];
    const Slice theirs = at_peer(Space::peer_output, team, member, own);
    plan.copy(spare, theirs);
    plan.copy(theirs, own);
    plan.copy(own, spare.part(0, own.size));
  }
}

void collect(PlanBuilder& plan, const Team& team, Slice own, const Blocks& out) {
  const Ring ring{team};
  plan.copy(out[team.self()], own);
  for (int turn = 1; turn < team.size(); ++turn) {
    const int member = ring.ahead(turn);
    plan.copy(out[member], at_peer(Space::peer_input, team, member, own));
  }
}

// Each of these reduces the range of all members' inputs that `own` is of this member's.
using Reducer = void (*)(PlanBuilder& plan, const Team& team, Slice own, Slice target);

void reduce_inputs(PlanBuilder& plan, const Team& team, Slice own, Slice target) {
  reduce_as_doubling(plan, team, target, [&](int member) {
    return member == team.self() ? own : at_peer(Space::peer_input, team, member, own);
  });
}

void reduce_inputs_outward(PlanBuilder& plan, const Team& team, Slice own, Slice target) {
  Accumulator sum{plan, team, own, target};
  for (int turn = 0; turn + 1 < team.size(); ++turn) {
    const int member = outward_from(team.self(), turn);
    sum.add(at_peer(Space::peer_input, team, member, own), member);
  }
}

Slice own_share_of(const PlanBuilder& plan, const Team& team, Slice whole) {
  return Blocks::split(whole, team.size(), plan.element_size())[team.self()];
}

// In place, the result waits in scratch for the members who read the bytes that it replaces.
void reduce_own_block(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out,
                      Reducer reduce) {
  const Slice own = in[team.self()];
  if (own.space != out.space) return reduce(plan, team, own, out);
  const Slice result = own == out ? out : plan.scratch(out.size);
  reduce(plan, team, own, result);
  plan.signal(0, {result});
  for (int member = 0; member < team.self(); ++member) {
    if (in[member].block == out.block && in[member].offset < out.size) {
      plan.wait(team[member], 0, {out});
    }
  }
  plan.copy(out, result);
}

// The root writes one share of each member's long data, and so copies as much as each of them.
void bcast_mapped(PlanBuilder& plan, const Team& team, Slice data, int root) {
  const Ring ring{team};
  const std::size_t share = data.size < threshold::mapped_writes_from ? 0 : data.size / team.size();
  const Slice first = data.part(0, share);
  plan.open(Space::peer_output, {data});
  if (team.self() != root) {
    const Slice rest = data.part(share, data.size - share);
    plan.copy(rest, at_peer(Space::peer_output, team, root, rest));
    return;
  }
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.copy(at_peer(Space::peer_output, team, ring.ahead(turn), first), first);
  }
}

// Every member opens a buffer, even if no peer reads it, so that a member outside the pool never
// waits in the address exchange.
void gather_mapped(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int root) {
  if (team.self() == root) {
    plan.open(Space::peer_output, {out[0], true});
    plan.copy(out[root], in);
  } else {
    plan.open(Space::peer_input, {in});
    plan.copy(at_peer(Space::peer_output, team, root, in), in);
  }
}

void scatter_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root) {
  if (team.self() == root) {
    plan.open(Space::peer_input, {in[0], true});
    plan.copy(out, in[root]);
  } else {
    plan.open(Space::peer_output, {out});
    plan.copy(out, at_peer(Space::peer_input, team, root, out));
  }
}

void allgather_mapped(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out) {
  plan.open(Space::peer_input, {in});
  collect(plan, team, in, out);
}

void alltoall_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out) {
  if (in[0] == out[0]) return swap_halves(plan, team, out);
  plan.open(Space::peer_input, {in[0], true});
  collect(plan, team, in[team.self()], out);
}

void reduce_mapped(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root) {
  const Slice share = own_share_of(plan, team, in);
  plan.open(Space::peer_input, {in});
  if (team.self() == root) {
    plan.open(Space::peer_output, {out});
    return reduce_inputs(plan, team, share, own_share_of(plan, team, out));
  }
  const Slice result = plan.scratch(share.size);
  reduce_inputs(plan, team, share, result);
  plan.copy(at_peer(Space::peer_output, team, root, share), result);
}

// Only one member touches a share, in anyone's buffers.
void allreduce_mapped(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const Ring ring{team};
  const Slice result = own_share_of(plan, team, out);
  plan.open(Space::peer_input, {in});
  plan.open(Space::peer_output, {out});
  reduce_inputs(plan, team, own_share_of(plan, team, in), result);
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.copy(at_peer(Space::peer_output, team, ring.ahead(turn), result), result);
  }
}

template <Reducer reduce>
void reduce_scatter_block_mapped(PlanBuilder& plan, const Arguments& call) {
  plan.open(Space::peer_input, {call.inputs()[0], true});
  reduce_own_block(plan, call.team, call.inputs(), call.out(), reduce);
}

template <Reducer reduce>
void reduce_scatter_mapped(PlanBuilder& plan, const Arguments& call) {
  plan.open(Space::peer_input, {call.inputs().run({0, call.team.size()})});
  reduce_own_block(plan, call.team, call.inputs(), call.out(), reduce);
}

Cut in_pieces(const SelectionKey& key, std::size_t pieces) {
  const std::size_t unit = cutting_unit(threshold::mapped_piece, key.element);
  return {.fragment_size =
              std::max<std::size_t>(threshold::mapped_piece / unit, 1) * unit * pieces};
}

// Plain copies gain nothing from being cut.
Cut uncut(const Traits&, const SelectionKey&) { return {}; }
Cut piece_for_each_rank(const Traits&, const SelectionKey& key) {
  return in_pieces(key, key.ranks);
}

Cut piece_by_piece(const Traits&, const SelectionKey& key) { return in_pieces(key, 1); }

constexpr Traits between_pools{
    .family = Family::mapped, .brackets = Brackets::recursive_doubling, .is_linear = true};
constexpr Traits all_in_place_or_none(Brackets brackets = Brackets::recursive_doubling) {
  return {.family = Family::mapped,
          .brackets = brackets,
          .is_linear = true,
          .has_own_plan_in_place = true};
}

constexpr auto mapped_records = std::to_array<Algorithm>({
    {Collective::bcast, "mapped", between_pools,
     [](auto& plan, auto& call) { bcast_mapped(plan, call.team, call.out(), call.root); },
     Algorithm::unrivalled, uncut},
    {Collective::reduce, "mapped", between_pools,
     [](auto& plan, auto& call) {
       reduce_mapped(plan, call.team, call.in(), call.out(), call.root);
     },
     Algorithm::unrivalled, piece_for_each_rank},
    {Collective::allreduce, "mapped", between_pools,
     [](auto& plan, auto& call) { allreduce_mapped(plan, call.team, call.in(), call.out()); },
     Algorithm::unrivalled, piece_for_each_rank},
    {Collective::reduce_scatter_block, "mapped", all_in_place_or_none(),
     reduce_scatter_block_mapped<reduce_inputs>, Algorithm::unrivalled, piece_by_piece},
    {Collective::reduce_scatter_block, "mapped_outward", all_in_place_or_none(Brackets::outward),
     reduce_scatter_block_mapped<reduce_inputs_outward>, Algorithm::unrivalled, piece_by_piece},
    {Collective::reduce_scatter, "mapped", all_in_place_or_none(),
     reduce_scatter_mapped<reduce_inputs>, Algorithm::unrivalled, uncut},
    {Collective::reduce_scatter, "mapped_outward", all_in_place_or_none(Brackets::outward),
     reduce_scatter_mapped<reduce_inputs_outward>, Algorithm::unrivalled, uncut},
    {Collective::gather, "mapped", between_pools,
     [](auto& plan, auto& call) {
       gather_mapped(plan, call.team, call.in(), call.outputs(), call.root);
     },
     Algorithm::unrivalled, uncut},
    {Collective::scatter, "mapped", between_pools,
     [](auto& plan, auto& call) {
       scatter_mapped(plan, call.team, call.inputs(), call.out(), call.root);
     },
     Algorithm::unrivalled, uncut},
    {Collective::allgather, "mapped", between_pools,
     [](auto& plan, auto& call) { allgather_mapped(plan, call.team, call.in(), call.outputs()); },
     Algorithm::unrivalled, uncut},
    {Collective::alltoall, "mapped", all_in_place_or_none(),
     [](auto& plan, auto& call) {
       alltoall_mapped(plan, call.team, call.inputs(), call.outputs());
     },
     Algorithm::unrivalled, [](auto&, auto& key) { return in_pieces(key, key.in_place ? 2 : 0); }},
});

}  // namespace

constinit const std::span<const Algorithm> mapped_algorithms = mapped_records;

}  // namespace weft::impl
