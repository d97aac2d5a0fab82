// RMA between real processes. Each rank works on the memory of the next.
#include <gmock/gmock.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/settings.hpp"
#include "comm/fixtures.hpp"
#include "progress/context.hpp"
#include "rma/support.hpp"
#include "support/placement.hpp"

namespace weft::impl::rma {
namespace {

using testing::HasSubstr;

constexpr std::size_t long_size = 300'001;

Context& context() { return world().context(); }

/// Runs `action` on the context's `Access`, with the context held.
auto with_access(const auto& action) {
  const auto entered = context().enter();
  return action(context().rma());
}

template <class T>
T from_next(const T& own) {
  T theirs{};
  Status status;
  exchange(world(),
           {View::of(&own, sizeof own), previous_in(world()), Tag{1},
            View::of(&theirs, sizeof theirs), next_in(world()), Tag{1}},
           status);
  return theirs;
}

/// Exposes memory on every rank, until all have done with it.
struct Shown {
  explicit Shown(const View& memory, const RegionOptions& terms = {})
      : exposed{with_access([&](Access& access) { return access.expose(memory, terms); })},
        next{from_next(exposed.descriptor())} {}
  ~Shown() {
    barrier(world());
    withdraw();
  }
  void withdraw() {
    wait_until([&] { return with_access([&](Access&) { return exposed.try_withdraw(); }); });
  }

