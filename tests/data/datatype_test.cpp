#include "data/datatype.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "data/property.hpp"

namespace weft::impl::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Datatype& int32() { return predefined(Element::int32); }

/// Which ints of an array one item of `type` picks.
std::vector<int> picked(const Datatype& type) {
  std::vector<int> indices(type.extent() / sizeof(int));
  std::iota(indices.begin(), indices.end(), 0);
  std::vector<int> result(type.size() / sizeof(int));
  copy(View::of(result.data(), type.size()), type.view(indices.data(), 1));
  return result;
}

TEST(Datatype, BoundsFollowTheTypemap) {
  for_random_cases(8, [](Random& random) {
    const Typemap map = random.typemap(1 + static_cast<int>(random.below(3)));
    const Datatype& type = *map.type;
    const std::vector<std::ptrdiff_t> bytes = map.bytes(1);
    CHECK_TYPE(map, type.size() == bytes.size());
    CHECK_TYPE(map, type.lower_bound() == map.lower());
    CHECK_TYPE(map, type.extent() == map.extent());
    if (bytes.empty()) return;
    CHECK_TYPE(map, type.true_lower_bound() == std::ranges::min(bytes));
    CHECK_TYPE(map, type.true_extent() == std::ranges::max(bytes) + 1 - std::ranges::min(bytes));
    const std::vector<std::ptrdiff_t> two = map.bytes(2);
    const auto gap = std::ranges::adjacent_find(two, [](auto a, auto b) { return b != a + 1; });
    CHECK_TYPE(map, type.is_dense() == (gap == two.end()));
  });
}

TEST(Datatype, CountsAndWalksValues) {
  for_random_cases(5, [](Random& random) {
    const Typemap map = random.typemap(1 + static_cast<int>(random.below(3)));
    std::vector<Element> walked;
    map.type->for_each_value(2, [&](Element element, std::size_t count) {
      walked.insert(walked.end(), count, element);
    });
    CHECK_TYPE(map, walked.size() == 2 * map.entries.size());
    std::size_t bytes = 0;
    for (std::size_t value = 0; value < walked.size(); ++value) {
      CHECK_TYPE(map, walked[value] == map.entries[value % map.entries.size()].element);
      CHECK_TYPE(map, map.type->bytes_of(value) == bytes);
      CHECK_TYPE(map, map.type->values_in(Bytes{bytes}) == value);
      const std::size_t size = predefined(walked[value]).size();
      CHECK_TYPE(map, size == 1 || !map.type->values_in(Bytes{bytes + size - 1}));
      bytes += size;
    }
  });
}

TEST(Datatype, PairsAreLaidOutAsStructs) {
  const Datatype& pair = predefined(Element::short_int);
  EXPECT_EQ(pair.size(), 6U);
  EXPECT_EQ(pair.extent(), 8);
  EXPECT_EQ(pair.values_in(Bytes{8}), 3U);
  EXPECT_EQ(predefined(Element::double_int).true_extent(), 12);
  EXPECT_EQ(predefined(Element::double_int).extent(), 16);
  EXPECT_TRUE(predefined(Element::int_int).is_dense());
}

TEST(Datatype, SubarrayInBothOrders) {
  const std::array<SubarrayDimension, 2> dimensions{{{3, 1, 2}, {4, 2, 2}}};
  const auto rows = subarray(dimensions, ArrayOrder::row_major, int32());
  EXPECT_EQ(rows->extent(), 48);
  EXPECT_THAT(picked(*rows), ElementsAre(6, 7, 10, 11));
  EXPECT_THAT(picked(*subarray(dimensions, ArrayOrder::column_major, int32())),
              ElementsAre(7, 8, 10, 11));
}

