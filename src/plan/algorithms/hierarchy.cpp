#include "plan/algorithms/hierarchy.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "plan/algorithms/levels.hpp"
#include "plan/ir/builder.hpp"
#include "plan/select/cost.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

constexpr auto hierarchies = std::to_array<Algorithm>({
    {Collective::barrier, by_leaders},
    {Collective::bcast, by_leaders},
    {Collective::reduce, by_leaders},
    {Collective::allreduce, by_leaders},
    {Collective::allreduce, by_shares},
    {Collective::allgather, by_leaders},
});

struct Stage {
  Collective kind;
  Level level;
  int ranks;
  std::size_t bytes;
};

SelectionKey selection_key_of(const Stage& stage, const SelectionKey& call,
                              const Selection& selection) {
  const bool is_across_nodes = stage.level == Level::leaders;
  const int teams = selection.algorithm == by_shares ? call.layout.narrowest : 1;
  return {.kind = stage.kind,
          .ranks = stage.ranks,
          .bytes = stage.bytes,
          .element = is_reduction(stage.kind) ? call.element : 1,
          .may_use_bank = !is_across_nodes && selection.cut.ring != BankRing::none,
          .commutative = call.commutative,
          .is_triggered = call.is_triggered,
          .layout = {.nodes = is_across_nodes ? stage.ranks : 1, .teams = teams},
          .policy = call.policy,
          .level = stage.level,
          .repeats = selection.cut.portions(call.bytes)};
}

/// Writes this rank's stages for one fragment.
class Composer {
 public:
  Composer(const SelectionKey& key, const Selection& selection, const Arguments& call,
           std::size_t length, SelectionTrace* trace)
      : key_{key},
        selection_{selection},
        call_{call},
        placement_{*call.team_info.placement},
        length_{length},
        trace_{trace},
        plan_{Bytes{length}, Bytes{key.element}},
        levels_{placement_, call.team, has_root(key.kind) ? call.root : 0, !key.commutative} {}

  Plan write() && {
    if (selection_.algorithm == by_shares) {
      allreduce_shares();
    } else if (key_.kind == Collective::allgather) {
      allgather();
    } else {
      up_across_and_down();
    }
    Plan plan = std::move(plan_).finish();
    for (const auto [first, end, counter] : written_) {
      for (Step& step : std::span{plan.steps}.subspan(first, end - first)) {
        if (step.action == Action::signal || step.action == Action::wait) step.index = counter;
      }
    }
    return plan;
  }

 private:
  // A rank that leads several levels signals once for each, so each has its own counter.
  enum Counter : std::uint16_t { up_node, up_socket, down_node, down_socket };
  static_assert(down_socket < counters_per_slot);

  struct Written {
    StepIndex first;
    StepIndex end;
    Counter counter;
  };

  /// A circle of one rank has no stage, so its data must be in place.
  void run(Collective kind, const Circle& circle, std::size_t bytes,
           const Arguments::Buffers& buffers, Counter counter = up_node) {
    if (circle.team.size() == 1) return;
    const Decision decision =
        decide(selection_key_of({kind, circle.level, circle.team.size(), bytes}, key_, selection_));
    if (trace_ != nullptr) trace_->push_back(decision);
    const Selection& chosen = decision.selection;
    const StepIndex first = plan_.next_step();
    const Algorithm& algorithm = find_any_algorithm(kind, chosen.algorithm);
    const bool publishes =
        kind == Collective::bcast && algorithm.traits.needs_bank() && circle.leads();
    if (publishes && std::exchange(has_published_, true)) {
      // The data is in the slot already, and the level above is still reading it.
      plan_.signal(counter,
                   {{Space::bank, static_cast<std::uint32_t>(call_.team.self()), 0, bytes}});
    } else {
      algorithm.write(plan_, Arguments{call_.team_info, circle.team, buffers, circle.leader,
                                       chosen.radix, chosen.second_radix});
    }
    // A barrier has no data to order its stages.
    if (only_synchronizes(kind) && !written_.empty()) {
      for (StepIndex step = first; step < plan_.next_step(); ++step) {
        for (StepIndex earlier = 0; earlier < first; ++earlier) plan_.after(step, earlier);
      }
    }
    written_.push_back({first, plan_.next_step(), counter});
  }

  /// Returns where the circle's result is, for its leader.
  Slice go_up(const std::optional<Circle>& circle, Slice in, Counter counter) {
    if (!circle || circle->team.size() == 1) return in;
    if (key_.kind == Collective::barrier) {
      run(Collective::fanin, *circle, 0, {}, counter);
      return in;
    }
    const bool has_output = key_.kind == Collective::allreduce || call_.team.self() == call_.root;
    Slice sum = in;
    if (circle->leads() && in.space != Space::scratch) {
      sum = has_output ? call_.out() : plan_.scratch(length_);
    }
    run(Collective::reduce, *circle, length_, {in, sum}, counter);
    return sum;
  }

  void go_down(Slice data) {
    const auto kind = key_.kind == Collective::barrier ? Collective::fanout : Collective::bcast;
    if (const auto circle = levels_.sockets()) {
      run(kind, *circle, data.size, {data, data}, down_node);
    }
    if (const auto circle = levels_.socket()) {
      run(kind, *circle, data.size, {data, data}, down_socket);
    }
  }

