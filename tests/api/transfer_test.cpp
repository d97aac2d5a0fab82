// Exposures, descriptors, gets and puts.
#include <atomic>
#include <bit>
#include <thread>

#include "api/zero_copy_fixture.hpp"

namespace weft::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::UnorderedElementsAre;
using Transfers = Lending;

static_assert(sizeof(Descriptor<double>) == 64 && std::is_trivially_copyable_v<Descriptor<double>>);

/// A callback's kind, and the owner, offset, size and value of its descriptor.
using Note = std::tuple<char, int, std::size_t, std::size_t, std::uint64_t>;

ExposeOptions<int> noting_in(Notes<Note>& notes, RunIn place = RunIn::engine) {
  const auto note = [&notes](char kind) {
    return [&notes, kind](const Descriptor<int>& part) {
      notes.add({kind, part.owner(), part.offset(), part.size(), part.value()});
    };
  };
  return {.value = 42, .place = place, .on_read = note('r'), .on_written = note('w')};
}

TEST_F(Transfers, ADescriptorSaysWhatItNames) {
  Ints values(10);
  const Exposure exposure = expose(values, Permission::read_write, {.value = 77});
  const Descriptor<int> part = of_next(exposure.descriptor()).part(2, 6).part(1, 3);
  EXPECT_EQ(part.owner(), next);
  EXPECT_EQ(part.offset(), 3U);
  EXPECT_EQ(part.size(), 3U);
  EXPECT_EQ(part.value(), 77U);
  EXPECT_EQ(part.permission(), Permission::read_write);
  EXPECT_EQ(part.limited_to(Permission::read).permission(), Permission::read);
  EXPECT_EQ(Descriptor<int>{}.owner(), no_rank);
}

TEST_F(Transfers, MoveEveryLengthBothWays) {
  for (const int length : {0, 1, 1000, many}) {
    Ints own = count_from(me, length);
    const Exposure exposure = expose(own, Permission::read_write);
    const Descriptor<int> theirs = of_next(exposure.descriptor());
    Ints copy(length);
    const Status status = get(copy, theirs).wait();
    EXPECT_EQ(copy, count_from(next, length));
    EXPECT_EQ(status.source, next);
    EXPECT_EQ(status.count<int>(), copy.size());
    copy = count_from(-me, length);
    put(theirs, copy).wait();
    meet();
    EXPECT_EQ(own, count_from(-previous, length));
  }
}

TEST_F(Transfers, SayTheirRouteAndWhetherTheyHaveEnded) {
  Ints plain(many);
  Buffer<int> pooled(many);
  const Exposure plain_exposure = expose(plain, Permission::read_write);
  const Exposure pooled_exposure = expose(pooled, Permission::read_write);
  const bool maps = next != me && shares_memory(me, next);
  Ints local(many);
  for (const auto& [theirs, route] :
       {std::pair{of_next(plain_exposure.descriptor()), usual_route()},
        std::pair{of_next(pooled_exposure.descriptor()), maps ? Route::mapped : usual_route()}}) {
    for (const bool reads : {true, false}) {
      Transfer transfer = reads ? get(local, theirs) : put(theirs, local);
      EXPECT_EQ(transfer.completed(), route <= Route::cross_memory);
      EXPECT_EQ(finished(std::move(transfer)), route);
    }
  }
  meet();
}

TEST_F(Transfers, CopyBetweenLocalRangesThatMayOverlap) {
  Ints values = count_from(0, 5);
  const Transfer transfer = put(std::span{values}.subspan(1), std::span{values}.first(4));
  EXPECT_TRUE(transfer.completed());
  EXPECT_EQ(transfer.route(), Route::own_process);
  EXPECT_THAT(values, ElementsAre(0, 0, 1, 2, 3));
}

TEST_F(Transfers, TakeSelectionsAndSingleValues) {
  Ints own = count_from(10, 4);
  const Exposure exposure = expose(own, Permission::read_write);
  const Descriptor<int> theirs = of_next(exposure.descriptor());
  Ints local(5);
  // The request keeps the layout.
  Transfer transfer = get(indexed<int>({4, 0}).of(local), theirs.part(1, 2));
  transfer.wait();
  EXPECT_THAT(local, ElementsAre(12, 0, 0, 0, 11));
  const int one = -1;
  put(theirs.part(3, 1), one).wait();
  meet();
  EXPECT_THAT(own, ElementsAre(10, 11, 12, -1));
}

