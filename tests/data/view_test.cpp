#include "data/view.hpp"

#include <algorithm>
#include <array>

#include "data/property.hpp"

namespace weft::impl::test {
namespace {

using Memory = std::vector<std::byte>;

std::size_t count_for(Random& random, const Typemap& map) {
  const bool small = map.type->size() < 100 && std::abs(map.extent()) < 400;
  return 1 + random.below(small ? 120 : 3);
}

TEST(Copy, IsExactWhereverTheTargetLiesInItsPage) {
  for_random_cases(1, [](Random& random) {
    constexpr std::size_t apart = 3 * std::size_t{4096};
    Memory memory = random.bytes(2 * apart);
    Memory expected = memory;
    const std::size_t target = apart + random.below(40);
    const std::size_t size = 2040 + random.below(9000);
    copy(View::of(&memory[target], size), View::of(memory.data(), size));
    std::copy_n(expected.data(), size, &expected[target]);
    RC_ASSERT(memory == expected);
  });
}

TEST(Copy, MovesBytesThatOverlap) {
  for_random_cases(1, [](Random& random) {
    Memory memory = random.bytes(12'100);
    Memory expected = memory;
    const std::size_t size = random.below(6000);
    const std::size_t from = random.below(6000);
    const std::size_t to = random.below(2) == 0 ? random.below(6000) : from / 64 * 64 + 16;
    const Memory moved{&memory[from], &memory[from + size]};
    std::ranges::copy(moved, &expected[to]);
    move_bytes(View::of(&memory[to], size), View::of(&memory[from], size));
    RC_ASSERT(memory == expected);
  });
}

TEST(Copy, PacksFromAnyOffset) {
  for_random_cases(10, [](Random& random) {
    const Typemap map = random.typemap(1 + static_cast<int>(random.below(3)));
    Array array{map, count_for(random, map), random};
    const Memory expected = array.packed();
    Memory packed(expected.size());
    for (std::size_t end = packed.size(); end != 0;) {
      const std::size_t start = end - 1 - random.below(end);
      copy(View::of(&packed[start], end - start), array.view().part(start, end - start));
      end = start;
    }
    CHECK_TYPE(map, packed == expected);
  });
}

TEST(Copy, UnpacksAnyRangeAndWritesNothingElse) {
  for_random_cases(10, [](Random& random) {
    const Typemap map = random.typemap(1 + static_cast<int>(random.below(3)));
    Array array{map, count_for(random, map), random};
    if (array.overlaps_itself()) return;
    Array expected = array;
    const std::size_t size = array.view().size;
    const std::size_t start = random.below(size + 1);
    const Memory packed = random.bytes(random.below(size - start + 1));
    copy(array.view().part(start, packed.size()), View::of(packed.data(), packed.size()));
    expected.unpack(packed, start);
    CHECK_TYPE(map, array.memory() == expected.memory());
  });
}

TEST(Copy, GoesFromLayoutToLayout) {
  for_random_cases(5, [](Random& random) {
    const Typemap source = random.typemap(2);
    const Typemap target = random.typemap(2);
    if (source.entries.empty() || target.entries.empty()) return;
    const std::size_t size = random.below(random.below(10) == 0 ? 20'000 : 500);
    Array from{source, size / source.type->size() + 1, random};
    Array to{target, size / target.type->size() + 2, random};
    if (to.overlaps_itself()) return;
    Array expected = to;
    Memory packed = from.packed();
    packed.resize(size);
    expected.unpack(packed, 1);
    copy(to.view().part(1, size), from.view().part(0, size));
    CHECK_TYPE(target, to.memory() == expected.memory());
  });
}

TEST(Copy, MovesRunsOfEveryLength) {
  Random random{1};
  for (std::size_t length = 1; length <= 130; ++length) {
    const auto type = strided(7, length, 200, predefined(Element::byte));
    const Memory from = random.bytes(1400);
    Memory to(from.size());
    copy(type->view(to.data(), 1), type->view(from.data(), 1));
    for (std::size_t at = 0; at < to.size(); ++at) {
      ASSERT_EQ(to[at], at % 200 < length ? from[at] : std::byte{}) << length;
    }
  }
}

TEST(Copy, TakesAddressesAsDisplacements) {
  const int first = 1;
  static const int second = 2;
  const std::array<Block, 2> blocks{{{reinterpret_cast<std::ptrdiff_t>(&first), 1},
                                     {reinterpret_cast<std::ptrdiff_t>(&second), 1}}};
  std::array<int, 2> packed{};
  copy(View::of(packed.data(), 8), indexed(blocks, predefined(Element::int32))->view(nullptr, 1));
  EXPECT_EQ(packed, (std::array{1, 2}));

  const View one = indexed({blocks.data(), 1}, predefined(Element::int32))->view(nullptr, 1);
  EXPECT_TRUE(one.is_contiguous());
  EXPECT_EQ(static_cast<const void*>(one.base), &first);
}

}  // namespace
}  // namespace weft::impl::test
