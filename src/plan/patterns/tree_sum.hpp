// A reduction that one member makes from operands within its reach, with the brackets of an
// algorithm that passes messages, and so with that algorithm's bits.
#pragma once

#include <bit>
#include <functional>
#include <optional>
#include <vector>

#include "plan/ir/builder.hpp"
#include "plan/patterns/recursive_exchange.hpp"

namespace weft::impl {

class TreeSum {
 public:
  /// How many of two or more members make up the first operand.
  using Split = std::function<int(Members)>;
  /// Where the reduction of these members is, unless it has to be made here. One member's always
  /// is.
  using Given = std::function<std::optional<Slice>(Members)>;

  /// As recursive doubling on all of a team. The folding must outlive the result.
  static Split as_doubling(const Folding& folding) {
    return [&folding](Members members) {
      const Members proxies = folding.proxies_of(members);
      return proxies.count == 1 ? 1 : folding.members_of({proxies.first, proxies.count / 2}).count;
    };
  }
  /// As a scan by recursive doubling.
  static int as_doubling_scan(Members members) {
    return members.count - static_cast<int>(std::bit_floor(members.count - 1U));
  }
  /// For operands that nobody has combined.
  static Given each(const std::function<Slice(int)>& operand) {
    return [operand](Members members) {
      return members.count == 1 ? std::optional{operand(members.first)} : std::nullopt;
    };
  }

  TreeSum(PlanBuilder& plan, Split split, Given given)
      : plan_{plan}, split_{std::move(split)}, given_{std::move(given)} {}

  /// Only the last step writes `target`, which may therefore be any operand.
  void reduce(Members members, Slice target) {
    if (members.count > 1) return combine(members, target, 0);
    plan_.copy(target, sum_of(members, target.size, 0));
  }

 private:
  // The scratch from `depth` on is free. A user's function works in place on its second operand.
  void combine(Members members, Slice target, std::size_t depth) {
    const int count = split_(members);
    const Slice second = sum_of({members.first + count, members.count - count}, target.size, depth);
    plan_.reduce(target, sum_of({members.first, count}, target.size, depth + 1), second);
  }

  Slice sum_of(Members members, std::size_t size, std::size_t depth) {
    if (const std::optional<Slice> ready = given_(members)) return *ready;
    while (partials_.size() <= depth) partials_.push_back(plan_.scratch(size));
    const Slice partial = partials_[depth];
    combine(members, partial, depth);
    return partial;
  }

  PlanBuilder& plan_;
  Split split_;
  Given given_;
  std::vector<Slice> partials_;
};

/// Reduces all members' operands as recursive doubling does.
inline void reduce_as_doubling(PlanBuilder& plan, const Team& team, Slice target,
                               const std::function<Slice(int)>& operand) {
  const Folding folding{team, 2};
  TreeSum{plan, TreeSum::as_doubling(folding), TreeSum::each(operand)}.reduce({0, team.size()},
                                                                              target);
}

}  // namespace weft::impl
