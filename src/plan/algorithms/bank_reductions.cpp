// The reductions on a node's shared bank. Each has the brackets of an algorithm that passes
// messages, which stands in where ranks have no bank.
#include <bit>

#include "plan/algorithms/bank.hpp"
#include "plan/patterns/accumulator.hpp"
#include "plan/patterns/ring.hpp"
#include "plan/patterns/tree_sum.hpp"

namespace weft::impl {
namespace on_bank {
namespace {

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

    reduce_as_doubling(plan_, team_, target, [&](int member) {
      return member == self ? in_buffer(in, self) : await(plan_, in_slot(member, self));
    });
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

/// This member's `in`, or another's in its slot.
auto operands_like(PlanBuilder& plan, const Team& team, Slice in) {
  return [&plan, &team, in](int member) {
    return member == team.self() ? in : await(plan, slot(team, member, in.size));
  };
}

int binary_radix(int radix) {
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(radix)));
}

// The tree is that of recursive doubling. A run of radix^k proxies has a leader, who reduces it
// from the results of the shorter runs: the root if it is there, else the first. The root uses no
// slot.
void reduce_bank_tree(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root,
                      int radix) {
  const Folding folding{team, 2};
  const int bits = std::countr_zero(static_cast<unsigned>(binary_radix(radix)));
  const auto leader_of = [&](Members run) {
    return run.first <= root && root < run.end() ? root : run.first;
  };
  Members led{team.self(), 1};
  for (int width = 1; led.count < team.size();) {
    width = static_cast<int>(std::min<long>(long{width} << bits, folding.proxy_count()));
    const Members run =
        folding.members_of({folding.proxy_number(team.self()) / width * width, width});
    if (leader_of(run) != team.self()) break;
    led = run;
  }
  const auto given = [&](Members run) -> std::optional<Slice> {
    const int depth = std::countr_zero(static_cast<unsigned>(folding.proxies_of(run).count));
    const bool has_other_leader = depth != 0 && depth % bits == 0 && leader_of(run) != team.self();
    if (run.count > 1 && !has_other_leader) return std::nullopt;
    return operands_like(plan, team, in)(leader_of(run));
  };
  const Slice own_slot = slot(team, team.self(), in.size);
  TreeSum{plan, TreeSum::as_doubling(folding), given}.reduce(led,
                                                             team.self() == root ? out : own_slot);
  if (team.self() != root) plan.signal(filled, {own_slot});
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

// One hop, after which every member reduces all operands.
void allreduce_bank_flat(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  publish(plan, team, in);
  reduce_as_doubling(plan, team, out, operands_like(plan, team, in));
}

void allreduce_bank_tree(PlanBuilder& plan, const Team& team, Slice in, Slice out, int radix) {
  reduce_bank_tree(plan, team, in, out, 0, radix);
  bcast_flat(plan, team, out, 0);
}

// Each member handles the data three times, however many members there are.
void allreduce_bank_shares(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  Shares shares{plan, team, in.size};
  plan.copy(shares.in_buffer(out, team.self()), shares.reduce_and_publish(in));
  shares.collect_others(out);
}

// In place, the result's place may be where blocks were, all of which are published by then.
void reduce_scatter_block_bank_flat(PlanBuilder& plan, const Team& team, const Blocks& in,
                                    Slice out) {
  publish_blocks(plan, team, in);
  reduce_as_doubling(plan, team, out, [&](int member) {
    return member == team.self() ? in[member] : await_block(plan, team, member, out.size);
  });
}

// A slot holds its owner's whole vector, so in place the result may overlap any of that.
void reduce_scatter_bank_flat(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out) {
  const Slice whole = in.run({0, team.size()});
  const std::size_t start = in.run({0, team.self()}).size;
  publish(plan, team, whole);
  reduce_as_doubling(plan, team, out, [&](int member) {
    const Slice share = slot(team, member, whole.size).part(start, out.size);
    return member == team.self() ? share : await(plan, share);
  });
}

/// Each member reduces the operands of the first `count`.
void scan_bank_flat(PlanBuilder& plan, const Team& team, Slice in, Slice out, int count) {
  if (team.self() + 1 < team.size()) publish(plan, team, in);
  if (count == 0) return;
  TreeSum{plan, TreeSum::as_doubling_scan, TreeSum::each(operands_like(plan, team, in))}.reduce(
      {0, count}, out);
}

// Each member passes its prefix on in its slot, and fragments follow one another down the chain.
void scan_bank_chain(PlanBuilder& plan, const Team& team, Slice in, Slice out, bool is_exclusive) {
  if (team.self() == 0) {
    publish(plan, team, in);
    if (!is_exclusive) plan.copy(out, in);
    return;
  }
  const Slice before = await(plan, slot(team, team.self() - 1, in.size));
  if (team.self() + 1 == team.size()) {
    is_exclusive ? plan.copy(out, before) : plan.reduce(out, before, in);
    return;
  }
  const Slice own = slot(team, team.self(), in.size);
  plan.reduce(own, before, in);
  plan.signal(filled, {own});
  plan.copy(out, is_exclusive ? before : own);
}

void add_flat_cost(CostSum& cost, const CostTerms& call) {
  cost.await(call.ranks - 1);
  cost.touch(call.ranks * call.bytes);
}

void add_chain_cost(CostSum& cost, const CostTerms& call) {
  cost.touch(2 * call.bytes);
  cost.await(1);
  CostSum hop{call.key};
  hop.touch(call.bytes);
  hop.await(1);
  const double others = (call.ranks - 2) * hop.total.span;
  cost.total += {.span = others, .elsewhere = others};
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

constexpr Traits flat_sum(SlotUse slot_use = SlotUse::one_block) {
  return {.brackets = Brackets::recursive_doubling,
          .is_linear = true,
          .is_elastic = true,
          .slot_use = slot_use};
}
constexpr Traits tree_sum{.radices = 1,
                          .usual_radix = 4,
                          .brackets = Brackets::recursive_doubling,
                          .is_elastic = true,
                          .slot_use = SlotUse::one_block};
constexpr Traits by_shares(std::string_view (*penalty)(const SelectionKey&) = nullptr) {
  return {.brackets = Brackets::recursive_doubling,
          .is_linear = true,
          .slot_use = SlotUse::one_block,
          .needs_whole_slot = true,
          .penalty = penalty};
}
constexpr Traits chain_of_sums{.brackets = Brackets::left_to_right,
                               .is_pipelined = true,
                               .is_linear = true,
                               .is_elastic = true,
                               .slot_use = SlotUse::one_block};

constexpr auto reduction_records = std::to_array<Algorithm>({
    {Collective::reduce, "bank_tree", tree_sum,
     [](auto& plan, auto& call) {
       reduce_bank_tree(plan, call.team, call.in(), call.out(), call.root, call.radix);
     },
     [](auto& cost, auto& call) { cost.bank_tree(binary_radix(call.radix), call.bytes); },
     cut_one_way},
    {Collective::reduce, "bank_shares", by_shares(penalty_for_few_shares),
     [](auto& plan, auto& call) {
       reduce_bank_shares(plan, call.team, call.in(), call.out(), call.root);
     },
     [](auto& cost, auto& call) { add_shares_cost(cost, call, call.bytes - call.piece()); }},
    {Collective::allreduce, "bank_flat", flat_sum(),
     [](auto& plan, auto& call) { allreduce_bank_flat(plan, call.team, call.in(), call.out()); },
     add_flat_cost},
    {Collective::allreduce, "bank_tree", tree_sum,
     [](auto& plan, auto& call) {
       allreduce_bank_tree(plan, call.team, call.in(), call.out(), call.radix);
     },
     [](auto& cost, auto& call) {
       cost.bank_tree(binary_radix(call.radix), call.bytes);
       add_reading_cost(cost, call.bytes);
     },
     cut_one_way},
    {Collective::allreduce, "bank_shares", by_shares(),
     [](auto& plan, auto& call) { allreduce_bank_shares(plan, call.team, call.in(), call.out()); },
     [](auto& cost, auto& call) { add_shares_cost(cost, call, call.bytes); }},
    {Collective::reduce_scatter_block, "bank_flat", flat_sum(SlotUse::block_per_peer),
     [](auto& plan, auto& call) {
       reduce_scatter_block_bank_flat(plan, call.team, call.inputs(), call.out());
     },
     [](auto& cost, auto& call) {
       cost.await(call.ranks - 1);
       cost.touch(2 * (call.ranks - 1) * call.bytes);
     }},
    {Collective::reduce_scatter,
     "bank_flat",
     {.brackets = Brackets::recursive_doubling,
      .is_whole = true,
      .is_linear = true,
      .slot_use = SlotUse::one_block},
     [](auto& plan, auto& call) {
       reduce_scatter_bank_flat(plan, call.team, call.inputs(), call.out());
     },
     [](auto& cost, auto& call) {
       cost.await(call.ranks - 1);
       cost.touch((2 * call.ranks - 1) * call.bytes);
     }},
    {Collective::scan, "bank_flat", flat_sum(),
     [](auto& plan, auto& call) {
       scan_bank_flat(plan, call.team, call.in(), call.out(), call.team.self() + 1);
     },
     add_flat_cost, cut_one_way},
    {Collective::scan, "bank_chain", chain_of_sums,
     [](auto& plan, auto& call) { scan_bank_chain(plan, call.team, call.in(), call.out(), false); },
     add_chain_cost, cut_one_way},
    {Collective::exscan, "bank_flat", flat_sum(),
     [](auto& plan, auto& call) {
       scan_bank_flat(plan, call.team, call.in(), call.out(), call.team.self());
     },
     add_flat_cost, cut_one_way},
    {Collective::exscan, "bank_chain", chain_of_sums,
     [](auto& plan, auto& call) { scan_bank_chain(plan, call.team, call.in(), call.out(), true); },
     add_chain_cost, cut_one_way},
});

}  // namespace
}  // namespace on_bank

constinit const std::span<const Algorithm> bank_reduction_algorithms = on_bank::reduction_records;

}  // namespace weft::impl