  // A broadcast only goes down, and a reduce only up.
  void up_across_and_down() {
    const Slice out = call_.out();
    Slice sum = out;
    if (key_.kind != Collective::bcast) {
      sum = go_up(levels_.sockets(), go_up(levels_.socket(), call_.in(), up_socket), up_node);
    }
    const std::optional<Circle> leaders = levels_.leaders();
    if (key_.kind == Collective::reduce) {
      go_up(leaders, sum, up_node);
      return;
    }
    if (leaders) run(key_.kind, *leaders, length_, {sum, out});
    go_down(out);
  }

  // The narrowest node decides how many shares there are. Other nodes' further ranks have none.
  void allreduce_shares() {
    const Circle node = levels_.node();
    const int count = placement_.narrowest();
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

    if (const Circle node = levels_.node(); node.team.size() > 1) {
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

  const SelectionKey& key_;
  const Selection& selection_;
  const Arguments& call_;
  const Placement& placement_;
  std::size_t length_;
  SelectionTrace* trace_;
  PlanBuilder plan_;
  Levels levels_;
  std::vector<Written> written_;
  bool has_published_ = false;
};

/// Whether an allgather's blocks go from scratch to the output one by one.
bool copies_each_block(const SelectionKey& key, const Selection& selection) {
  return key.kind == Collective::allgather &&
         (selection.cut.length(key.bytes) < key.bytes || !key.layout.is_consecutive);
}

std::vector<Stage> outline(const SelectionKey& f, const Selection& selection) {
  using enum Collective;
  using enum Level;
  const std::size_t length = selection.cut.length(f.bytes);
  const int nodes = f.layout.nodes;
  const int width = f.layout.widest;
  if (selection.algorithm == by_shares) {
    const std::size_t share = length / f.layout.narrowest;
    return {{reduce_scatter, node, width, length},
            {allreduce, leaders, nodes, share},
            {allgatherv, node, width, share}};
  }
  const Stage across{f.kind, leaders, nodes, length};
  const Stage up{f.kind == barrier ? fanin : reduce, node, width, length};
  const Stage down{f.kind == barrier ? fanout : bcast, node, width, length};
  if (f.kind == bcast) return {across, down};
  if (f.kind == reduce) return {up, across};
  if (f.kind != allgather) return {up, across, down};
  return {{gather, node, width, length},
          {allgather, leaders, nodes, width * length},
          {bcast, node, width, f.ranks * length}};
}

}  // namespace

std::span<const Algorithm> hierarchies_of(Collective kind) {
  const auto found = std::ranges::equal_range(hierarchies, kind, {}, &Algorithm::kind);
  return {found.begin(), found.end()};
}

const Algorithm& find_any_algorithm(Collective kind, std::string_view name) {
  const std::array lists{algorithms_of(kind), hierarchies_of(kind)};
  for (const auto list : lists) {
    const auto found = std::ranges::find(list, name, &Algorithm::name);
    if (found != list.end()) return *found;
  }
  std::string names;
  for (const auto list : lists) {
    for (const Algorithm& each : list) names.append(names.empty() ? "" : ", ").append(each.name);
  }
  fail(Errc::setting, "{} has no algorithm '{}'; it has {}", name_of(kind), name, names);
}

std::string_view why_not_by_levels(const Algorithm& algorithm, const SelectionKey& f) {
  if (f.level != Level::all) return "cannot be a stage of itself";
  const bool has_nodes = f.layout.nodes > 1 && f.layout.nodes < f.ranks;
  if (algorithm.name == by_shares && !has_nodes)
    return "needs several nodes, one with several ranks";
  if (algorithm.name == by_shares && f.is_triggered &&
      f.layout.widest > threshold::linear_chain_ranks_up_to) {
    return "has a plan too long for a card";
  }
  if (!has_nodes && !f.layout.spans_sockets) return "needs ranks in groups, by node or by socket";
  if (!f.commutative && !f.layout.is_consecutive) {
    return "needs a commutative operator, or each node's ranks in a row";
  }
  return {};
}

bool fits_in_stage(const Algorithm& algorithm) {
  return algorithm.name != "bank_shares" && !algorithm.traits.is_one_sided;
}

Plan plan_by_levels(const SelectionKey& key, const Selection& selection, const Arguments& arguments,
                    std::size_t length, SelectionTrace* trace) {
  return Composer{key, selection, arguments, length, trace}.write();
}

int linear_extent(const SelectionKey& key, const Selection& selection) {
  if (!is_hierarchical(selection.algorithm)) {
    // A pipeline's hops grow with the rank count, but its plans do not.
    const Traits& traits = find_any_algorithm(key.kind, selection.algorithm).traits;
    return traits.is_linear && !traits.is_pipelined ? key.ranks : 0;
  }
  int extent = copies_each_block(key, selection) ? key.ranks : 0;
  for (const Stage& stage : outline(key, selection)) {
    if (stage.ranks == 1) continue;
    const SelectionKey part = selection_key_of(stage, key, selection);
    extent = std::max(extent, linear_extent(part, select(part)));
  }
  return extent;
}

Cost cost_by_levels(const SelectionKey& key, const Selection& selection) {
  CostSum cost{key};
  for (const Stage& stage : outline(key, selection)) {
    if (stage.ranks == 1) continue;
    const SelectionKey part = selection_key_of(stage, key, selection);
    cost.cost += cost_of(part, select(part)).value_or(Cost{});
  }
  const std::size_t length = selection.cut.length(key.bytes);
  if (copies_each_block(key, selection)) {
    cost.touch(static_cast<double>(key.ranks * std::max(length, cache_line_size)));
  }
  return cost.cost;
}

}  // namespace weft::impl
