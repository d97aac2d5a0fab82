// Short calls allocate nothing once their plans and pools exist.
#include <array>
#include <chrono>
#include <cstdlib>
#include <new>
#include <thread>

#include "api/fixture.hpp"
#include "support/absence.hpp"

namespace {
thread_local std::size_t allocations = 0;
thread_local bool lacks_memory = false;
}  // namespace

void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  ++allocations;
  return lacks_memory ? nullptr : std::malloc(size + 1);
}
void* operator new(std::size_t size) {
  if (void* const memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc{};
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  ++allocations;
  if (lacks_memory) throw std::bad_alloc{};
  const auto unit = static_cast<std::size_t>(alignment);
  if (void* const memory = std::aligned_alloc(unit, (size / unit + 1) * unit)) return memory;
  throw std::bad_alloc{};
}
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, const std::nothrow_t&) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace weft::test {
namespace {

// It comes first, since a thread that has ended would leave its call history to this one.
TEST_F(Api, ShortCallsOfANewThreadReportALackOfMemory) {
  bool has_thrown = false;
  std::thread{[&] {
    lacks_memory = true;
    try {
      world.barrier();
    } catch (const std::bad_alloc&) {
      has_thrown = true;
    }
  }}.join();
  EXPECT_TRUE(has_thrown);
}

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

TEST_F(Api, CountsThatChangeDoNotAllocate) {
  Ints in(static_cast<std::size_t>(1000) * ranks, 1);
  Ints out = in;
  Counts counts(ranks);
  const auto calls = [&](std::size_t length) {
    std::ranges::fill(counts, length);
    world.allreduce(std::span{in}.first(length), std::span{out}.first(length), sum);
    world.bcast(std::span{out}.first(length), last);
    world.alltoallv(blocks(in, counts), blocks(out, counts));
  };
  for (std::size_t length = 800; length < 810; ++length) calls(length);
  const std::size_t warmed_up = allocations;
  for (std::size_t length = 810; length < 1000; ++length) calls(length);
  // Pools may still grow, for messages that come early.
  EXPECT_LE(allocations - warmed_up, 20U);
}

/// A wait of 200 ms writes down what it awaits, as text. A busy machine can cause one at any time.
void wait_without_report(Request& request) {
  const std::size_t before = allocations;
  const auto began = std::chrono::steady_clock::now();
  request.wait();
  if (std::chrono::steady_clock::now() - began >= std::chrono::milliseconds{200})
    allocations = before;
}

// Past the counters' first replacement, and from the very first start.
TEST_F(Api, PersistentCollectivesDoNotAllocateWhenStarted) {
  Absence& absence = Absence::of_world();
  for (const int length : {2, 20'000}) {
    const Ints in(static_cast<std::size_t>(length) * ranks, 1);
    Ints out = in;
    const auto block = std::span{in}.first(length);
    std::array requests{world.persistent_barrier(), world.persistent_bcast(out, last),
                        world.persistent_allgather(block, out), world.persistent_alltoall(in, out),
                        world.persistent_allreduce(in, out, sum)};
    const std::size_t before = allocations;
    for (int round = 0; round < 30; ++round) {
      for (Request& request : requests) {
        request.start();
        wait_without_report(request);
      }
    }
    EXPECT_EQ(allocations, before) << length;
    EXPECT_EQ(out.back(), ranks);
    absence.meet();  // or a later call's message could come early, and need room
  }
}

}  // namespace
}  // namespace weft::test
