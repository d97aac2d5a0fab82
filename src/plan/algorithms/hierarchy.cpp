// Algorithms that follow the machine. Each runs other algorithms in stages, on the ranks of a
// socket or a node, or on one rank from each node, and each stage is selected as a call is. A
// fragment passes through all stages, so those of several fragments overlap.
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/algorithms/levels.hpp"

namespace weft::impl {
namespace {

struct Stage {
  Collective kind;
  Level level;
  int ranks;
  std::size_t bytes;
  /// How many such teams use each node's link at once.
  int teams = 1;
};

SelectionKey selection_key_of(const Stage& stage, const SelectionKey& call,
                              const Selection& selection) {
  const bool is_across_nodes = stage.level == Level::leaders;
  return {.kind = stage.kind,
          .ranks = stage.ranks,
          .bytes = stage.bytes,
          .element = is_reduction(stage.kind) ? call.element : 1,
          .may_use_bank = !is_across_nodes && selection.cut.ring != BankRing::none,
          .commutative = call.commutative,
          .is_triggered = call.is_triggered,
          .layout = {.nodes = is_across_nodes ? stage.ranks : 1, .teams = stage.teams},
          .policy = call.policy,
          .level = stage.level,
          .repeats = selection.cut.portions(call.bytes)};
}

/// Writes this rank's stages for one fragment.
class Composer {
 public:
  Composer(PlanBuilder& plan, const Arguments& call)
      : plan_{plan},
        call_{call},
        key_{call.stages->key},
        placement_{*call.team_info.placement},
        length_{call.in().size},
        levels_{placement_, call.team, has_root(key_.kind) ? call.root : 0, !key_.commutative} {}

  // A broadcast only goes down, and a reduce only up.
  void up_across_and_down() {
    const Slice out = call_.out();
    Slice sum = out;
    if (key_.kind != Collective::bcast) {
      sum = go_up(levels_.sockets(), go_up(levels_.socket(), call_.in(), up_socket), up_node);
    }
    const std::optional<LevelTeam> leaders = levels_.leaders();
    if (key_.kind == Collective::reduce) {
      go_up(leaders, sum, up_node);
      return;
    }
    if (leaders) run(key_.kind, *leaders, length_, {sum, out});
    go_down(out);
  }

  // Each rank of a node leads for one share of the vector. The narrowest node decides how many
  // shares there are, and other nodes' further ranks have none.
  void allreduce_shares() {
    const LevelTeam node = levels_.node();
    const int count = placement_.narrowest();
    teams_ = count;
    const Blocks even = Blocks::split(call_.out(), count, key_.element);
    std::vector<std::size_t> starts;
    for (int local_rank = 0; local_rank <= node.team.size(); ++local_rank) {
      starts.push_back(even.run({0, std::min(local_rank, count)}).size);
    }
    const Blocks given = Blocks::cut(call_.in(), starts);
    const Blocks shares = Blocks::cut(call_.out(), starts);
    const Slice own = shares[node.team.self()];
    const bool is_alone = node.team.size() <= 1;
    if (!is_alone) run(Collective::reduce_scatter, node, length_, {.out = own, .inputs = given});
    if (own.size != 0) {
      run(Collective::allreduce, levels_.row(), own.size, {is_alone ? call_.in() : own, own});
    }
    if (!is_alone) {
      run(Collective::allgatherv, node, length_ / node.team.size(), {.in = own, .outputs = shares});
    }
  }

  // Blocks travel ordered by node, which is through scratch unless the output has that order.
  void allgather() {
    const int ranks = key_.ranks;
    const bool is_one_run = placement_.is_consecutive() && length_ == key_.bytes;
    const bool is_direct = is_one_run && !call_.in_place;
    const Blocks out = call_.outputs();
    const Slice all = is_direct ? out.run({0, ranks}) : plan_.scratch(ranks * length_);
    std::vector<std::size_t> starts{0};
    for (int node = 0; node < placement_.nodes(); ++node) {
      starts.push_back(starts.back() + placement_.size_of(node) * length_);
    }
    const Blocks by_node = Blocks::cut(all, starts);
    const int self = call_.team.self();
    const Slice local = by_node[placement_.node_of(self)];

    if (const LevelTeam node = levels_.node(); node.team.size() > 1) {
      run(Collective::gather, node, length_,
          {.in = call_.in(), .outputs = Blocks::split(local, node.team.size(), length_)});
    } else {
      plan_.copy(local, call_.in());
    }
    if (const auto leaders = levels_.leaders()) {
      run(Collective::allgather, *leaders, key_.layout.widest * length_,
          {.in = local, .outputs = by_node});
    }
    go_down(all);
    if (is_direct) return;

    const auto deliver = [&](Members blocks) {
      if (blocks.count == 0) return;
      const Slice target = out.run(blocks);
      const Slice node = by_node[placement_.node_of(blocks.first)];
      plan_.copy(target, node.part(placement_.local_rank_of(blocks.first) * length_, target.size));
    };
    if (is_one_run) {
      deliver({0, self});
      deliver({self + 1, ranks - self - 1});
      return;
    }
    for (int rank = 0; rank < ranks; ++rank) {
      if (rank != self || !call_.in_place) deliver({rank, 1});
    }
  }

