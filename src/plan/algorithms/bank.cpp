// The algorithms on a node's shared bank, for two members or more. They run in the order written,
// so each publishes before it waits.
#include <array>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/ring.hpp"
#include "plan/patterns/trees.hpp"

namespace weft::impl {
namespace {

// The counters of a slot.
constexpr std::uint16_t filled = 0;
constexpr std::uint16_t share_reduced = 1;

Slice slot(const Team& team, int member, std::size_t size) {
  return {Space::bank, static_cast<std::uint32_t>(team[member]), 0, size};
}

void publish(PlanBuilder& plan, const Team& team, Slice data) {
  const Slice own = slot(team, team.self(), data.size);
  plan.copy(own, data);
  plan.signal(filled, {own});
}

// Returns `shared`, which its owner has filled by the time that any step reads it.
Slice await(PlanBuilder& plan, Slice shared, std::uint16_t counter = filled) {
  plan.wait(Rank{static_cast<int>(shared.block)}, counter, {shared});
  return shared;
}

// Data cut into one share for each member, at the same offsets in every buffer and slot.
class Shares {
 public:
  Shares(PlanBuilder& plan, const Team& team, std::size_t size)
      : plan_{plan},
        team_{team},
        size_{size},
        shares_{Blocks::split({.size = size}, team.size(), plan.element_size())} {}

  [[nodiscard]] Slice in_buffer(Slice buffer, int member) const {
    return part(buffer, {member, 1});
  }
  [[nodiscard]] Slice in_slot(int owner, int member) const {
    return in_buffer(slot(team_, owner, size_), member);
  }

  // Publishes the others' shares of `in`, and reduces this member's into `target`.
  void reduce(Slice in, Slice target) {
    const int self = team_.self();
    const Slice own_slot = slot(team_, self, size_);
    const Members below{0, self};
    const Members above{self + 1, team_.size() - self - 1};
    plan_.copy(part(own_slot, below), part(in, below));
    plan_.copy(part(own_slot, above), part(in, above));
    plan_.signal(filled, {part(own_slot, below), part(own_slot, above)});

    Accumulator sum{plan_, team_, in_buffer(in, self), target};
    for (int turn = 0; turn + 1 < team_.size(); ++turn) {
      const int member = outward_from(self, turn);
      sum.add(await(plan_, in_slot(member, self)), member);
    }
  }

  // Reduces this member's share into the gap that it left in its slot, for others to collect.
  Slice reduce_and_publish(Slice in) {
    const Slice reduced = in_slot(team_.self(), team_.self());
    reduce(in, reduced);
    plan_.signal(share_reduced, {reduced});
    return reduced;
  }

  void collect_others(Slice out) {
    const Ring ring{team_};
    for (int turn = 1; turn < team_.size(); ++turn) {
      const int member = ring.ahead(turn);
      plan_.copy(in_buffer(out, member), await(plan_, in_slot(member, member), share_reduced));
    }
  }

 private:
  [[nodiscard]] Slice part(Slice buffer, Members members) const {
    const Slice run = shares_.run(members);
    return buffer.part(run.offset, run.size);
  }

  PlanBuilder& plan_;
  const Team& team_;
  std::size_t size_;
  Blocks shares_;
};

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

void bcast_bank_flat(PlanBuilder& plan, const Team& team, Slice data, int root) {
  if (team.self() == root) {
    publish(plan, team, data);
  } else {
    plan.copy(data, await(plan, slot(team, root, data.size)));
  }
}

// The root leaves its slot unused.
void reduce_bank_tree(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root,
                      int radix) {
  const KnomialTree tree{team, root, radix};
  Accumulator sum{plan, team, in, tree.parent() ? slot(team, team.self(), in.size) : out};
  for (const Members child : tree.children()) {
    sum.add(await(plan, slot(team, child.first, in.size)), child.first);
  }
  if (tree.parent()) publish(plan, team, sum.value());
}

void reduce_bank_shares(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root) {
  Shares shares{plan, team, in.size};
  if (team.self() == root) {
    shares.reduce(in, shares.in_buffer(out, root));
    shares.collect_others(out);
  } else {
    shares.reduce_and_publish(in);
  }
}

// One hop. Every member reduces all operands from left to right, and so gets the same bits.
void allreduce_bank_flat(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  publish(plan, team, in);
  const auto operand = [&](int member) {
    const Slice shared = slot(team, member, in.size);
    if (member != team.self()) return await(plan, shared);
    // Others are pulling the slot's lines away, so read it only if `in` is overwritten by now.
    return in == out && member > 1 ? shared : in;
  };
  Slice sum = operand(0);
  for (int member = 1; member < team.size(); ++member) {
    plan.reduce(out, sum, operand(member));
    sum = out;
  }
}

void allreduce_bank_tree(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix) {
  reduce_bank_tree(plan, team, in, out, 0, radix);
  bcast_bank_flat(plan, team, out, 0);
}

// Each member handles the data three times, however many members there are.
void allreduce_bank_shares(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  Shares shares{plan, team, in.size};
  plan.copy(shares.in_buffer(out, team.self()), shares.reduce_and_publish(in));
  shares.collect_others(out);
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

// A slot holds the blocks for the members ahead of its owner, the nearest first.
void alltoall_bank_flat(PlanBuilder& plan, const Team& team, const Blocks& in, const Blocks& out) {
  const Ring ring{team};
  const std::size_t size = in[0].size;
  const auto slot_of = [&](int member) { return slot(team, member, (team.size() - 1) * size); };
  const auto block = [&](int owner, int turn) {
    return slot_of(owner).part((turn - 1) * size, size);
  };
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.copy(block(team.self(), turn), in[ring.ahead(turn)]);
  }
  plan.signal(filled, {slot_of(team.self())});
  plan.copy(out[team.self()], in[team.self()]);
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.copy(out[ring.behind(turn)], await(plan, block(ring.behind(turn), turn)));
  }
}

// One member fills its slot, and the others read it.
void add_reading_cost(CostSum& cost, double bytes) {
  cost.touch(bytes);
  cost.await(1);
  cost.touch_elsewhere(bytes);
}

// Publishing the others' shares, reducing one's own, and collecting so many bytes of the result.
void add_shares_cost(CostSum& cost, const CostTerms& call, double collected) {
  cost.touch(call.bytes - call.piece());
  cost.await(call.ranks - 1);
  cost.touch(call.bytes - call.piece());
  cost.await(call.ranks - 1);
  cost.touch(collected);
}

std::string_view penalty_for_few_shares(const SelectionKey& key) {
  if (key.ranks >= threshold::bank_shared_reduce_ranks_from) return {};
  return "holds ranks that a tree would let run ahead";
}

Cut cut_rooted_on_bank(const Traits& traits, const SelectionKey& key) {
  return in_slots(traits, key, threshold::bank_rooted_fragment_from);
}

constexpr Traits flat_on_bank{.is_linear = true, .slot_use = SlotUse::one_block};
constexpr Traits tree_on_bank{
    .radices = 1, .usual_radix = 4, .brackets = Brackets::binomial, .slot_use = SlotUse::one_block};

}  // namespace

