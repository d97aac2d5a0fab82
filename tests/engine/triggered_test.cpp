// What the triggered executor does with no thread's help. tests/api checks its results at length.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <functional>

#include "api/fixture.hpp"
#include "support/absence.hpp"

namespace weft::test {
namespace {

using Longs = std::vector<std::int64_t>;

class Unattended : public Api {
 protected:
  void TearDown() override { EXPECT_EQ(count_engine_threads(), 0); }

  [[nodiscard]] static std::int64_t value_of(int rank, std::size_t index) {
    return (std::int64_t{rank + 1} << 40) + static_cast<std::int64_t>(index);
  }
  [[nodiscard]] static Longs longs(std::size_t length,
                                   const std::function<std::int64_t(std::size_t)>& at) {
    Longs values(length);
    for (std::size_t index = 0; index < length; ++index) values[index] = at(index);
    return values;
  }
  [[nodiscard]] Longs own(std::size_t length) const {
    return longs(length, [&](std::size_t index) { return value_of(me, index); });
  }

  /// From `start` until all ranks have their results, no rank calls the library.
  void expect_arrival(const Longs& output, const Longs& expected,
                      const std::function<Request&()>& start) {
    absence.be_late();
    Request& request = start();
    EXPECT_TRUE(eventually([&] {
      return std::ranges::equal(output, expected, {}, [](const auto& each) { return peek(each); });
    }));
    absence.meet();
    request.wait();
  }

  /// Runs it as a nonblocking call, and then twice as a persistent one.
  void expect_in_both_forms(Longs& output, const Longs& expected,
                            const std::function<Request()>& nonblocking, Request persistent) {
    const Longs given = output;
    Request started;
    expect_arrival(output, expected, [&]() -> Request& { return started = nonblocking(); });
    for (int round = 0; round < 2; ++round) {
      std::ranges::copy(given, output.begin());
      expect_arrival(output, expected, [&]() -> Request& {
        persistent.start();
        return persistent;
      });
    }
  }

  /// One fits a cell of the card's bank, and the other is registered in place.
  static constexpr std::array<std::size_t, 2> lengths{3, 12'000};
  Absence& absence = Absence::of_world();
};

// The waiter may have to hear of the late rank through others, who are away.
TEST_F(Unattended, Barrier) {
  Request persistent = world.persistent_barrier();
  for (int turn = 0; turn < 2 * ranks; ++turn) {
    absence.be_late();
    Request once;
    turn < ranks ? static_cast<void>(once = world.ibarrier()) : persistent.start();
    Request& barrier = turn < ranks ? once : persistent;
    if (me == (turn + 1) % ranks) barrier.wait();
    absence.meet();
    barrier.wait();
  }
}

TEST_F(Unattended, Bcast) {
  for (const std::size_t length : lengths) {
    Longs data = own(length);
    expect_in_both_forms(
        data, longs(length, [&](std::size_t index) { return value_of(last, index); }),
        [&] { return world.ibcast(data, last); }, world.persistent_bcast(data, last));
  }
}

TEST_F(Unattended, Allgather) {
  for (const std::size_t length : lengths) {
    const Longs in = own(length);
    Longs out(length * ranks);
    const auto expected = [&](std::size_t index) {
      return value_of(static_cast<int>(index / length), index % length);
    };
    expect_in_both_forms(
        out, longs(out.size(), expected), [&] { return world.iallgather(in, out); },
        world.persistent_allgather(in, out));
  }
}

TEST_F(Unattended, Alltoall) {
  for (const std::size_t length : lengths) {
    const Longs in = own(length * ranks);
    Longs out(in.size());
    const auto expected = [&](std::size_t index) {
      return value_of(static_cast<int>(index / length), length * me + index % length);
    };
    expect_in_both_forms(
        out, longs(out.size(), expected), [&] { return world.ialltoall(in, out); },
        world.persistent_alltoall(in, out));
  }
}

TEST_F(Unattended, Allreduce) {
  for (const std::size_t length : lengths) {
    Longs data = own(length);
    const auto expected = [&](std::size_t index) {
      return (value_of(0, index) + value_of(last, index)) * ranks / 2;
    };
    expect_in_both_forms(
        data, longs(length, expected), [&] { return world.iallreduce(data, sum); },
        world.persistent_allreduce(data, sum));
  }
}

// Counters start 100 below their limit, past which the provider would never fire.
TEST_F(Unattended, CountersAreReplaced) {
  for (int round = 0; round < 300; ++round) {
    std::array<int, 1> value{round};
    world.allreduce(value, sum);
    ASSERT_EQ(value[0], round * ranks);
  }
}

// It runs last, since it may start the engine.
TEST_F(Api, RealsAreSummedAlikeEverywhereAndByTheCardUnlessReproducible) {
  std::vector<double> values(5000);
  for (std::size_t index = 0; index < values.size(); ++index) {
    values[index] = (me % 2 == 0 ? 1e15 : -1e15) + 1.0 / static_cast<double>(3 + me + index % 7);
  }
  if (me == 0) values[0] = std::bit_cast<double>(0x7ff8'0000'0000'0001);
  if (me == 1) values[0] = std::bit_cast<double>(0x7ff8'0000'0000'0002);
  Absence& absence = Absence::of_world();
  absence.meet();
  // Rank 0's cannot end in its first call, so it has to leave a step for the processor to a thread.
  if (me != 0) absence.meet();
  Request request = world.iallreduce(values, sum);
  if (me == 0) {
    const bool needs_thread =
        std::getenv("WEFT_REPRODUCIBLE") != nullptr || std::getenv("WEFT_QUEUE_CREDITS") != nullptr;
    EXPECT_EQ(count_engine_threads(), needs_thread ? 1 : 0);
    absence.meet();
  }
  request.wait();

  Longs bits(values.size());
  std::ranges::transform(values, bits.begin(),
                         [](double each) { return std::bit_cast<std::int64_t>(each); });
  Longs of_first = bits;
  world.bcast(of_first, Rank{0});
  EXPECT_EQ(bits, of_first);
}

}  // namespace
}  // namespace weft::test
