// Short calls allocate nothing once their plans and pools exist.
#include <array>
#include <cstdlib>
#include <new>

#include "api/fixture.hpp"

namespace {
thread_local std::size_t allocations = 0;
}

void* operator new(std::size_t size) {
  ++allocations;
  if (void* const memory = std::malloc(size + 1)) return memory;
  throw std::bad_alloc{};
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace weft::test {
namespace {

// On one rank, since how many messages come early, and so how far pools grow, depends on timing.
TEST_F(Api, ShortCallsDoNotAllocate) {
  std::array in{1, 2, 3, 4};
  std::array out = in;
  const Counts counts{4};
  const Layout<int> ends = indexed<int>({0, 3});
  Located least{1.0, 0};
  Ints sized;
  const Counter counter;
  const Exposure exposure = expose(out, Permission::read_write);
  const auto calls = [&] {
    put(exposure.descriptor(), in, {counter.descriptor()}).wait();
    fetch_and_op(exposure.descriptor().part(0, 1), sum, 1);
    world.exchange(in, me, out, me);
    world.exchange(ends.of(in), me, resizing(sized), me);
    world.allreduce(in, out, sum);
    world.allreduce(in, [&](int a, int b) { return a + b + out[0]; });
    world.iallreduce(least, minloc).wait();
    world.alltoallv(blocks(in, counts), blocks(out, counts));
    world.allgatherv(in, resizing(sized));
  };
  const std::size_t at_first = allocations;
  calls();
  calls();
  const std::size_t warmed_up = allocations;
  EXPECT_GT(warmed_up, at_first);
  calls();
  EXPECT_EQ(allocations, warmed_up);
}

}  // namespace
}  // namespace weft::test
