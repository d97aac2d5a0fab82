// The algorithms on a node's shared bank that synchronise, or move data as it is.
#include "plan/algorithms/bank.hpp"

#include "plan/patterns/ring.hpp"
#include "plan/patterns/trees.hpp"

namespace weft::impl {
namespace on_bank {

void publish_blocks(PlanBuilder& plan, const Team& team, const Blocks& in) {
  const Ring ring{team};
  const std::size_t size = in[0].size;
  const Slice own = slot(team, team.self(), (team.size() - 1) * size);
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.copy(own.part((turn - 1) * size, size), in[ring.ahead(turn)]);
  }
  plan.signal(filled, {own});
}

Slice await_block(PlanBuilder& plan, const Team& team, int owner, std::size_t size) {
  const int turn = (team.self() - owner + team.size()) % team.size();
  return await(plan, slot(team, owner, turn * size).part((turn - 1) * size, size));
}

void bcast_flat(PlanBuilder& plan, const Team& team, Slice data, int root) {
  if (team.self() == root) {
    publish(plan, team, data);
  } else {
    plan.copy(data, await(plan, slot(team, root, data.size)));
  }
}

namespace {

void barrier_bank_flat(PlanBuilder& plan, const Team& team) {
  const Ring ring{team};
  plan.signal(filled);
  for (int turn = 1; turn < team.size(); ++turn) plan.wait(team[ring.ahead(turn)], filled);
}

void fanin_bank_tree(PlanBuilder& plan, const Team& team, int root, int radix) {
  const KnomialTree tree{team, root, radix};
  std::vector<StepIndex> arrivals;
  for (const Members child : tree.children()) {
    arrivals.push_back(plan.wait(team[child.first], filled));
  }
  plan.after(plan.signal(filled), arrivals);
}

// Signals climb the tree, and then all read the root's counter: one line, which caches share.
void barrier_bank_tree(PlanBuilder& plan, const Team& team, int radix) {
  fanin_bank_tree(plan, team, 0, radix);
  if (team.self() != 0) plan.wait(team[0], filled);
}

void fanout_bank_flat(PlanBuilder& plan, const Team& team, int root) {
  if (team.self() == root) {
    plan.signal(filled);
  } else {
    plan.wait(team[root], filled);
  }
}

void gather_bank_flat(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out, int root) {
  if (team.self() != root) return publish(plan, team, in);
  const Ring ring{team};
  plan.copy(out[root], in);
  for (int turn = 1; turn < team.size(); ++turn) {
    const int member = ring.ahead(turn);
    plan.copy(out[member], await(plan, slot(team, member, in.size)));
  }
}

void scatter_bank_flat(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out, int root) {
  if (team.self() == root) publish_blocks(plan, team, in);
  plan.copy(out, team.self() == root ? in[root] : await_block(plan, team, root, out.size));
}

void allgather_bank_flat(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out) {
  const Ring ring{team};
  publish(plan, team, in);
  plan.copy(out[team.self()], in);
  for (int turn = 1; turn < team.size(); ++turn) {
    const int member = ring.ahead(turn);
    plan.copy(out[member], await(plan, slot(team, member, in.size)));
  }
}

// Subtrees gather in their leaders' slots, and then all copy the result from the root's.
void allgather_bank_tree(PlanBuilder& plan, const Team& team, Slice in, const Blocks& out,
                         int radix) {
  const KnomialTree tree{team, 0, radix};
  const Slice all = out.run({0, team.size()});
  const Slice gathered =
      tree.parent() ? slot(team, team.self(), tree.subtree().count * in.size) : all;
  plan.copy(gathered, in);
  for (const Members child : tree.children()) {
    const Slice blocks = await(plan, slot(team, child.first, child.count * in.size));
    plan.copy(gathered.part((child.first - team.self()) * in.size, blocks.size), blocks);
  }
  if (!tree.parent()) {
    publish(plan, team, all);
    return;
  }
  plan.signal(filled, {gathered});
  plan.copy(out[team.self()], in);
  const Slice result = await(plan, slot(team, 0, all.size));
  const std::size_t own_start = team.self() * in.size;
  const std::size_t own_end = own_start + in.size;
  plan.copy(all, result.part(0, own_start));
  plan.copy(out.run({team.self() + 1, team.size() - team.self() - 1}),
            result.part(own_end, all.size - own_end));
}

void alltoall_bank_flat(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out) {
  const Ring ring{team};
  publish_blocks(plan, team, in);
  plan.copy(out[team.self()], in[team.self()]);
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.copy(out[ring.behind(turn)], await_block(plan, team, ring.behind(turn), in[0].size));
  }
}

std::string_view penalty_for_long_scatter(const SelectionKey& key) {
  if (key.ranks == 2 || key.bytes <= threshold::bank_scatter_up_to) return {};
  return "leaves the root to copy every block";
}

constexpr Traits flat_on_bank{
    .is_linear = true, .is_elastic = true, .slot_use = SlotUse::one_block};
constexpr Traits signal_tree{.radices = 1, .usual_radix = 4, .slot_use = SlotUse::one_block};

constexpr Algorithm flat_barrier{Collective::barrier, "bank_flat", flat_on_bank,
                                 [](auto& plan, auto& call) { barrier_bank_flat(plan, call.team); },
                                 [](auto& cost, auto& call) { cost.await(call.ranks - 1); }};
constexpr Algorithm flat_allgather{
    Collective::allgather, "bank_flat", flat_on_bank,
    [](auto& plan, auto& call) { allgather_bank_flat(plan, call.team, call.in(), call.outputs()); },
    [](auto& cost, auto& call) {
      cost.await(call.ranks - 1);
      cost.touch((call.ranks + 1) * call.bytes);
    }};

constexpr auto bank_records = std::to_array<Algorithm>({
    flat_barrier,
    {Collective::barrier, "bank_tree", signal_tree,
     [](auto& plan, auto& call) { barrier_bank_tree(plan, call.team, call.radix); },
     [](auto& cost, auto& call) {
       cost.bank_tree(call.radix, 0);
       cost.await(1);
     }},
    {Collective::fanin, "bank_tree", signal_tree,
     [](auto& plan, auto& call) { fanin_bank_tree(plan, call.team, call.root, call.radix); },
     [](auto& cost, auto& call) { cost.bank_tree(call.radix, 0); }},
    {Collective::fanout,
     "bank_flat",
     {.slot_use = SlotUse::one_block},
     [](auto& plan, auto& call) { fanout_bank_flat(plan, call.team, call.root); },
     [](auto& cost, auto&) { cost.await(1); }},
    {Collective::bcast,
     "bank_flat",
     {.is_elastic = true, .slot_use = SlotUse::one_block},
     [](auto& plan, auto& call) { bcast_flat(plan, call.team, call.out(), call.root); },
     [](auto& cost, auto& call) { add_reading_cost(cost, call.bytes); },
     cut_one_way},
    {Collective::gather, "bank_flat", flat_on_bank,
     [](auto& plan, auto& call) {
       gather_bank_flat(plan, call.team, call.in(), call.outputs(), call.root);
     },
     [](auto& cost, auto& call) {
       cost.await(call.ranks - 1);
       cost.touch(call.ranks * call.bytes);
     },
     cut_one_way},
    {Collective::scatter,
     "bank_flat",
     {.is_linear = true,
      .is_elastic = true,
      .slot_use = SlotUse::block_per_peer,
      .penalty = penalty_for_long_scatter},
     [](auto& plan, auto& call) {
       scatter_bank_flat(plan, call.team, call.inputs(), call.out(), call.root);
     },
     [](auto& cost, auto& call) {
       cost.touch(call.ranks * call.bytes);
       cost.await(1);
     },
     cut_one_way},
    flat_allgather,
    {Collective::allgather,
     "bank_tree",
     {.radices = 1, .usual_radix = 4, .is_whole = true, .slot_use = SlotUse::block_per_rank},
     [](auto& plan, auto& call) {
       allgather_bank_tree(plan, call.team, call.in(), call.outputs(), call.radix);
     },
     [](auto& cost, auto& call) {
       cost.bank_tree(call.radix, call.bytes, Trend::growing);
       add_reading_cost(cost, call.ranks * call.bytes);
     }},
    {Collective::alltoall,
     "bank_flat",
     {.is_linear = true, .is_elastic = true, .slot_use = SlotUse::block_per_peer},
     [](auto& plan, auto& call) {
       alltoall_bank_flat(plan, call.team, call.inputs(), call.outputs());
     },
     [](auto& cost, auto& call) {
       cost.await(call.ranks - 1);
       cost.touch((2 * call.ranks - 1) * call.bytes);
     }},
});

}  // namespace
}  // namespace on_bank

constinit const Algorithm flat_bank_barrier = on_bank::flat_barrier;
constinit const Algorithm flat_bank_allgather = on_bank::flat_allgather;
constinit const std::span<const Algorithm> bank_algorithms = on_bank::bank_records;

}  // namespace weft::impl