TEST_F(Transfers, GoBetweenAnyTwoDescriptors) {
  Ints source = count_from(me, many);
  Ints destination(many);
  const Exposure read = expose(source, Permission::read);
  const Exposure written = expose(destination, Permission::write);
  const std::vector sources = of_all(read.descriptor());
  const std::vector destinations = of_all(written.descriptor());
  const int some = std::min(ranks, 3);
  for (int pair = 0; pair < 2 * some * some; ++pair) {
    const bool gets = pair % 2 == 0;
    const int from = pair / 2 % some;
    const int to = pair / 2 / some;
    if (me == 0) {
      const Route route = finished(gets ? get(destinations[to], sources[from])
                                        : put(destinations[to], sources[from]));
      EXPECT_EQ(route, route_between(from, to)) << from << " to " << to;
    }
    meet();
    EXPECT_EQ(destination, me == to ? count_from(from, many) : Ints(many));
    std::ranges::fill(destination, 0);
    meet();
  }
}

TEST_F(Transfers, NeedNoCallOfTheOwner) {
  Absence& absence = Absence::of_world();
  Ints own = count_from(me, many);
  const Exposure exposure = expose(own, Permission::read);
  const std::vector all = of_all(exposure.descriptor());
  for (int owner = 0; me == 0 && owner < ranks; ++owner) {
    Ints copy(many);
    get(copy, all[owner]).wait();
    EXPECT_EQ(copy, count_from(owner, many));
  }
  absence.meet();
}

TEST_F(Transfers, CallBackAtBothEndsWhileBothAreAway) {
  for (const int length : {1, many}) {
    for (const bool is_pooled : {false, true}) {
      Notes<Note> notes;
      Ints plain(2 * many + 2);
      Buffer<int> pooled(plain.size());
      const std::span<int> own = is_pooled ? std::span<int>{pooled} : std::span<int>{plain};
      const Exposure exposure = expose(own, Permission::read_write, noting_in(notes));
      const Descriptor<int> theirs = of_next(exposure.descriptor());
      Transfer transfer = get(exposure.descriptor().part(many + 2, length), theirs.part(1, length));
      EXPECT_TRUE(notes.reach(2));
      transfer.wait();
      meet();
      EXPECT_THAT(notes.all(), UnorderedElementsAre(Note{'r', me, 1, length, 42},
                                                    Note{'w', me, many + 2, length, 42}));
    }
  }
}

TEST_F(Transfers, TheDataIsThereWhenTheDestinationHearsOfIt) {
  Ints own(many);
  Notes<bool> is_whole;
  const auto check = [&](const Descriptor<int>&) { is_whole.add(own == count_from(1, many)); };
  const Exposure exposure = expose(own, Permission::write, {.on_written = check});
  const Ints values = count_from(1, many);
  Notes<bool> is_free;
  put(of_next(exposure.descriptor()), values).then(RunIn::engine, [&](Request& ended) {
    is_free.add(ended.wait().bytes == many * sizeof(int));
  });
  EXPECT_TRUE(is_whole.reach(1) && is_free.reach(1));
  EXPECT_THAT(is_whole.all(), ElementsAre(true));
  EXPECT_THAT(is_free.all(), ElementsAre(true));
}

TEST_F(Transfers, CallbacksCanWaitForProgressOrTheWithdrawal) {
  Notes<Note> notes;
  Ints own(2);
  Exposure exposure = expose(own, Permission::read_write, noting_in(notes, RunIn::progress));
  const Descriptor<int> theirs = of_next(exposure.descriptor());
  int value = 0;
  get(value, theirs.part(0, 1)).wait();
  meet();
  EXPECT_TRUE(notes.all().empty());
  while (notes.all().empty()) progress();
  meet();
  put(theirs.part(1, 1), value).wait();
  meet();
  exposure.withdraw();
  EXPECT_THAT(notes.all(), ElementsAre(Note{'r', me, 0, 1, 42}, Note{'w', me, 1, 1, 42}));
}

TEST_F(Transfers, ACallbackCanWithdrawItsOwnExposure) {
  const Ints own(many, 5);
  Notes<bool> is_open;
  Exposure<int> exposure;
  exposure = expose(own, Permission::read, {.on_read = [&](const Descriptor<int>&) {
                      exposure.withdraw();
                      is_open.add(static_cast<bool>(exposure));
                    }});
  const Descriptor<int> theirs = of_next(exposure.descriptor());
  Ints copy(many);
  get(copy, theirs).wait();
  EXPECT_TRUE(is_open.reach(1));
  EXPECT_THAT(is_open.all(), ElementsAre(false));
  meet();
  EXPECT_ERROR(argument, "withdrawn", get(copy, theirs).wait());
  meet();
}

TEST_F(Transfers, ACallbackCanWithdrawAnExposureThatIsEndingOrDestroyIt) {
  const int own = 5;
  int copy = 0;
  for (const RunIn place : {RunIn::engine, RunIn::progress}) {
    std::atomic<int> calls = 0;
    {
      Exposure<int> exposure;
      const auto withdraw = [&](const Descriptor<int>&) {
        exposure.withdraw();
        ++calls;
      };
      exposure = expose(own, Permission::read, {.place = place, .on_read = withdraw});
      get(copy, exposure.descriptor()).wait();
    }
    EXPECT_EQ(calls, 1);
  }
  std::unique_ptr<Exposure<int>> held;
  const auto destroy = [&](const Descriptor<int>&) { held.reset(); };
  held = std::make_unique<Exposure<int>>(
      expose(own, Permission::read, {.place = RunIn::progress, .on_read = destroy}));
  get(copy, held->descriptor()).wait();
  held->withdraw();
  EXPECT_EQ(held, nullptr);
}

