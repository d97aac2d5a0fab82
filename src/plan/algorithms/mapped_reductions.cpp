#include <vector>

#include "plan/algorithms/mapped.hpp"
#include "plan/patterns/folding.hpp"
#include "plan/patterns/peers.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {
namespace {

// Reduces one range of all members' inputs, with the brackets of recursive doubling.
class PeerSum {
 public:
  PeerSum(PlanBuilder& plan, const Team& team, Slice own)
      : plan_{plan}, team_{team}, folding_{team, 2}, own_{own} {}

  /// Only the last step writes `target`, which may therefore be any member's operand.
  void into(Slice target) { combine({0, folding_.proxy_count()}, target, 0); }

 private:
  [[nodiscard]] Slice operand(int member) const {
    return member == team_.self() ? own_ : at_peer(Space::peer_input, team_, member, own_);
  }

  // The scratch from `depth` on is free.
  void combine(Members proxies, Slice target, std::size_t depth) {
    if (proxies.count == 1) {
      const int first = folding_.members_of(proxies).first;
      plan_.reduce(target, operand(first), operand(first + 1));
      return;
    }
    const int half = proxies.count / 2;
    // A user's function works in place on its second operand.
    const Slice second = sum_of({proxies.first + half, half}, depth);
    plan_.reduce(target, sum_of({proxies.first, half}, depth + 1), second);
  }

  Slice sum_of(Members proxies, std::size_t depth) {
    const Members members = folding_.members_of(proxies);
    if (members.count == 1) return operand(members.first);
    while (partials_.size() <= depth) partials_.push_back(plan_.scratch(own_.size));
    const Slice partial = partials_[depth];
    combine(proxies, partial, depth);
    return partial;
  }

  PlanBuilder& plan_;
  const Team& team_;
  Folding folding_;
  Slice own_;
  std::vector<Slice> partials_;
};

Slice own_share_of(const PlanBuilder& plan, const Team& team, Slice whole) {
  return Blocks::split(whole, team.size(), plan.element_size())[team.self()];
}

// In place, the result waits in scratch for the members who read the bytes that it replaces.
void reduce_own_block(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out) {
  const Slice own = in[team.self()];
  if (own.space != out.space) return PeerSum{plan, team, own}.into(out);
  const Slice result = own == out ? out : plan.scratch(out.size);
  PeerSum{plan, team, own}.into(result);
  plan.signal(0, {result});
  for (int member = 0; member < team.self(); ++member) {
    if (in[member].block == out.block && in[member].offset < out.size) {
      plan.wait(team[member], 0, {out});
    }
  }
  plan.copy(out, result);
}

}  // namespace

void reduce_mapped(PlanBuilder& plan, const Team& team, Slice in, Slice out, int root) {
  const Slice share = own_share_of(plan, team, in);
  plan.open(Space::peer_input, {in});
  if (team.self() == root) {
    plan.open(Space::peer_output, {out});
    return PeerSum{plan, team, share}.into(own_share_of(plan, team, out));
  }
  const Slice result = plan.scratch(share.size);
  PeerSum{plan, team, share}.into(result);
  plan.copy(at_peer(Space::peer_output, team, root, share), result);
}

// Only one member touches a share, in anyone's buffers.
void allreduce_mapped(PlanBuilder& plan, const Team& team, Slice in, Slice out) {
  const Ring ring{team};
  const Slice result = own_share_of(plan, team, out);
  plan.open(Space::peer_input, {in});
  plan.open(Space::peer_output, {out});
  PeerSum{plan, team, own_share_of(plan, team, in)}.into(result);
  for (int turn = 1; turn < team.size(); ++turn) {
    plan.copy(at_peer(Space::peer_output, team, ring.ahead(turn), result), result);
  }
}

void reduce_scatter_block_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out) {
  plan.open(Space::peer_input, {in[0], true});
  reduce_own_block(plan, team, in, out);
}

void reduce_scatter_mapped(PlanBuilder& plan, const Team& team, const Blocks& in, Slice out) {
  plan.open(Space::peer_input, {in.run({0, team.size()})});
  reduce_own_block(plan, team, in, out);
}

}  // namespace weft::impl