TEST(Datatype, DistributedArrayGivesEachIndexToItsOwner) {
  for_random_cases(3, [](Random& random) {
    std::array<DistributedDimension, 2> grid{};
    std::array<std::size_t, 2> blocks{};
    for (std::size_t d = 0; d < 2; ++d) {
      const std::size_t size = 1 + random.below(12);
      const auto distribution = static_cast<Distribution>(random.below(3));
      const std::size_t processes = distribution == Distribution::none ? 1 : 1 + random.below(4);
      const std::size_t extra = random.below(4);
      const bool cyclic = distribution == Distribution::cyclic;
      blocks[d] = (cyclic ? 1 : (size + processes - 1) / processes) + extra;
      grid[d] = {size, distribution, extra == 0 ? std::nullopt : std::optional{blocks[d]},
                 processes};
    }
    const auto order = static_cast<ArrayOrder>(random.below(2));
    const std::size_t rank = random.below(grid[0].processes * grid[1].processes);
    const bool rows = order == ArrayOrder::row_major;
    std::vector<int> expected;
    for (std::size_t index = 0; index < grid[0].size * grid[1].size; ++index) {
      const std::size_t i = rows ? index / grid[1].size : index % grid[0].size;
      const std::size_t j = rows ? index % grid[1].size : index / grid[0].size;
      const std::size_t owner =
          i / blocks[0] % grid[0].processes * grid[1].processes + j / blocks[1] % grid[1].processes;
      if (owner == rank) expected.push_back(static_cast<int>(index));
    }
    RC_ASSERT(picked(*distributed_array(grid, rank, order, int32())) == expected);
  });
}

TEST(Datatype, HugeCountsCostNothing) {
  constexpr std::size_t million = 1 << 20;
  const auto plane = strided(million, 1, 12, int32());
  const auto huge = strided(million, 3, 1L << 26, *plane);
  EXPECT_EQ(huge->size(), 12 * million * million);
  EXPECT_EQ(huge->values_in(huge->size()), 3 * million * million);

  // Seeks to the last value, having placed the array so that it is this one.
  const int last = 42;
  const auto base = reinterpret_cast<std::uintptr_t>(&last) - (huge->true_extent() - sizeof last);
  int found = 0;
  copy(View::of(&found, sizeof found),
       huge->view(reinterpret_cast<void*>(base), 1).part(huge->size() - sizeof last, sizeof last));
  EXPECT_EQ(found, last);
}

TEST(Datatype, RefusesOverflow) {
  const auto too_large = ThrowsMessage<Error>(HasSubstr("too large"));
  EXPECT_THAT([] { return contiguous(1UL << 61, int32()); }, too_large);
  EXPECT_THAT([] { return strided(1UL << 40, 1UL << 40, 0, int32()); }, too_large);
  EXPECT_THAT([] { return strided(3, 1, PTRDIFF_MAX / 2, int32()); }, too_large);
  EXPECT_THAT([] { return resized(int32(), PTRDIFF_MAX, 1); }, too_large);
  const std::array<Block, 2> apart{{{PTRDIFF_MIN, 1}, {8, 1}}};
  EXPECT_THAT([&] { return indexed(apart, int32()); }, too_large);
  EXPECT_THROW((void)int32().view(nullptr, 1UL << 61), Error);
}

TEST(Datatype, RefusesArraysThatDoNotFit) {
  const std::array<SubarrayDimension, 1> outside{{{4, 3, 2}}};
  EXPECT_THAT([&] { return subarray(outside, ArrayOrder::row_major, int32()); },
              ThrowsMessage<Error>(HasSubstr("2 indices from 3")));
  const std::array<DistributedDimension, 1> short_blocks{{{10, Distribution::block, 3, 3}}};
  EXPECT_THAT([&] { return distributed_array(short_blocks, 0, ArrayOrder::row_major, int32()); },
              ThrowsMessage<Error>(HasSubstr("3 blocks of 3")));
}

TEST(Datatype, NestsUpToTheLimit) {
  Ref<const Datatype> type = &int32();
  const auto nest = [&] {
    const std::array<Field, 2> fields{
        {{0, 1, type.get()}, {type->extent(), 1, &predefined(Element::byte)}}};
    type = structure(fields);
  };
  for (std::size_t depth = 0; depth < max_datatype_depth; ++depth) nest();
  std::vector<char> memory(type->extent(), 'x');
  std::vector<char> packed(type->size() - 1);
  copy(View::of(packed.data(), packed.size()), type->view(memory.data(), 1).part(1, packed.size()));
  EXPECT_THAT(packed, testing::Each('x'));
  EXPECT_EQ(type->values_in(Bytes{5}), 2U);
  EXPECT_THAT(nest, ThrowsMessage<Error>(HasSubstr("nested more than")));
}

TEST(Datatype, NestedVectorsCollapse) {
  const auto row = resized(*strided(5, 2, 16, int32()), 0, 80);
  const auto rows = contiguous(7, *row);
  EXPECT_EQ(rows->array_pattern().layout, nullptr);
  EXPECT_EQ(rows->array_pattern().size, 8U);
  EXPECT_EQ(rows->array_pattern().stride, 16);
}

}  // namespace
}  // namespace weft::impl::test
