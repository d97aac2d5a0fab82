#include "p2p/route_chooser.hpp"

#include <gtest/gtest.h>

#include <array>

namespace weft::impl {
namespace {

using Microseconds = std::array<int, 3>;  // for get, cooperative and pipelined

/// How often each route is taken in so many transfers of this cost.
std::array<int, 3> use(RouteChooser& chooser, Bytes size, Microseconds cost, int transfers) {
  std::array<int, 3> taken{};
  for (int transfer = 0; transfer < transfers; ++transfer) {
    const Route route = chooser.choose(size);
    const auto index = static_cast<std::size_t>(route);
    chooser.record(size, route, std::chrono::microseconds{cost.at(index)});
    ++taken.at(index);
  }
  return taken;
}

constexpr Bytes large{256 << 10};

TEST(RouteChooser, FindsTheFastestRouteInSixTransfers) {
  for (const std::size_t fastest : {0, 1, 2}) {
    Microseconds cost{40, 40, 40};
    cost[fastest] = 10;
    RouteChooser chooser{true};
    EXPECT_EQ(use(chooser, large, cost, 6), (std::array{2, 2, 2}));
    EXPECT_EQ(chooser.choose(large), static_cast<Route>(fastest));
  }
}

TEST(RouteChooser, SoonForgivesASlowStart) {
  RouteChooser chooser{true};
  use(chooser, large, {21, 12, 900}, 6);
  EXPECT_GT(use(chooser, large, {21, 12, 6}, 60)[2], 35);
}

TEST(RouteChooser, LosesLittleTimeToTrials) {
  RouteChooser chooser{true};
  const auto taken = use(chooser, large, {21, 12, 6}, 100'000);
  EXPECT_GT(taken[0], 2);
  EXPECT_LT(taken[0] * 21 + taken[1] * 12 + taken[2] * 6, 100'000 * 6 * 103 / 100);
}

TEST(RouteChooser, FollowsTheMachineBothWays) {
  constexpr Microseconds shared_cache{21, 12, 6};
  constexpr Microseconds distant_cores{40, 75, 140};
  RouteChooser chooser{true};
  use(chooser, large, shared_cache, 500);
  EXPECT_GT(use(chooser, large, distant_cores, 500)[0], 450);
  EXPECT_GT(use(chooser, large, shared_cache, 500)[2], 450);
}

TEST(RouteChooser, KeepsSizesApart) {
  RouteChooser chooser{true};
  use(chooser, Bytes{16 << 10}, {4, 3, 1}, 6);
  use(chooser, large, {10, 30, 40}, 6);
  EXPECT_EQ(chooser.choose(Bytes{16 << 10}), Route::pipelined);
  EXPECT_EQ(chooser.choose(large), Route::get);
}

TEST(RouteChooser, NeverStreamsWhenToldNotTo) {
  RouteChooser chooser{false};
  EXPECT_EQ(use(chooser, large, {21, 12, 1}, 1000)[2], 0);
}

}  // namespace
}  // namespace weft::impl
