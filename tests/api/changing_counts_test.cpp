// Calls whose lengths change each time share schedules, which have to fit every one of them.
#include <random>

#include "api/fixture.hpp"

namespace weft::test {
namespace {

class ChangingCounts : public Api {
 protected:
  /// Lengths crowd around a few sizes, so that each size class sees several. All ranks draw alike.
  int draw_length() {
    const int around = std::array{2, 11, 300, 1024, 2100, 33'000}[random_() % 6];
    return around / 2 + static_cast<int>(random_() % around);
  }

  /// Runs of `length_of(rank)` values, each counting up from `first_of(rank)`.
  [[nodiscard]] Ints runs(auto first_of, auto length_of) const {
    Ints all;
    for (int rank = 0; rank < ranks; ++rank) {
      std::ranges::copy(count_from(first_of(rank), length_of(rank)), std::back_inserter(all));
    }
    return all;
  }

  static Ints times(Ints values, int factor) {
    for (int& value : values) value *= factor;
    return values;
  }

 private:
  std::mt19937 random_{7};
};

TEST_F(ChangingCounts, InReductions) {
  for (int round = 0; round < 120; ++round) {
    const int length = draw_length();
    const Ints in = count_from(round, length);
    Ints out(length);
    if (round % 3 == 0) {
      world.iallreduce(in, out, sum).wait();
    } else {
      world.allreduce(in, out, sum);
    }
    ASSERT_TRUE(out == times(in, ranks)) << length;
    world.scan(in, out, sum);
    ASSERT_TRUE(out == times(in, me + 1)) << length;
    world.reduce(in, out, sum, last);
    ASSERT_TRUE(me != last || out == times(in, ranks)) << length;
    world.reduce_scatter(count_from(round, length * ranks), out, sum);
    ASSERT_TRUE(out == times(count_from(round + me * length, length), ranks)) << length;
  }
}

TEST_F(ChangingCounts, InEqualBlocks) {
  for (int round = 0; round < 120; ++round) {
    const int length = draw_length();
    const Ints all = count_from(round, length * ranks);
    Ints own(length);
    Ints out(all.size());
    world.scatter(all, own, last);
    ASSERT_TRUE(own == count_from(round + me * length, length)) << length;
    world.gather(own, out, Rank{0});
    world.bcast(out, Rank{0});
    ASSERT_TRUE(out == all) << length;
    world.alltoall(all, out);
    ASSERT_TRUE(out == runs([&](int) { return own[0]; }, [&](int) { return length; })) << length;
    world.iallgather(own, out).wait();
    ASSERT_TRUE(out == all) << length;
  }
}

TEST_F(ChangingCounts, InUnequalBlocksOfWhichSomeAreEmpty) {
  for (int round = 0; round < 120; ++round) {
    const int unit = draw_length();
    const auto length_with = [&](int peer) { return (round + me + peer) % 3 * unit; };
    Counts counts;
    for (int peer = 0; peer < ranks; ++peer) counts.push_back(length_with(peer));
    const Ints in = runs([&](int peer) { return 100 * me + peer; }, length_with);
    Ints out(in.size());
    if (round % 4 == 0) {
      world.ialltoallv(blocks(in, counts), blocks(out, counts)).wait();
    } else {
      world.alltoallv(blocks(in, counts), blocks(out, counts));
    }
    ASSERT_TRUE(out == runs([&](int peer) { return 100 * peer + me; }, length_with)) << unit;
  }
}

}  // namespace
}  // namespace weft::test