 private:
  // A rank that leads several levels signals once for each, so each has its own counter.
  enum Counter : std::uint16_t { up_node, up_socket, down_node, down_socket };
  static_assert(down_socket < counters_per_slot);

  /// A team of one rank has no stage, so its data must be in place.
  void run(Collective kind, const LevelTeam& level, std::size_t bytes,
           const Arguments::Buffers& buffers, Counter counter = up_node) {
    if (level.team.size() == 1) return;
    const Stage stage{kind, level.level, level.team.size(), bytes, teams_};
    const Decision decision = decide(selection_key_of(stage, key_, call_.stages->selection));
    if (call_.stages->trace != nullptr) call_.stages->trace->push_back(decision);
    const Selection& chosen = decision.selection;
    const Algorithm& algorithm = *chosen.algorithm;
    const StepIndex first = plan_.next_step();
    const bool publishes =
        kind == Collective::bcast && algorithm.traits.needs_bank() && level.leads();
    if (publishes && std::exchange(has_published_, true)) {
      // The data is in the slot already, and the level above is still reading it.
      plan_.signal(counter,
                   {{Space::bank, static_cast<std::uint32_t>(call_.team.self()), 0, bytes}});
    } else {
      algorithm.write(plan_, Arguments{call_.team_info, level.team, buffers, level.leader,
                                       chosen.radix, chosen.second_radix});
    }
    // A barrier has no data to order its stages.
    if (only_synchronizes(kind)) {
      for (StepIndex step = first; step < plan_.next_step(); ++step) {
        for (StepIndex earlier = 0; earlier < first; ++earlier) plan_.after(step, earlier);
      }
    }
    plan_.use_counter(counter, first);
  }

  /// Returns where the team's result is, for its leader.
  Slice go_up(const std::optional<LevelTeam>& level, Slice in, Counter counter) {
    if (!level || level->team.size() == 1) return in;
    if (key_.kind == Collective::barrier) {
      run(Collective::fanin, *level, 0, {}, counter);
      return in;
    }
    const bool has_output = key_.kind == Collective::allreduce || call_.team.self() == call_.root;
    Slice sum = in;
    if (level->leads() && in.space != Space::scratch) {
      sum = has_output ? call_.out() : plan_.scratch(length_);
    }
    run(Collective::reduce, *level, length_, {in, sum}, counter);
    return sum;
  }

  void go_down(Slice data) {
    const auto kind = key_.kind == Collective::barrier ? Collective::fanout : Collective::bcast;
    if (const auto level = levels_.sockets()) {
      run(kind, *level, data.size, {data, data}, down_node);
    }
    if (const auto level = levels_.socket()) {
      run(kind, *level, data.size, {data, data}, down_socket);
    }
  }