constexpr Algorithm flat_bank_barrier{
    Collective::barrier, "bank_flat", flat_on_bank,
    [](auto& plan, auto& call) { barrier_bank_flat(plan, call.team); },
    [](auto& cost, auto& call) { cost.await(call.ranks - 1); }};
constexpr Algorithm flat_bank_allgather{
    Collective::allgather, "bank_flat", flat_on_bank,
    [](auto& plan, auto& call) { allgather_bank_flat(plan, call.team, call.in(), call.outputs()); },
    [](auto& cost, auto& call) {
      cost.await(call.ranks - 1);
      cost.touch((call.ranks + 1) * call.bytes);
    }};

namespace {

constexpr auto bank_records = std::to_array<Algorithm>({
    flat_bank_barrier,
    {Collective::barrier, "bank_tree", tree_on_bank,
     [](auto& plan, auto& call) { barrier_bank_tree(plan, call.team, call.radix); },
     [](auto& cost, auto& call) {
       cost.bank_tree(call.radix, 0);
       cost.await(1);
     }},
    {Collective::fanin, "bank_tree", tree_on_bank,
     [](auto& plan, auto& call) { fanin_bank_tree(plan, call.team, call.root, call.radix); },
     [](auto& cost, auto& call) { cost.bank_tree(call.radix, 0); }},
    {Collective::fanout,
     "bank_flat",
     {.slot_use = SlotUse::one_block},
     [](auto& plan, auto& call) { fanout_bank_flat(plan, call.team, call.root); },
     [](auto& cost, auto&) { cost.await(1); }},
    {Collective::bcast,
     "bank_flat",
     {.slot_use = SlotUse::one_block},
     [](auto& plan, auto& call) { bcast_bank_flat(plan, call.team, call.out(), call.root); },
     [](auto& cost, auto& call) { add_reading_cost(cost, call.bytes); },
     cut_rooted_on_bank},
    {Collective::reduce, "bank_tree", tree_on_bank,
     [](auto& plan, auto& call) {
       reduce_bank_tree(plan, call.team, call.in(), call.out(), call.root, call.radix);
     },
     [](auto& cost, auto& call) { cost.bank_tree(call.radix, call.bytes); }, cut_rooted_on_bank},
    {Collective::reduce,
     "bank_shares",
     {.is_linear = true,
      .slot_use = SlotUse::one_block,
      .needs_whole_slot = true,
      .penalty = penalty_for_few_shares},
     [](auto& plan, auto& call) {
       reduce_bank_shares(plan, call.team, call.in(), call.out(), call.root);
     },
     [](auto& cost, auto& call) { add_shares_cost(cost, call, call.bytes - call.piece()); }},
    {Collective::allreduce, "bank_flat", flat_on_bank,
     [](auto& plan, auto& call) { allreduce_bank_flat(plan, call.team, call.in(), call.out()); },
     [](auto& cost, auto& call) {
       cost.await(call.ranks - 1);
       cost.touch(call.ranks * call.bytes);
     }},
    {Collective::allreduce, "bank_tree", tree_on_bank,
     [](auto& plan, auto& call) {
       allreduce_bank_tree(plan, call.team, call.in(), call.out(), call.radix);
     },
     [](auto& cost, auto& call) {
       cost.bank_tree(call.radix, call.bytes);
       add_reading_cost(cost, call.bytes);
     },
     cut_rooted_on_bank},
    {Collective::allreduce,
     "bank_shares",
     {.is_linear = true, .slot_use = SlotUse::one_block, .needs_whole_slot = true},
     [](auto& plan, auto& call) { allreduce_bank_shares(plan, call.team, call.in(), call.out()); },
     [](auto& cost, auto& call) { add_shares_cost(cost, call, call.bytes); }},
    flat_bank_allgather,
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
     {.is_linear = true, .slot_use = SlotUse::block_per_peer},
     [](auto& plan, auto& call) {
       alltoall_bank_flat(plan, call.team, call.inputs(), call.outputs());
     },
     [](auto& cost, auto& call) {
       cost.await(call.ranks - 1);
       cost.touch((2 * call.ranks - 1) * call.bytes);
     }},
});

}  // namespace

constinit const std::span<const Algorithm> bank_algorithms = bank_records;

}  // namespace weft::impl
