#include "plan/algorithms/intercommunicator.hpp"

#include <algorithm>
#include <vector>

#include "plan/algorithms/algorithms.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

/// One fragment. Blocks go straight to their owners. What a whole group gives or gets passes
/// through its first member, up or down a binomial tree.
class Crossing {
 public:
  Crossing(const Call& call, const Sides& sides, std::size_t length)
      : call_{call},
        remote_{sides.remote},
        both_{sides.local.count + sides.remote.count, sides.self},
        team_{both_.subteam({sides.local.first, sides.local.count})},
        in_{blocks_in(Space::input, call.input_sizes, length)},
        out_{blocks_in(Space::output, call.output_sizes, length)},
        plan_{Bytes{length}, call.element_size} {}

  Plan write() && {
    has_root(call_.kind) ? write_rooted() : write_symmetric();
    return std::move(plan_).finish();
  }

 private:
  static constexpr int radix = 2;

  [[nodiscard]] Blocks blocks_in(Space space, std::span<const Bytes> sizes,
                                 std::size_t length) const {
    return has_equal_blocks(call_.kind) ? Blocks::equal(space, length)
                                        : Blocks::varying(space, sizes);
  }

  [[nodiscard]] Rank remote(int member) const { return Rank{remote_.first + member}; }
  /// The remote member's rank on this group's first member, and `no_rank` on the others.
  [[nodiscard]] Rank if_leading(int member) const {
    return team_.self() == 0 ? remote(member) : no_rank;
  }

  void send_sum(Slice operand, int receiver) {
    const Slice sum = team_.self() == 0 ? plan_.scratch(operand.size) : Slice{};
    reduce_knomial(plan_, team_, operand, sum, 0, radix);
    plan_.send(sum, if_leading(receiver));
  }

  void receive_for_all(Slice data, int sender) {
    plan_.recv(data, if_leading(sender));
    bcast_knomial(plan_, team_, data, 0, radix);
  }

  void send_to_each(bool has_block_for_each) {
    for (int turn = 0; turn < remote_.count; ++turn) {
      const int member = (team_.self() + turn) % remote_.count;
      plan_.send(in_[has_block_for_each ? member : 0], remote(member));
    }
  }

  void receive_from_each() {
    for (int member = 0; member < remote_.count; ++member) plan_.recv(out_[member], remote(member));
  }

  void scatter_sums(Slice operand, const std::vector<std::size_t>& starts) {
    send_sum(operand, 0);
    const Slice theirs = team_.self() == 0 ? plan_.scratch(operand.size) : Slice{};
    plan_.recv(theirs, if_leading(0));
    const std::size_t share = starts[team_.self() + 1] - starts[team_.self()];
    scatter_direct(plan_, team_, Blocks::cut(theirs, starts), {Space::output, 0, 0, share}, 0);
  }

  void write_rooted() {
    using enum Collective;
    if (call_.root == this_rank_is_root) {
      if (call_.kind == bcast) plan_.send(out_[0], remote(0));
      if (call_.kind == reduce) plan_.recv(out_[0], remote(0));
      if (call_.kind == gatherv) receive_from_each();
      if (call_.kind == scatterv) send_to_each(true);
      return;
    }
    if (call_.kind == bcast) receive_for_all(out_[0], call_.root);
    if (call_.kind == reduce) send_sum(in_[0], call_.root);
    if (call_.kind == gatherv) plan_.send(in_[0], remote(call_.root));
    if (call_.kind == scatterv) plan_.recv(out_[0], remote(call_.root));
  }

  void write_symmetric() {
    using enum Collective;
    if (call_.kind == allreduce) {
      send_sum(in_[0], 0);
      receive_for_all(out_[0], 0);
    } else if (call_.kind == allgatherv || call_.kind == alltoallv) {
      send_to_each(call_.kind == alltoallv);
      receive_from_each();
    } else {
      std::vector<std::size_t> starts(team_.size() + 1);
      for (int member = 0; member < team_.size(); ++member) {
        starts[member + 1] = starts[member] + (call_.kind == reduce_scatter ? call_.shares[member]
                                                                            : call_.block_size);
      }
      scatter_sums({Space::input, 0, 0, starts.back()}, starts);
    }
  }

  const Call& call_;
  Members remote_;
  Team both_;
  Team team_;
  Blocks in_;
  Blocks out_;
  PlanBuilder plan_;
};

}  // namespace

Ref<const Schedule> make_inter_schedule(const Call& call, const Sides& sides) {
  using enum Collective;
  auto schedule = make_ref<Schedule>();
  schedule->algorithm = "across";
  if (has_root(call.kind) && call.root == no_rank) return schedule;

  const std::size_t total = call.block_size;
  const std::size_t element = std::max<std::size_t>(call.element_size, 1);
  const std::size_t longest = std::max(threshold::reduction_fragment / element * element, element);
  const bool is_cut = total > longest && call.kind != reduce_scatter_block;
  schedule->fragments = is_cut ? (total + longest - 1) / longest : 1;
  schedule->fragment_size = Bytes{is_cut ? longest : total};
  if (is_cut) schedule->body = Crossing{call, sides, longest}.write();
  schedule->last = Crossing{call, sides, total - (schedule->fragments - 1) * longest}.write();
  return schedule;
}

}  // namespace weft::impl
