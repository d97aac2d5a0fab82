// The collectives that combine data, against a sequential reference.
#include "api/fixture.hpp"
#include "api/reference.hpp"
#include "api/trial.hpp"

namespace weft::test {
namespace {

/// A word is the map x -> upper * x + lower. Composing maps is associative but not commutative.
constexpr auto compose = [](Word first, Word second) -> Word {
  const auto upper = [](Word map) { return static_cast<std::uint32_t>(map >> 32); };
  const auto lower = [](Word map) { return static_cast<std::uint32_t>(map); };
  return Word{upper(first)} * upper(second) << 32 | (upper(second) * lower(first) + lower(second));
};

/// Words `first` to `first + count` of the vectors of ranks 0 to `ranks - 1`, combined in order.
Words combined(const Case& c, int ranks, std::size_t count, std::size_t first = 0) {
  Words result(count);
  for (std::size_t index = 0; index < count; ++index) {
    Word total = word(0, 0, first + index);
    for (int rank = 1; rank < ranks; ++rank) {
      const Word operand = word(rank, 0, first + index);
      total = c.commutative ? total + operand : compose(total, operand);
    }
    result[index] = total;
  }
  return result;
}

class Reduction : public Api {
 protected:
  /// `run` takes the case and its operator.
  void for_each_reduction(Varies varies, const auto& run) const {
    varies.op = true;
    for_each_case(ranks, varies,
                  [&](const Case& c) { c.commutative ? run(c, sum) : run(c, compose); });
  }

  /// This rank's output combines the first `contributors` ranks; with none it is left alone.
  [[nodiscard]] Trial whole_vector(const Case& c, int contributors) const {
    const Words input = block(me, 0, c.count);
    const Words before = c.in_place ? input : blanks(c.count);
    return {c, me, input, before, contributors == 0 ? before : combined(c, contributors, c.count)};
  }

  [[nodiscard]] Trial share_of_vector(const Case& c, const Sizes& shares) const {
    const auto before_rank = [&](int rank) {
      return std::accumulate(shares.begin(), shares.begin() + rank, std::size_t{0});
    };
    const Words input = block(me, 0, before_rank(ranks));
    return {c, me, input, c.in_place ? input : blanks(shares[me]),
            combined(c, ranks, shares[me], before_rank(me))};
  }

  /// Long cases give the size of the whole vector, and short ones that of a share.
  [[nodiscard]] std::size_t share(const Case& c) const {
    return c.count > 4097 ? (c.count + ranks - 1) / ranks : c.count;
  }
};

TEST_F(Reduction, Reduce) {
  for_each_reduction({.root = true}, [&](const Case& c, auto op) {
    Trial t = whole_vector(c, me == c.root ? ranks : 0);
    if (c.in_place) RUN_TRIAL(t, world, reduce, t.out(), op, c.root);
    if (!c.in_place) RUN_TRIAL(t, world, reduce, t.in(), t.out(), op, c.root);
  });
}

TEST_F(Reduction, Allreduce) {
  for_each_reduction({}, [&](const Case& c, auto op) {
    Trial t = whole_vector(c, ranks);
    if (c.in_place) RUN_TRIAL(t, world, allreduce, t.out(), op);
    if (!c.in_place) RUN_TRIAL(t, world, allreduce, t.in(), t.out(), op);
  });
}

TEST_F(Reduction, Scan) {
  for_each_reduction({}, [&](const Case& c, auto op) {
    Trial t = whole_vector(c, me + 1);
    if (c.in_place) RUN_TRIAL(t, world, scan, t.out(), op);
    if (!c.in_place) RUN_TRIAL(t, world, scan, t.in(), t.out(), op);
  });
}

TEST_F(Reduction, Exscan) {
  for_each_reduction({}, [&](const Case& c, auto op) {
    Trial t = whole_vector(c, me);
    if (c.in_place) RUN_TRIAL(t, world, exscan, t.out(), op);
    if (!c.in_place) RUN_TRIAL(t, world, exscan, t.in(), t.out(), op);
  });
}

TEST_F(Reduction, ReduceScatter) {
  for_each_reduction({}, [&](const Case& c, auto op) {
    Trial t = share_of_vector(c, Sizes(ranks, share(c)));
    if (c.in_place) RUN_TRIAL(t, world, reduce_scatter, t.out(), op);
    if (!c.in_place) RUN_TRIAL(t, world, reduce_scatter, t.in(), t.out(), op);
  });
}

TEST_F(Reduction, ReduceScatterv) {
  for_each_reduction({}, [&](const Case& c, auto op) {
    const Sizes shares = sizes_of(ranks, [&](int rank) { return uneven(share(c), rank); });
    Trial t = share_of_vector(c, shares);
    if (c.in_place) RUN_TRIAL(t, world, reduce_scatterv, blocks(t.out(), shares), op);
    if (!c.in_place) RUN_TRIAL(t, world, reduce_scatterv, blocks(t.in(), shares), t.out(), op);
  });
}

}  // namespace
}  // namespace weft::test
