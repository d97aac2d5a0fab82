#include "data/strided_run.hpp"

#include <limits>

#include "data/property.hpp"

namespace weft::impl::test {
namespace {

/// Calls `use(runs, packed_offset)` for a view from a random byte on, with little room each time.
template <class Use>
std::size_t for_runs_of(const View& view, Random& random, Use use) {
  const std::size_t first = random.below(view.size + 1);
  std::vector<StridedRun> room(1 + random.below(20));
  for (std::size_t done = first; done < view.size;) {
    const ListedRuns listed = list_runs(view.part(done, view.size - done), room);
    RC_ASSERT(listed.bytes != 0U);
    use(std::span{room}.first(listed.runs), done);
    done += listed.bytes;
  }
  return first;
}

TEST(Runs, GatherWhatPackingDoes) {
  for_random_cases(1, [](Random& random) {
    const Typemap map = random.typemap(1 + static_cast<int>(random.below(3)));
    Array array{map, 1 + random.below(4), random};
    std::vector<std::byte> expected = array.packed();
    std::vector<std::byte> packed(expected.size());
    const std::size_t first =
        for_runs_of(array.view(), random, [&](std::span<const StridedRun> runs, std::size_t done) {
          gather_runs(&packed[done], 0, runs);
        });
    std::fill_n(expected.begin(), first, std::byte{});
    CHECK_TYPE(map, packed == expected);
  });
}

TEST(Runs, ScatterWhatUnpackingDoesAndNothingElse) {
  for_random_cases(1, [](Random& random) {
    const Typemap map = random.typemap(1 + static_cast<int>(random.below(3)));
    Array array{map, 1 + random.below(4), random};
    if (array.overlaps_itself()) return;
    Array expected = array;
    const std::vector<std::byte> packed = random.bytes(array.view().size);
    const std::size_t first =
        for_runs_of(array.view(), random, [&](std::span<const StridedRun> runs, std::size_t done) {
          scatter_runs(0, runs, &packed[done]);
        });
    expected.unpack({packed.begin() + static_cast<std::ptrdiff_t>(first), packed.end()}, first);
    CHECK_TYPE(map, array.memory() == expected.memory());
  });
}

TEST(Runs, ReachBothWaysAndRefuseOverflow) {
  const AddressRange backwards = StridedRun{100, 4, 3, -10}.reach().value_or(AddressRange{});
  EXPECT_EQ(backwards.begin, 80);
  EXPECT_EQ(backwards.end, 104);
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  for (const StridedRun& run :
       {StridedRun{0, 0}, StridedRun{0, 4, 0}, StridedRun{most, 1}, StridedRun{0, 1, 3, most},
        StridedRun{0, most, 2, 0}, StridedRun{0, ~std::uint64_t{0}}}) {
    EXPECT_FALSE(run.reach());
  }
}

}  // namespace
}  // namespace weft::impl::test
