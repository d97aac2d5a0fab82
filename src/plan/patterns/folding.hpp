#pragma once

#include "plan/ir/builder.hpp"
#include "plan/ir/team.hpp"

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

}  // namespace weft::impl
