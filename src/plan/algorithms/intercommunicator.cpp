// Collectives between the two groups of an intercommunicator. Blocks go straight to their owners.
// What a whole group gives or gets passes through its first member, up or down a binomial tree.
//
// The two directions may carry blocks of different sizes, so a gather, scatter, allgather or
// all-to-all comes as its v form.
#include <algorithm>
#include <array>
#include <vector>

#include "plan/algorithms/algorithms.hpp"

namespace weft::impl {
namespace {

class TwoGroups {
 public:
  TwoGroups(PlanBuilder& plan, const Arguments& call)
      : plan_{plan},
        call_{call},
        remote_{call.team_info.remote_group},
        team_{call.team.subteam(
            {call.team_info.local_group.first, call.team_info.local_group.count})} {}

  void bcast() {
    if (!is_root()) return receive_for_all(call_.root);
    plan_.send(call_.out(), remote(0));
  }

  void reduce() {
    if (!is_root()) return send_sum(call_.in(), call_.root);
    plan_.recv(call_.out(), remote(0));
  }

  void gather() {
    if (is_root()) return receive_from_each();
    plan_.send(call_.in(), remote(call_.root));
  }

  void scatter() {
    if (is_root()) return send_to_each(true);
    plan_.recv(call_.out(), remote(call_.root));
  }

  void allreduce() {
    send_sum(call_.in(), 0);
    receive_for_all(0);
  }

  void allgather() {
    send_to_each(false);
    receive_from_each();
  }

  void alltoall() {
    send_to_each(true);
    receive_from_each();
  }

  void reduce_scatter() {
    const Blocks in = call_.inputs();
    std::vector<std::size_t> starts(team_.size() + 1);
    for (int member = 0; member < team_.size(); ++member) {
      starts[member + 1] = starts[member] + in[member].size;
    }
    send_sum({Space::input, 0, 0, starts.back()}, 0);
    const Slice theirs = team_.self() == 0 ? plan_.scratch(starts.back()) : Slice{};
    plan_.recv(theirs, if_leading(0));
    const Slice share{Space::output, 0, 0, in[team_.self()].size};
    scatter_direct(plan_, team_, Blocks::cut(theirs, starts), share, 0);
  }

 private:
  static constexpr int radix = 2;

  [[nodiscard]] bool is_root() const { return call_.root == this_rank_is_root; }
  [[nodiscard]] Rank remote(int member) const { return Rank{remote_.first + member}; }
  /// The remote member's rank on this group's first member, and `no_rank` on the others.
  [[nodiscard]] Rank if_leading(int member) const {
    return team_.self() == 0 ? remote(member) : no_rank;
  }

  void send_sum(Slice operand, int receiver) {
    Slice sum = operand;
    if (team_.size() > 1) {
      sum = team_.self() == 0 ? plan_.scratch(operand.size) : Slice{};
      reduce_knomial(plan_, team_, operand, sum, 0, radix);
    }
    plan_.send(sum, if_leading(receiver));
  }

  void receive_for_all(int sender) {
    plan_.recv(call_.out(), if_leading(sender));
    bcast_knomial(plan_, team_, call_.out(), 0, radix);
  }

  void send_to_each(bool has_block_for_each) {
    for (int turn = 0; turn < remote_.count; ++turn) {
      const int member = (team_.self() + turn) % remote_.count;
      plan_.send(call_.inputs()[has_block_for_each ? member : 0], remote(member));
    }
  }

  void receive_from_each() {
    for (int member = 0; member < remote_.count; ++member) {
      plan_.recv(call_.outputs()[member], remote(member));
    }
  }

  PlanBuilder& plan_;
  const Arguments& call_;
  Members remote_;
  Team team_;
};

Cut cut_between_groups(const Traits& traits, const SelectionKey& key) {
  if (traits.is_whole) return {};
  const std::size_t elements =
      std::max<std::size_t>(threshold::reduction_fragment / key.element, 1);
  return {.fragment_size = elements * key.element};
}

template <void (TwoGroups::*write)()>
constexpr Algorithm between_groups(Collective kind, Traits traits = {}) {
  traits.family = Family::intercommunicator;
  const auto writer = [](auto& plan, auto& call) { (TwoGroups{plan, call}.*write)(); };
  return {kind, "across", traits, writer, Algorithm::unrivalled, cut_between_groups};
}

constexpr std::array intercommunicator_records{
    between_groups<&TwoGroups::bcast>(Collective::bcast),
    between_groups<&TwoGroups::reduce>(Collective::reduce),
    between_groups<&TwoGroups::allreduce>(Collective::allreduce),
    between_groups<&TwoGroups::reduce_scatter>(Collective::reduce_scatter_block,
                                               {.is_whole = true, .serves_v_form = true}),
    between_groups<&TwoGroups::gather>(Collective::gatherv),
    between_groups<&TwoGroups::scatter>(Collective::scatterv),
    between_groups<&TwoGroups::allgather>(Collective::allgatherv),
    between_groups<&TwoGroups::alltoall>(Collective::alltoallv),
};

}  // namespace

constinit const std::span<const Algorithm> intercommunicator_algorithms = intercommunicator_records;

}  // namespace weft::impl
