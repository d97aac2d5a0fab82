#include <algorithm>
#include <array>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/recursive_exchange.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {
namespace {

// In place, the result's place is where the first blocks are, which may belong to others.
bool may_cover_others(Slice out, Slice own) { return out.space == own.space && out != own; }

// Every operand travels once, straight to the member that reduces it. In place, `out` may overlap
// any of `in`.
void reduce_scatter_direct(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out) {
  const Ring ring{team};
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.send(in[ring.ahead(turn)], team[ring.ahead(turn)]);
  }
  const Slice own = in[team.self()];
  // Receiving over data that is still to be sent would make the members wait for one another.
  Accumulator sum{plan, team, own, may_cover_others(out, own) ? plan.scratch(own.size) : out};
  for (int turn = 0; turn + 1 < team.size(); ++turn) sum.receive(outward_from(team.self(), turn));
  plan.copy(out, sum.value());
}

// A piece is the blocks of one proxy's run. The last hop takes each block from where its piece
// ended up to its owner, which also undoes the folding.
void reduce_scatter_halving(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out,
                            int radix) {
  const Folding folding{team, radix};
  const auto mirrored = [&](int member) {
    return folding.members_of(
        {mirror_digits(folding.proxy_number(member), folding.proxy_count(), radix), 1});
  };
  const Slice whole = in.run({0, team.size()});
  const Slice work = folding.is_proxy() ? plan.scratch(whole.size) : Slice{};
  const Slice folded = folding.reduce_onto_proxy(plan, whole, work);
  const Members owners = mirrored(team.self());
  if (folding.is_proxy()) {
    const Slice piece =
        reduce_by_halving(plan, folding.proxies(), folded, work, radix,
                          [&](int at) { return in.run(folding.members_of({0, at})).size; });
    for (int owner = owners.first; owner < owners.end(); ++owner) {
      const Slice block =
          piece.part(in.run({owners.first, owner - owners.first}).size, in[owner].size);
      if (owner == team.self()) {
        plan.copy(out, block);
      } else {
        plan.send(block, team[owner]);
      }
    }
  }
  if (owners.first != team.self()) plan.recv(out, team[owners.first]);
}

// For a short vector it is quickest to reduce all of it everywhere, and keep one's share.
void reduce_scatter_recursive(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out,
                              int radix) {
  const Slice whole = in.run({0, team.size()});
  const Slice sum = plan.scratch(whole.size);
  allreduce_recursive(plan, team, whole, sum, radix);
  plan.copy(out, sum.part(in.run({0, team.self()}).size, out.size));
}

constexpr Traits on_whole_vector{.radices = 1,
                                 .brackets = Brackets::recursive_doubling,
                                 .is_whole = true,
                                 .stages_all_blocks = true,
                                 .serves_v_form = true};

constexpr auto reduce_scatter_records = std::to_array<Algorithm>({
    {Collective::reduce_scatter_block, "recursive_halving", on_whole_vector,
     [](auto& plan, auto& call) {
       reduce_scatter_halving(plan, call.team, call.inputs(), call.out(), call.radix);
     },
     [](auto& cost, auto& call) {
       cost.halving(call.radix, call.ranks * call.bytes);
       cost.hop(call.bytes);
     }},
    {Collective::reduce_scatter_block, "recursive_king", on_whole_vector,
     [](auto& plan, auto& call) {
       reduce_scatter_recursive(plan, call.team, call.inputs(), call.out(), call.radix);
     },
     [](auto& cost, auto& call) { cost.recursive_reduction(call.radix, call.ranks * call.bytes); }},
    {Collective::reduce_scatter_block,
     "ring",
     {.keeps_order = false,
      .is_linear = true,
      .serves_v_form = true,
      .is_elastic = true,
      .most_ranks = most_on_ring},
     [](auto& plan, auto& call) {
       reduce_scatter_ring(plan, call.team, call.inputs(), call.out());
     },
     [](auto& cost, auto& call) { cost.ring(call.bytes, Use::reduce); }},
    {Collective::reduce_scatter_block,
     "direct",
     {.brackets = Brackets::outward, .is_linear = true, .serves_v_form = true, .is_elastic = true},
     [](auto& plan, auto& call) {
       reduce_scatter_direct(plan, call.team, call.inputs(), call.out());
     },
     [](auto& cost, auto& call) {
       const double staged = std::max(2.0, threshold::staging_up_to / std::max(call.bytes, 1.0));
       cost.all_pairs(static_cast<int>(staged), call.bytes, Use::reduce);
     }},
});

}  // namespace

// A block's sum starts just ahead of its owner and goes once round, so it is not in rank order.
void reduce_scatter_ring(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out) {
  const Ring ring{team};
  std::size_t longest = 0;
  for (int member = 0; member < team.size(); ++member) longest = std::max(longest, in[member].size);
  Staging staging{plan, longest};
  Slice sum = in[ring.behind(1)];
  for (int turn = 2; turn <= team.size(); ++turn) {
    const Slice operand = in[ring.behind(turn)];
    const Slice arriving = staging.next(operand.size);
    plan.send(sum, team[ring.ahead(1)]);
    plan.recv(arriving, team[ring.behind(1)]);
    sum = turn == team.size() && !may_cover_others(out, operand) ? out : arriving;
    plan.reduce(sum, arriving, operand);
  }
  plan.copy(out, sum);
}

// Neighbours pair up first, which keeps rank order, and is why pieces end up mirrored.
Slice reduce_by_halving(PlanBuilder& plan, const Team& team, Slice in, Slice work, int radix,
                        const std::function<std::size_t(int)>& start_of) {
  Members pieces{0, team.size()};
  std::vector<std::size_t> starts;
  for_each_round(team, radix, [&](const Round& round) {
    const int share = pieces.count / radix;
    starts.clear();
    for (int peer = 0; peer <= radix; ++peer)
      starts.push_back(start_of(pieces.first + peer * share));
    const Slice kept = Blocks::cut(work, starts)[round.row.self()];
    reduce_scatter_direct(plan, round.row, Blocks::cut(in, starts), kept);
    pieces = {pieces.first + round.row.self() * share, share};
    in = work;
  });
  return in.part(start_of(pieces.first), start_of(pieces.end()) - start_of(pieces.first));
}

constinit const std::span<const Algorithm> reduce_scatter_algorithms = reduce_scatter_records;

}  // namespace weft::impl