  Exposed exposed;
  Descriptor next;
};

/// Runs one operation to its end, whether it fails at once or later.
Outcome run(const auto& start) {
  Outcome outcome;
  try {
    with_access([&](Access& access) { outcome.note(start(access, outcome.notice())); });
    wait_until([&] { return outcome.has_ended; });
  } catch (const Error& error) {
    outcome.error = error.what();
  }
  return outcome;
}

Outcome put(const Descriptor& to, const View& from) {
  return run(
      [&](Access& access, const Notification& notice) { return access.put(to, from, notice); });
}
Outcome get(const View& to, const Descriptor& from) {
  return run(
      [&](Access& access, const Notification& notice) { return access.get(to, from, notice); });
}
Outcome signal(const Descriptor& to, std::size_t counter, std::uint64_t value) {
  return run([&](Access& access, const Notification& notice) {
    return access.signal(to, counter, value, notice);
  });
}

bool is_over_network(Process peer) {
  return settings().is_all_network() ||
         processes().node_of(peer) != processes().node_of(own_process());
}

/// The route of a long transfer between private buffers that are in one piece.
Route usual_route() {
  const Process next{next_in(world())};
  if (next == own_process()) return Route::own_process;
  if (is_over_network(next)) return test::is_on_libfabric() ? Route::rdma : Route::packets;
  const bool is_denied = ::process_vm_readv(::getpid(), nullptr, 0, nullptr, 0, 0) != 0;
  return is_denied || settings().single_copy == Settings::SingleCopy::never ? Route::packets
                                                                            : Route::cma;
}

bool is_on_verbs() {
  const char* const provider = std::getenv("FI_PROVIDER");
  return provider != nullptr && std::string_view{provider}.starts_with("verbs");
}

/// Reads all of the next rank's memory, and writes all but its first and last byte.
void expect_round_trip(std::span<std::byte> memory, const RegionOptions& terms,
                       std::optional<Route> route) {
  const std::size_t size = memory.size();
  const View view = View::of(memory.data(), size);
  Data expected = pattern(size, world().rank());
  copy(view, bytes_of(expected));
  const Shown shown{view, terms};
  const Data fetched(size);
  const Outcome read = get(bytes_of(fetched), shown.next);
  EXPECT_TRUE(fetched == pattern(size, next_in(world()))) << size;
  const Outcome written =
      put(shown.next.part(1, size - 2), bytes_of(pattern(size - 2, 100 + world().rank())));
  EXPECT_EQ(read.error + written.error, "");
  // From memory without a key, the owner pushes, unless its provider needs a key for that too.
  const bool is_pushed = route == Route::packets && usual_route() == Route::rdma &&
                         terms.registering == Registering::never && !is_on_verbs();
  EXPECT_EQ(read.route, is_pushed ? Route::get_by_write : route.value_or(read.route));
  EXPECT_EQ(written.route, route.value_or(written.route));
  barrier(world());
  std::ranges::copy(pattern(size - 2, 100 + previous_in(world())), expected.begin() + 1);
  EXPECT_EQ(std::memcmp(memory.data(), expected.data(), size), 0) << size;
}

TEST(Remote, MovesEverySizeUnderEveryRegistration) {
  for (const RegionOptions terms :
       {RegionOptions{.registering = Registering::never},
        RegionOptions{.registering = Registering::on_first_use},
        RegionOptions{.registering = Registering::now},
        RegionOptions{.registering = Registering::now, .outlives_transfers = true}}) {
    for (const std::size_t size : {2, 3, 35, 8195, 65'539}) {
      std::vector<std::byte> memory(size);
      expect_round_trip(memory, terms, std::nullopt);
    }
    const bool lacks_key = usual_route() == Route::rdma && terms.registering == Registering::never;
    std::vector<std::byte> memory(1'500'007);
    expect_round_trip(memory, terms, lacks_key ? Route::packets : usual_route());
  }
}

TEST(Remote, MapsMemoryOfTheNodesFile) {
  const MappedMemory memory{*with_access([](Access& access) { return access.site().node; }),
                            long_size + 1000};
  const Route usual = usual_route();
  const bool is_in_node =
      usual != Route::own_process && !is_over_network(Process{next_in(world())});
  expect_round_trip(memory.bytes().subspan(1000), {}, is_in_node ? Route::mapped : usual);
}

TEST(Remote, RegistersLaterWhenAsked) {
  const Data memory = pattern(long_size, world().rank());
  Shown shown{bytes_of(memory), {.registering = Registering::never}};
  with_access([&](Access&) { return shown.exposed.register_now(); });
  const Data fetched(long_size);
  EXPECT_EQ(get(bytes_of(fetched), from_next(shown.exposed.descriptor())).route, usual_route());
  EXPECT_TRUE(fetched == pattern(long_size, next_in(world())));
}

TEST(Remote, EitherEndMayBeScattered) {
  constexpr std::size_t count = 40'000;
  const auto every_other = strided(count, 1, 2 * sizeof(int), predefined(Element::int32));
  std::vector<int> spread(2 * count, -1);
  std::vector<int> dense(count);
  std::iota(dense.begin(), dense.end(), int{world().rank()});
  const View scattered = every_other->view(spread.data(), 1);
  const auto expect_spread_from = [&](int first) {
    std::vector<int> expected(2 * count, -1);
    for (std::size_t i = 0; i < count; ++i) expected[2 * i] = first++;
    EXPECT_TRUE(spread == expected);
  };
  {
    const Shown shown{scattered};
    EXPECT_EQ(put(shown.next, view_of(dense)).error, "");
  }
  expect_spread_from(previous_in(world()));
  const Shown shown{view_of(dense)};
  EXPECT_EQ(get(scattered, shown.next).error, "");
  expect_spread_from(next_in(world()));
}

TEST(Remote, ADescriptorServesAThirdRank) {
  const Data memory = pattern(long_size, world().rank());
  const Shown shown{bytes_of(memory), {.value = 7U + world().rank()}};
  const Descriptor second = from_next(shown.next.part(5, 100'000).limited_to(Permission::read));
  const int owner = (world().rank() + 2) % world().size();
  EXPECT_EQ(second.value, 7U + owner);
  const Data fetched(100'000);
  EXPECT_EQ(get(bytes_of(fetched), second).error, "");
  EXPECT_TRUE(std::equal(fetched.begin(), fetched.end(), pattern(long_size, owner).begin() + 5));
  EXPECT_THAT(put(second, bytes_of(fetched)).error, HasSubstr("not permitted"));
}

// The owner compares at the very moment of the signal, and the origin does not wait between the
// two.
TEST(Remote, ASignalFollowsItsData) {
  static constexpr std::array<std::size_t, 5> sizes{long_size, 8, 70'000, 9000, long_size};
  struct Checker final : SignalObserver {
    void on_signal(std::size_t counter) override {
      const Data expected = pattern(sizes[counter], counter);
      EXPECT_EQ(std::memcmp(&memory[counter * long_size], expected.data(), expected.size()), 0);
      ++signals;
    }
    Data memory = Data(sizes.size() * long_size);
    std::size_t signals = 0;
  };
  for (const bool carries_key : {false, true}) {
    Checker checker;
    std::array<Counter, sizes.size()> counters{};
    const Shown shown{bytes_of(checker.memory),
                      {Permission::all, Registering::now, carries_key, counters, &checker}};
    std::array<Data, sizes.size()> sent;
    std::array<Outcome, 2 * sizes.size()> outcomes;
    for (std::size_t i = 0; i < sizes.size(); ++i) sent[i] = pattern(sizes[i], i);
    with_access([&](Access& access) {
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        Outcome& data = outcomes[2 * i];
        Outcome& flag = outcomes[2 * i + 1];
        data.note(access.put(shown.next.part(i * long_size, sizes[i]), bytes_of(sent[i]),
                             data.notice(Until::sent)));
        flag.note(access.signal(shown.next, i, 1, flag.notice(Until::sent)));
      }
    });
    wait_until([&] {
      return checker.signals == sizes.size() && std::ranges::all_of(outcomes, &Outcome::has_ended);
    });
  }
}

TEST(Remote, APutGoesEvenIfNothingFollowsAsPromised) {
  const Data memory(8);
  const Data sent = pattern(memory.size(), world().rank());
  {
    const Shown shown{bytes_of(memory)};
    const Outcome outcome = run([&](Access& access, Notification notice) {
      notice.is_followed = true;
      return access.put(shown.next, bytes_of(sent), notice);
    });
    EXPECT_EQ(outcome.error, "");
  }
  EXPECT_EQ(memory, pattern(memory.size(), previous_in(world())));
}

TEST(Remote, CountersOnlyGrow) {
  std::array<Counter, 2> counters{};
  const Shown shown{{}, {.counters = counters}};
  constexpr std::uint64_t high = std::uint64_t{1} << 40;
  EXPECT_EQ(signal(shown.next, 1, high).error, "");
  EXPECT_EQ(signal(shown.next, 1, 3).error, "");
  EXPECT_THAT(signal(shown.next, 2, 1).error, HasSubstr("out of its range"));
  barrier(world());
  EXPECT_EQ(counters[0], 0U);
  EXPECT_EQ(counters[1], high);
}

TEST(Remote, RefusesWhatTheOwnerDidNotGrantAndChangesNothing) {
  for (const std::size_t size : {std::size_t{16}, long_size}) {
    const Data memory = pattern(size + 1, 1);
    const Data local = pattern(size, 2);
    const Shown writable{bytes_of(memory).part(0, size), {.permission = Permission::write}};
    Shown readable{bytes_of(memory).part(0, size), {.permission = Permission::read}};
    const auto expect_refusal = [&](Descriptor to, const auto& change, const char* cause) {
      change(to);
      EXPECT_THAT(put(to, bytes_of(local)).error, HasSubstr(cause)) << size;
    };
    expect_refusal(writable.next, [](Descriptor& to) { to.offset = 1; }, "out of its range");
    expect_refusal(writable.next, [](Descriptor& to) { to.offset = ~0UL; }, "out of its range");
    expect_refusal(writable.next, [](Descriptor& to) { --to.length; }, "bytes here, but");
    expect_refusal(writable.next, [](Descriptor& to) { to.id ^= 1UL << 40; }, "another job");
    expect_refusal(writable.next, [](Descriptor& to) { to = {}; }, "is empty");
    expect_refusal(
        readable.next, [](Descriptor& to) { to.permission = Permission::all; }, "not permitted");
    EXPECT_THAT(get(bytes_of(local), writable.next).error, HasSubstr("not permitted"));
    EXPECT_THROW(static_cast<void>(writable.next.part(1, size)), Error);
    EXPECT_THROW(static_cast<void>(writable.next.limited_to(Permission::all)), Error);

    // A new exposure takes the old one's place in the table.
    barrier(world());
    readable.withdraw();
    const Shown successor{bytes_of(memory)};
    EXPECT_THAT(get(bytes_of(local), readable.next).error, HasSubstr("withdrawn"));
    barrier(world());
    EXPECT_TRUE(memory == pattern(size + 1, 1));
    EXPECT_TRUE(local == pattern(size, 2));
  }
}

// Rank 0 reads again and again while rank 1 withdraws its memory and then wipes it.
TEST(Remote, WithdrawingWaitsForTransfersInFlight) {
  if (world().size() == 1) GTEST_SKIP();
  const Data original = pattern(2'000'000, 1);
  Data memory = original;
  std::array<Counter, 1> reads{};
  Shown shown{bytes_of(memory), {.counters = reads}};
  if (world().rank() == 1) {
    wait_until([&] { return reads[0] >= 2; });
    shown.withdraw();
    std::ranges::fill(memory, 0);
  }
  for (std::uint64_t count = 1; world().rank() == 0; ++count) {
    const Data fetched(original.size());
    Outcome told;
    with_access(
        [&](Access& access) { told.note(access.signal(shown.next, 0, count, told.notice())); });
    const std::string error = get(bytes_of(fetched), shown.next).error;
    wait_until([&] { return told.has_ended; });
    if (!error.empty()) {
      EXPECT_THAT(error, HasSubstr("withdrawn"));
      break;
    }
    ASSERT_TRUE(fetched == original);
  }
}

}  // namespace
}  // namespace weft::impl::rma