  PlanBuilder& plan_;
  const Arguments& call_;
  const SelectionKey& key_;
  const Placement& placement_;
  std::size_t length_;
  Levels levels_;
  int teams_ = 1;
  bool has_published_ = false;
};

/// Whether an allgather's blocks go from scratch to the output one by one.
bool copies_each_block(const SelectionKey& key, const Selection& selection) {
  return key.kind == Collective::allgather &&
         (selection.cut.length(key.bytes) < key.bytes || !key.layout.is_consecutive);
}

/// The stages on the widest node, as if it had one socket.
using Outline = std::vector<Stage> (*)(const SelectionKey& key, std::size_t length);

std::vector<Stage> by_leaders(const SelectionKey& key, std::size_t length) {
  using enum Collective;
  const int width = key.layout.widest;
  const Stage across{key.kind, Level::leaders, key.layout.nodes, length};
  const Stage up{key.kind == barrier ? fanin : reduce, Level::node, width, length};
  const Stage down{key.kind == barrier ? fanout : bcast, Level::node, width, length};
  if (key.kind == bcast) return {across, down};
  if (key.kind == reduce) return {up, across};
  if (key.kind != allgather) return {up, across, down};
  return {{gather, Level::node, width, length},
          {allgather, Level::leaders, key.layout.nodes, width * length},
          {bcast, Level::node, width, key.ranks * length}};
}

std::vector<Stage> by_shares(const SelectionKey& key, std::size_t length) {
  const int shares = key.layout.narrowest;
  return {{Collective::reduce_scatter, Level::node, key.layout.widest, length, shares},
          {Collective::allreduce, Level::leaders, key.layout.nodes, length / shares, shares},
          {Collective::allgatherv, Level::node, key.layout.widest, length / shares, shares}};
}

void for_each_stage(Outline outline, const SelectionKey& key, const Selection& selection,
                    auto visit) {
  for (const Stage& stage : outline(key, selection.cut.length(key.bytes))) {
    if (stage.ranks == 1) continue;
    const SelectionKey part = selection_key_of(stage, key, selection);
    visit(part, select(part));
  }
}

template <Outline outline>
int widest_linear_stage(const SelectionKey& key, const Selection& selection) {
  int extent = copies_each_block(key, selection) ? key.ranks : 0;
  for_each_stage(outline, key, selection, [&](auto& part, const Selection& chosen) {
    extent = std::max(extent, linear_extent(part, chosen));
  });
  return extent;
}

template <Outline outline>
void add_stages_cost(CostSum& cost, const CostTerms& call) {
  for_each_stage(outline, call.key, call.selection, [&](auto& part, const Selection& chosen) {
    cost.total += cost_of(part, chosen).value_or(Cost{});
  });
  if (copies_each_block(call.key, call.selection)) {
    cost.touch(call.ranks * std::max<double>(call.bytes, cache_line_size));
  }
}

bool shares_nodes(const SelectionKey& key) {
  return key.layout.nodes > 1 && key.layout.nodes < key.ranks;
}

std::string_view why_not_by_leaders(const SelectionKey& key) {
  if (!shares_nodes(key) && !key.layout.spans_sockets)
    return "needs ranks in groups, by node or by socket";
  if (!key.commutative && !key.layout.is_consecutive) {
    return "needs a commutative operator, or each node's ranks in a row";
  }
  return {};
}

std::string_view why_not_by_shares(const SelectionKey& key) {
  if (!shares_nodes(key)) return "needs several nodes, one with several ranks";
  if (key.is_triggered && key.layout.widest > threshold::linear_chain_ranks_up_to) {
    return "has a plan too long for a card";
  }
  return why_not_by_leaders(key);
}

std::string_view penalty_in_one_node(const SelectionKey& key) {
  return key.layout.nodes == 1 ? "gains only between sockets, which the model does not tell apart"
                               : "";
}

Cut cut_by_leaders(const Traits&, const SelectionKey& key) {
  using namespace threshold;
  const bool gathers = key.kind == Collective::allgather;
  const std::size_t room = key.may_use_bank ? key.policy->long_ring.slot_size : pipeline_fragment;
  Cut cut = in_fragments(key, gathers ? std::max(reduction_fragment / key.ranks, kib) : room);
  if (key.may_use_bank) cut.ring = ring_for(key, cut.length(key.bytes) * (gathers ? key.ranks : 1));
  return cut;
}

Cut cut_by_shares(const Traits&, const SelectionKey& key) {
  using namespace threshold;
  return in_fragments(key, std::min(key.layout.narrowest * share_fragment, longest_fragment));
}

/// Up to a leader on each node, across the leaders, and down again.
template <void (Composer::*write)() = &Composer::up_across_and_down>
constexpr Algorithm through_leaders(Collective kind) {
  return {kind,
          "hierarchical",
          {.family = Family::hierarchical,
           .why_unsupported = why_not_by_leaders,
           .penalty = penalty_in_one_node,
           .widest_linear_stage = widest_linear_stage<by_leaders>},
          [](auto& plan, auto& call) { (Composer{plan, call}.*write)(); },
          add_stages_cost<by_leaders>,
          cut_by_leaders};
}

constexpr auto hierarchy_records = std::to_array<Algorithm>({
    through_leaders(Collective::barrier),
    through_leaders(Collective::bcast),
    through_leaders(Collective::reduce),
    through_leaders(Collective::allreduce),
    {Collective::allreduce,
     "hierarchical_shares",
     {.family = Family::hierarchical,
      .why_unsupported = why_not_by_shares,
      .widest_linear_stage = widest_linear_stage<by_shares>},
     [](auto& plan, auto& call) { Composer{plan, call}.allreduce_shares(); },
     add_stages_cost<by_shares>,
     cut_by_shares},
    through_leaders<&Composer::allgather>(Collective::allgather),
});

}  // namespace

constinit const std::span<const Algorithm> hierarchy_algorithms = hierarchy_records;

}  // namespace weft::impl
