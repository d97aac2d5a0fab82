// The pool, and tables that a node shares.
#include <sys/wait.h>

#include <cstdint>
#include <list>
#include <stdexcept>

#include "api/zero_copy_fixture.hpp"

namespace weft::test {
namespace {

using testing::Each;
using Pool = Lending;
using Tables = Lending;

TEST_F(Pool, ABufferStartsWithItsValueEvenWhereAnotherWas) {
  for (const std::size_t size : {1, 1000, 1 << 20}) {
    EXPECT_EQ(as_ints(Buffer<int>(size, 7)), Ints(size, 7));
    EXPECT_EQ(as_ints(Buffer<int>(size)), Ints(size, 0));
    EXPECT_EQ(Buffer<int>(size, uninitialized).size(), size);
  }
  EXPECT_TRUE(Buffer<int>(0).empty());
}

TEST_F(Pool, MovingABufferKeepsItsMemory) {
  Buffer<int> first(10, 3);
  const int* const memory = first.data();
  Buffer<int> second(5);
  second = std::move(first);
  EXPECT_EQ(second.data(), memory);
  EXPECT_EQ(as_ints(second), Ints(10, 3));
}

TEST_F(Pool, HonoursAlignment) {
  struct alignas(16384) Wide {
    char first;
  };
  const Buffer<char> before(100);
  const Buffer<Wide> wide(3, uninitialized);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(wide.data()) % alignof(Wide), 0U);
}

TEST_F(Pool, ServesStandardContainers) {
  const std::list<int, Allocator<int>> list{1, 2, 3};
  EXPECT_EQ(as_ints(list), count_from(1, 3));
  std::vector<int, Allocator<int>> vector;
  std::ranges::copy(count_from(0, many), std::back_inserter(vector));
  world.allreduce(vector, max);
  EXPECT_EQ(as_ints(vector), count_from(0, many));
}

TEST_F(Pool, BuffersAndVectorsMeetInMessagesAndCollectives) {
  Buffer<int> pooled(many, me + 1);
  Ints plain(many, me + 1);
  const std::span<int> own = me % 2 == 0 ? std::span<int>{pooled} : std::span<int>{plain};
  Buffer<int> incoming(many);
  world.exchange(own, next, incoming, previous);
  EXPECT_EQ(as_ints(incoming), Ints(many, previous + 1));
  world.allreduce(own, sum);
  EXPECT_EQ(as_ints(own), Ints(many, ranks * (ranks + 1) / 2));
}

TEST_F(Pool, RefusesMoreThanThereIs) {
  EXPECT_ERROR(memory, "are not available", Buffer<char>(std::size_t{1} << 50, uninitialized));
  EXPECT_ERROR(memory, "are not available", Buffer<double>(std::size_t{1} << 62, uninitialized));
}

TEST_F(Tables, HoldTheRootsData) {
  for (const Rank root : {Rank{0}, last}) {
    for (const int size : {0, 1, many}) {
      const SharedTable<int> table = share(world, root, me == root ? count_from(5, size) : Ints{});
      EXPECT_EQ(as_ints(table), count_from(5, size));
    }
  }
}

TEST_F(Tables, AreFilledOnceByTheRoot) {
  int calls = 0;
  const auto table = share<int>(world, last, me == last ? 1000 : 7, [&](std::span<int> values) {
    ++calls;
    EXPECT_THAT(as_ints(values), Each(0));
    std::iota(values.begin(), values.end(), 0);
  });
  EXPECT_EQ(calls, me == last ? 1 : 0);
  EXPECT_EQ(as_ints(table), count_from(0, 1000));
}

TEST_F(Tables, LastWhileAnyRankHoldsACopy) {
  SharedTable<int> kept;
  {
    const SharedTable<int> table = share(world, Rank{0}, count_from(1, many));
    if (me == last) kept = table;
  }
  world.barrier();
  EXPECT_EQ(as_ints(kept), me == last ? count_from(1, many) : Ints{});
}

TEST_F(Tables, CannotBeWritten) {
  const SharedTable<int> table = share(world, Rank{0}, Ints{1, 2});
  int ends[2];
  ASSERT_EQ(::pipe(ends), 0);
  ASSERT_EQ(::write(ends[1], "x", 1), 1);
  EXPECT_EQ(::read(ends[0], const_cast<int*>(table.data()), 1), -1);
  EXPECT_EQ(errno, EFAULT);
  ::close(ends[0]);
  ::close(ends[1]);
}

TEST_F(Tables, OutliveAForkedChildsCopy) {
  SharedTable<int> table = share(job.self(), Rank{0}, count_from(1, 100));
  const pid_t child = ::fork();
  if (child == 0) {
    table = {};
    ::_exit(0);
  }
  ASSERT_EQ(::waitpid(child, nullptr, 0), child);
  EXPECT_EQ(as_ints(table), count_from(1, 100));
}

TEST_F(Tables, FailOnEveryRank) {
  const auto fails = [](std::span<int>) { throw std::runtime_error{"no such mesh"}; };
  EXPECT_THAT([&] { static_cast<void>(share<int>(world, last, 10, fails)); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("no such mesh")));
  EXPECT_ERROR(memory, "are not available", share<int>(world, last, std::size_t{1} << 50, fails));
  EXPECT_ERROR(memory, "are not available", share<int>(world, last, std::size_t{1} << 63, fails));
  EXPECT_ERROR(root, "root", share(world, Rank{ranks}, Ints{1}));
  if (ranks == 1) return;
  EXPECT_ERROR(type, "the root's values have 4 bytes",
               me == last ? share(world, Rank{0}, 1.0).size() : share(world, Rank{0}, 1).size());
}

}  // namespace
}  // namespace weft::test
