#include <algorithm>
#include <atomic>
#include <cstdint>

#include "api/zero_copy_fixture.hpp"

namespace weft::test {
namespace {

using testing::Each;
using Atomics = Lending;

TEST_F(Atomics, ASignalFollowsItsData) {
  for (const int length : {0, 1, many}) {
    Ints own(length);
    const Counter arrived;
    const Counter seen;
    const Exposure exposure = expose(own, Permission::write);
    const Descriptor<int> theirs = of_next(exposure.descriptor());
    const Signal signal{of_next(arrived.descriptor()), 2};
    const Signal go_on{of_all(seen.descriptor())[previous]};
    for (int round = 1; round <= 5; ++round) {
      const Ints values(length, round);
      const Transfer transfer = put(theirs, values, signal);
      EXPECT_EQ(arrived.wait(2 * round - 1), 2U * round);
      // ThreadSanitizer cannot see that the engine's writes came first, since the sender tells.
      EXPECT_TRUE(std::ranges::equal(own, values, {}, peek<int>));
      notify(go_on).wait();
      seen.wait(round);
    }
    meet();
  }
}

TEST_F(Atomics, ACounterAddsUpEveryRanksSignalsWhileItsOwnerIsAway) {
  Absence& absence = Absence::of_world();
  const Counter counter;
  const Descriptor<std::uint64_t> lasts = of_all(counter.descriptor())[last];
  if (me != last) notify({lasts, me + 1U}).wait();
  absence.meet();
  EXPECT_EQ(counter.value(), me == last ? ranks * (ranks - 1) / 2U : 0U);
}

TEST_F(Atomics, ACounterWakesItsSleepingOwner) {
  const Counter counter;
  const std::vector all = of_all(counter.descriptor());
  if (me == 0) {
    ::usleep(30'000);
    for (const Descriptor<std::uint64_t>& one : all) notify({one}).wait();
  }
  EXPECT_EQ(counter.wait(1), 1U);
  meet();
}

TEST_F(Atomics, AFailedPutSignalsNothingAndABadSignalPutsNothing) {
  Ints own(2);
  std::array<std::uint64_t, 2> pair{};
  const Counter counter;
  const Exposure exposure = expose(own, Permission::write);
  const Exposure too_long = expose(pair, Permission::read_write);
  const Descriptor<int> theirs = of_next(exposure.descriptor());
  const Descriptor<int> gone = of_next(expose(own, Permission::write).descriptor());
  const Descriptor<std::uint64_t> their_counter = of_next(counter.descriptor());
  meet();
  const Ints values(2, 9);
  EXPECT_ERROR(argument, "withdrawn", put(gone, values, {their_counter}).wait());
  EXPECT_ERROR(count, "counter is one value", put(theirs, values, {too_long.descriptor()}).wait());
  EXPECT_ERROR(argument, "not permitted",
               put(theirs, values, {their_counter.limited_to(Permission::read)}).wait());
  meet();
  EXPECT_EQ(counter.value(), 0U);
  EXPECT_THAT(own, Each(0));
}

TEST_F(Atomics, TicketsAreDrawnOnceEach) {
  constexpr int each = 100;
  Buffer<int> pooled(1);
  int plain = 0;
  for (int* const word : {pooled.data(), &plain}) {
    const Exposure exposure = expose(*word, Permission::read_write);
    const Descriptor<int> dispenser = of_all(exposure.descriptor())[last];
    Ints drawn(each);
    for (int& ticket : drawn) {
      ticket = me == last ? std::atomic_ref{*word}.fetch_add(1) : fetch_and_op(dispenser, sum, 1);
    }
    Ints all(static_cast<std::size_t>(each) * ranks);
    world.allgather(drawn, all);
    std::ranges::sort(all);
    EXPECT_EQ(all, count_from(0, each * ranks));
  }
}

TEST_F(Atomics, ServeEveryWidthAndOperator) {
  alignas(8) std::array<std::int8_t, 3> bytes{1, -5, 3};
  std::uint16_t bits = 0b1100;
  float real = 1.5F;
  double wide = 2;
  const Exposure a = expose(bytes, Permission::read_write);
  const Exposure b = expose(bits, Permission::read_write);
  const Exposure c = expose(real, Permission::read_write);
  const Exposure d = expose(wide, Permission::read_write);
  EXPECT_EQ(fetch_and_op(of_next(a.descriptor()).part(1, 1), max, -2), -5);
  EXPECT_EQ(fetch_and_op(of_next(b.descriptor()), bit_xor, 0b0110), 0b1100);
  EXPECT_EQ(fetch_and_op(of_next(c.descriptor()), product, 3), 1.5F);
  const Descriptor<double> theirs = of_next(d.descriptor());
  EXPECT_EQ(fetch_and_op(theirs, sum, 0.25), 2);
  EXPECT_EQ(fetch_and_op(theirs.limited_to(Permission::read), no_op, 0), 2.25);
  double before = 0;
  ifetch_and_op(theirs, replace, -1, before).wait();
  EXPECT_EQ(before, 2.25);
  meet();
  EXPECT_THAT(bytes, testing::ElementsAre(1, -2, 3));
  EXPECT_EQ(bits, 0b1010);
  EXPECT_EQ(real, 4.5F);
  EXPECT_EQ(wide, -1);
}

TEST_F(Atomics, OneRankWinsACompareAndSwap) {
  int holder = -1;
  const Exposure exposure = expose(holder, Permission::read_write);
  const Descriptor<int> lock = of_all(exposure.descriptor())[0];
  const Ints found = of_all(compare_and_swap(lock, -1, me));
  ASSERT_EQ(std::ranges::count(found, -1), 1);
  const auto winner = static_cast<int>(std::ranges::find(found, -1) - found.begin());
  EXPECT_EQ(std::ranges::count(found, winner), ranks - 1);
  int before = -1;
  icompare_and_swap(lock, -7, 99, before).wait();
  EXPECT_EQ(before, winner);
  meet();
}

TEST_F(Atomics, RefuseWhatIsNotOneAlignedPermittedValue) {
  struct Pair {
    char first, second;
  };
  struct alignas(8) {
    char gap = 0;
    Pair pair{};
  } odd;
  Ints values(2);
  const Exposure both = expose(values, Permission::read_write);
  const Exposure fixed = expose(values[0], Permission::read);
  const Exposure unaligned = expose(odd.pair, Permission::read_write);
  EXPECT_ERROR(count, "names 2 values", fetch_and_op(of_next(both.descriptor()), sum, 1));
  EXPECT_ERROR(argument, "not permitted", compare_and_swap(of_next(fixed.descriptor()), 0, 1));
  EXPECT_ERROR(argument, "aligned", fetch_and_op(of_next(unaligned.descriptor()), replace, {1, 1}));
  EXPECT_ERROR(argument, "is empty", fetch_and_op(Descriptor<int>{}, sum, 1));
  meet();
  EXPECT_THAT(values, Each(0));
  EXPECT_EQ(odd.pair.first, 0);
}

}  // namespace
}  // namespace weft::test
