#include "rma/heap.hpp"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include <weft/error.hpp>

namespace weft::impl::rma {
namespace {

class PoolHeap : public testing::Test {
 protected:
  Node node{SharedFile::create(), Group::range(Process{0}, 1), Process{0}};
  Heap heap{node};
  MappedRanges ranges;
};

TEST_F(PoolHeap, BlocksAreAlignedMappedAndApart) {
  std::mt19937 random{1};
  std::map<std::byte*, std::size_t> in_use;
  for (int step = 0; step < 5000; ++step) {
    if (in_use.size() > random() % 200) {
      const auto leaving = std::next(in_use.begin(), static_cast<int>(random() % in_use.size()));
      ASSERT_TRUE(heap.release(leaving->first));
      in_use.erase(leaving);
      continue;
    }
    const std::size_t size = 1 + random() % (std::size_t{1} << random() % 23);
    const std::size_t alignment = std::size_t{1} << random() % 16;
    std::byte* const start = heap.allocate(size, alignment).start;
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(start) % std::max(alignment, cache_line), 0U);
    ASSERT_NE(ranges.find({start, size}), nullptr);
    const auto [block, is_new] = in_use.emplace(start, size);
    ASSERT_TRUE(is_new);
    const auto ends_before = [](auto one) { return one->first + one->second <= next(one)->first; };
    ASSERT_TRUE(block == in_use.begin() || ends_before(std::prev(block)));
    ASSERT_TRUE(std::next(block) == in_use.end() || ends_before(block));
  }
}

TEST_F(PoolHeap, OnlyTheStartOfABlockInUseIsReleased) {
  const int foreign = 0;
  EXPECT_FALSE(heap.release(&foreign));
  for (const std::size_t size : {100, 3 << 20}) {
    std::byte* const start = heap.allocate(size, 1).start;
    EXPECT_FALSE(heap.release(start + 64));
    EXPECT_TRUE(heap.release(start));
    EXPECT_FALSE(heap.release(start));
  }
}

TEST_F(PoolHeap, KeepsFreedRangesForReuseOnlyUpToALimit) {
  for (const auto& [size, is_kept] : {std::pair{8U << 20, true}, std::pair{65U << 20, false}}) {
    const Heap::Block first = heap.allocate(size, 1);
    EXPECT_TRUE(first.is_in_new_range);
    heap.release(first.start);
    EXPECT_EQ(ranges.find({first.start, size}) != nullptr, is_kept);
    EXPECT_EQ(heap.allocate(size, 1).is_in_new_range, !is_kept);
  }
}

TEST_F(PoolHeap, RefusesMoreThanTheHostHas) {
  EXPECT_THROW(heap.allocate(SIZE_MAX, 1), Error);
  EXPECT_THROW(heap.allocate(1, std::size_t{1} << 60), Error);
}

}  // namespace
}  // namespace weft::impl::rma
