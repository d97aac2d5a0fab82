// Writes the plans of the hierarchical algorithms. Each runs other algorithms in stages, on the
// ranks of a socket or a node, or on one rank from each node, and each stage is selected as a call
// is. A fragment passes through all stages, so those of several fragments overlap.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/algorithms/levels.hpp"

namespace weft::impl::hierarchy {

struct Stage {
  Collective kind;
  Level level;
  int ranks;
  std::size_t bytes;
  /// How many such teams use each node's link at once.
  int teams = 1;
};

inline SelectionKey selection_key_of(const Stage& stage, const SelectionKey& call,
                                     const Selection& selection) {
  const bool is_across_nodes = stage.level == Level::leaders;
  const bool may_use_bank = !is_across_nodes && selection.cut.ring != BankRing::none &&
                            (is_reduction(stage.kind) || !call.lacks_bank);
  return {.kind = stage.kind,
          .ranks = stage.ranks,
          .bytes = stage.bytes,
          .element = is_reduction(stage.kind) ? call.element : 1,
          .may_use_bank = may_use_bank,
          .lacks_bank = may_use_bank && call.lacks_bank,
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
        length_{call.inputs()[0].size},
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

  void allgather() {
    const Blocks out = call_.outputs();
    const bool is_direct = is_one_run() && !call_.in_place;
    const Slice all = is_direct ? out.run({0, key_.ranks}) : plan_.scratch(key_.ranks * length_);
    const Blocks by_node = cut_by_node(all);
    const Slice local = by_node[placement_.node_of(self())];
    gather_in_node(local);
    if (const auto leaders = levels_.leaders()) {
      run(Collective::allgather, *leaders, key_.layout.widest * length_,
          {.in = local, .outputs = by_node});
    }
    go_down(all);
    if (!is_direct) unpack(out, by_node);
  }

  void gather() {
    const Blocks out = call_.outputs();
    const auto [by_node, local] = lay_out_for_root(out);
    gather_in_node(local);
    if (const auto leaders = levels_.leaders()) {
      run(Collective::gather, *leaders, key_.layout.widest * length_,
          {.in = local, .outputs = by_node});
    }
    if (self() == call_.root && !is_one_run()) unpack(out, by_node);
  }

  void scatter() {
    const Blocks in = call_.inputs();
    const auto [by_node, local] = lay_out_for_root(in);
    if (self() == call_.root && !is_one_run()) pack(by_node, in);
    if (const auto leaders = levels_.leaders()) {
      run(Collective::scatter, *leaders, key_.layout.widest * length_,
          {.out = local, .inputs = by_node});
    }
    scatter_in_node(local);
  }

  // Each node's leader gets the sum of the node's vectors, and then the result for the node's
  // ranks.
  void reduce_scatter() {
    const Blocks in = call_.inputs();
    const std::size_t size = key_.ranks * length_;
    const Slice own = is_one_run() ? in.run({0, key_.ranks}) : plan_.scratch(size);
    if (!is_one_run()) pack(cut_by_node(own), in);
    const LevelTeam node = levels_.node();
    const bool has_sum = node.leads() && node.team.size() > 1;
    const Slice sum = has_sum && own.space != Space::scratch ? plan_.scratch(size) : own;
    run(Collective::reduce, node, size, {own, sum});
    const Slice local = node_scratch();
    if (const auto leaders = levels_.leaders()) {
      run(Collective::reduce_scatter, *leaders, size, {.out = local, .inputs = cut_by_node(sum)});
    }
    scatter_in_node(local);
  }

 private:
  [[nodiscard]] int self() const { return call_.team.self(); }

  // Blocks travel ordered by node, which is through scratch unless the call's buffer has that
  // order.
  [[nodiscard]] bool is_one_run() const {
    return placement_.is_consecutive() && length_ == key_.bytes;
  }

  Blocks cut_by_node(Slice all) {
    if (node_starts_.empty()) {
      node_starts_.push_back(0);
      for (int node = 0; node < placement_.nodes(); ++node) {
        node_starts_.push_back(node_starts_.back() + placement_.size_of(node) * length_);
      }
    }
    return Blocks::cut(all, node_starts_);
  }

  /// Room for the node's blocks at its leader. The other ranks get only their size.
  Slice node_scratch() {
    const std::size_t size = levels_.node().team.size() * length_;
    return levels_.node().leads() ? plan_.scratch(size) : Slice{.size = size};
  }

  /// All blocks, which only the root has, and those of this node.
  std::pair<Blocks, Slice> lay_out_for_root(const Blocks& buffer) {
    const std::size_t size = key_.ranks * length_;
    if (self() != call_.root) return {cut_by_node({.size = size}), node_scratch()};
    const Blocks by_node =
        cut_by_node(is_one_run() ? buffer.run({0, key_.ranks}) : plan_.scratch(size));
    return {by_node, by_node[placement_.node_of(self())]};
  }

  /// The node's blocks as a stage takes them. In place, the root's has to be the very same slice.
  [[nodiscard]] std::pair<Blocks, Slice> in_node(Slice local, Slice own) const {
    const Team node = levels_.node().team;
    const Blocks blocks = Blocks::split(local, node.size(), length_);
    const bool is_there = call_.in_place && local.space == own.space;
    return {blocks, is_there ? blocks[node.self()] : own};
  }

  void gather_in_node(Slice local) {
    const auto [blocks, own] = in_node(local, call_.in());
    if (levels_.node().team.size() == 1) plan_.copy(local, own);
    run(Collective::gather, levels_.node(), length_, {.in = own, .outputs = blocks});
  }

  void scatter_in_node(Slice local) {
    // In place, the root's block stays where it is.
    const bool stays = call_.in_place && key_.kind == Collective::scatter;
    const auto [blocks, own] = in_node(local, call_.out());
    const Slice target = stays ? blocks[levels_.node().team.self()] : own;
    if (levels_.node().team.size() == 1) plan_.copy(target, local);
    run(Collective::scatter, levels_.node(), length_, {.out = target, .inputs = blocks}, down_node);
  }

  [[nodiscard]] Slice place_of(Members blocks, const Blocks& by_node) const {
    return by_node[placement_.node_of(blocks.first)].part(
        placement_.local_rank_of(blocks.first) * length_, blocks.count * length_);
  }

  void pack(const Blocks& by_node, const Blocks& in) {
    for (int rank = 0; rank < key_.ranks; ++rank)
      plan_.copy(place_of({rank, 1}, by_node), in[rank]);
  }

  void unpack(const Blocks& out, const Blocks& by_node) {
    const auto deliver = [&](Members blocks) {
      if (blocks.count != 0) plan_.copy(out.run(blocks), place_of(blocks, by_node));
    };
    if (is_one_run()) {
      deliver({0, self()});
      deliver({self() + 1, key_.ranks - self() - 1});
      return;
    }
    for (int rank = 0; rank < key_.ranks; ++rank) {
      if (rank != self() || !call_.in_place) deliver({rank, 1});
    }
  }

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
  std::vector<std::size_t> node_starts_;
  int teams_ = 1;
  bool has_published_ = false;
};

}  // namespace weft::impl::hierarchy
