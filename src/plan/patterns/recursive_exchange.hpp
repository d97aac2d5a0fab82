// The patterns of algorithms that need a power of the radix of members.
#pragma once

#include "plan/ir/builder.hpp"
#include "plan/ir/team.hpp"
#include "plan/patterns/ring.hpp"

namespace weft::impl {

/// Fits a team of any size to an algorithm that needs a power of the radix. The members form that
/// many runs of nearly equal length, and the first of each is the proxy of the rest.
class Folding {
 public:
  Folding(const Team& team, int radix);

  /// The member that stands in for `member`, which may be itself, and its number among `proxies`.
  [[nodiscard]] int proxy_of(int member) const { return proxies_[proxy_number(member)]; }
  [[nodiscard]] int proxy_number(int member) const { return proxies_.index_of(member); }
  [[nodiscard]] bool is_proxy() const { return run_.first == team_.self(); }
  [[nodiscard]] int proxy_count() const { return proxies_.count; }
  /// The members that these proxies stand for, themselves included.
  [[nodiscard]] Members members_of(Members proxies) const {
    return {proxies_[proxies.first], proxies_[proxies.end()] - proxies_[proxies.first]};
  }
  /// The proxies that stand for any of these members.
  [[nodiscard]] Members proxies_of(Members members) const {
    const int first = proxy_number(members.first);
    return {first, proxy_number(members.end() - 1) - first + 1};
  }
  /// This member's proxy, and then the others that it stands for.
  [[nodiscard]] Members run() const { return run_; }
  /// For a proxy to call.
  [[nodiscard]] Team proxies() const { return team_.subteam(proxies_); }

  /// Reduces each run's `in` at its proxy, and tells a proxy where that is: in `in` or `target`.
  Slice reduce_onto_proxy(PlanBuilder& plan, Slice in, Slice target) const;
  void bcast_from_proxy(PlanBuilder& plan, Slice data) const;

 private:
  const Team& team_;
  Team::Choice proxies_;
  Members run_;
};

// Recursive k-ing, on a team whose size is a power of the radix. In each round a member meets those
// whose numbers differ from its own in one digit, from the lowest digit up. So it has always heard
// from a run of consecutive members, and reductions keep rank order.

struct Round {
  /// The `radix` members that meet.
  Team row;
  /// The members of the whole team that the row's first has heard from before this round.
  Members first_run;

  [[nodiscard]] Members heard_by(int peer) const {
    return {first_run.first + peer * first_run.count, first_run.count};
  }
};

void for_each_round(const Team& team, int radix, auto visit) {
  for_each_power(team.size(), radix, [&](int stride) {
    const int start = team.self() - team.self() % (stride * radix);
    const int first = start + team.self() % stride;
    visit(Round{team.subteam({.first = first, .count = radix, .stride = stride}), {start, stride}});
  });
}

}  // namespace weft::impl
