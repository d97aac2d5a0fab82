#include <gtest/gtest.h>
#include <hwloc.h>

#include <thread>

#include "progress/engine_cores.hpp"

namespace weft::impl {
namespace {

CpuSet cpus(std::initializer_list<int> numbers) {
  CpuSet set;
  for (const int number : numbers) set.set(number);
  return set;
}

TEST(EngineCores, PrefersAHyperthreadAndThenThePackage) {
  hwloc_topology_t machine = nullptr;
  ASSERT_EQ(hwloc_topology_init(&machine), 0);
  ASSERT_EQ(hwloc_topology_set_synthetic(machine, "package:2 core:2 pu:2"), 0);
  ASSERT_EQ(hwloc_topology_load(machine), 0);
  const hwloc_obj& whole = *hwloc_get_root_obj(machine);
  EXPECT_EQ(nearest_cpus(whole, cpus({4}), cpus({1, 5, 6, 7})), cpus({5}));
  EXPECT_EQ(nearest_cpus(whole, cpus({4, 5}), cpus({1, 6, 7})), cpus({6, 7}));
  EXPECT_EQ(nearest_cpus(whole, cpus({4, 5}), cpus({1, 2})), cpus({1, 2}));
  EXPECT_EQ(nearest_cpus(whole, cpus({4}), cpus({})), cpus({}));
  hwloc_topology_destroy(machine);
}

/// Whether it has a core of its own, and where it is.
std::pair<bool, CpuSet> place(const EngineCores& cores) {
  std::pair<bool, CpuSet> result;
  std::jthread{[&] { result = {cores.place_this_thread(0), cpus_of(0)}; }}.join();
  return result;
}

TEST(EngineCores, BindsToASpareOrNamedCpuOrStaysWithItsRank) {
  const CpuSet given = cpus_of(0);
  std::vector<int> usable;
  for (int cpu = 0; usable.size() < std::min<std::size_t>(given.count(), 2); ++cpu) {
    if (given[cpu]) usable.push_back(cpu);
  }
  if (usable.size() < 2) GTEST_SKIP() << "it needs two CPUs";
  const CpuSet first = cpus({usable[0]});
  const CpuSet second = cpus({usable[1]});
  const CpuSet both = first | second;
  EXPECT_EQ(place({.own = first, .taken = first, .given = both}), std::pair(true, second));
  EXPECT_EQ(place({.own = first, .taken = first, .given = both | cpus({8000})}).second, second);
  EXPECT_EQ(place({.own = first, .taken = both, .given = both}), std::pair(false, first));
  EXPECT_EQ(place({.own = first, .taken = both, .named = usable, .threads_before = 3}),
            std::pair(false, second));
}

}  // namespace
}  // namespace weft::impl