TEST_F(Transfers, AWithdrawalWaitsForThoseInFlightAndRefusesTheRest) {
  Ints own(1 << 20, 1);
  std::atomic<bool> was_read = false;
  Exposure exposure =
      expose(own, Permission::read, {.on_read = [&](const Descriptor<int>&) { was_read = true; }});
  const Descriptor<int> theirs = of_next(exposure.descriptor());
  const std::jthread owner{[&] {
    EXPECT_TRUE(eventually([&] { return was_read.load(); }));
    exposure.withdraw();
    std::ranges::fill(own, 2);
  }};
  Ints copy(own.size());
  const auto read_until_refused = [&] {
    while (std::ranges::count(copy, 2) == 0) get(copy, theirs).wait();
  };
  EXPECT_ERROR(argument, "withdrawn", read_until_refused());
  EXPECT_EQ(std::ranges::count(copy, 1), std::ssize(copy));
  meet();
}

TEST_F(Transfers, BadOnesChangeNoMemory) {
  for (const int length : {2, many}) {
    Ints own(length, 1);
    Ints local(length, 2);
    const Exposure readable = expose(own, Permission::read);
    const Exposure writable = expose(own, Permission::write);
    const Descriptor<int> source = of_next(readable.descriptor());
    const Descriptor<int> sink = of_next(writable.descriptor());
    const Descriptor<int> gone = of_next(expose(own, Permission::read_write).descriptor());
    meet();
    EXPECT_ERROR(argument, "it is not permitted", put(source, local).wait());
    EXPECT_ERROR(argument, "it is not permitted", get(local, sink).wait());
    EXPECT_ERROR(argument, "cannot gain a permission", source.limited_to(Permission::write));
    EXPECT_ERROR(argument, "reach past a descriptor", source.part(1, length));
    EXPECT_ERROR(argument, "reach past a descriptor", source.part(1, SIZE_MAX / 2));
    EXPECT_ERROR(count, "but the destination has", get(local, source.part(0, 1)).wait());
    EXPECT_ERROR(count, "but the destination has", put(sink.part(0, 1), local).wait());
    EXPECT_ERROR(argument, "withdrawn", put(gone, local).wait());
    EXPECT_ERROR(argument, "withdrawn", get(local, gone).wait());
    EXPECT_ERROR(argument, "is empty or of another job", get(local, Descriptor<int>{}).wait());
    const std::vector all_gone = of_all(gone);
    EXPECT_ERROR(argument, "withdrawn", get(sink, all_gone[next]).wait());
    EXPECT_ERROR(argument, "withdrawn", put(sink, all_gone[next]).wait());
    meet();
    EXPECT_EQ(own, Ints(length, 1));
    EXPECT_EQ(local, Ints(length, 2));
  }
}

TEST_F(Transfers, TheOwnerChecksWhatADescriptorClaims) {
  Ints own(4, 1);
  Ints local(4, 2);
  const Exposure exposure = expose(std::span{own}.first(2), Permission::read);
  auto longer = std::bit_cast<detail::DescriptorState>(of_next(exposure.descriptor()));
  detail::DescriptorState bolder = longer;
  detail::DescriptorState foreign = longer;
  longer.bytes *= 2;
  bolder.permission = Permission::write;
  foreign.id += std::uint64_t{12345} << 32;
  const std::span two = std::span{local}.first(2);
  EXPECT_ERROR(argument, "out of its range", get(local, Descriptor<int>{longer}).wait());
  EXPECT_ERROR(argument, "it is not permitted", put(Descriptor<int>{bolder}, two).wait());
  EXPECT_ERROR(argument, "of another job", get(two, Descriptor<int>{foreign}).wait());
  meet();
  EXPECT_THAT(own, Each(1));
  EXPECT_THAT(local, Each(2));
}

TEST_F(Transfers, AnExposureRefusesMisuse) {
  const Ints fixed(3);
  EXPECT_ERROR(buffer, "const data", expose(fixed, Permission::read_write));
  EXPECT_ERROR(argument, "is not a permission", expose(fixed, Permission{}));
  Exposure exposure = expose(fixed, Permission::read);
  exposure.withdraw();
  EXPECT_ERROR(buffer, "weft::Exposure::descriptor on rank", exposure.descriptor());
  EXPECT_ERROR(buffer, "the exposure is empty", exposure.register_now());
}

}  // namespace
}  // namespace weft::test
