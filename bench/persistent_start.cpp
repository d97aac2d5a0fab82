// Prints what starting a persistent collective costs its caller, beside starting a nonblocking one,
// and how long the whole call then takes. Each figure is rank 0's median in microseconds. It fails
// if a sum is wrong.
//
//   WEFT_EXECUTOR=triggered weft run -n 2 persistent_start
#include <weft/weft.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <functional>
#include <span>
#include <vector>

namespace {

// The thread's own clock leaves out a software provider's thread, which a start may wake on its
// core.
double microseconds_on(clockid_t clock) {
  timespec now{};
  ::clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

struct Times {
  double start;
  double whole;
};

double median_of(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Times measure(const weft::Communicator& world, const std::function<weft::Request&()>& start) {
  constexpr int calls = 501;
  std::vector<double> starts(calls);
  std::vector<double> wholes(calls);
  for (int call = 0; call < calls; ++call) {
    world.barrier();
    const double began = microseconds_on(CLOCK_MONOTONIC);
    const double used = microseconds_on(CLOCK_THREAD_CPUTIME_ID);
    weft::Request& request = start();
    starts[call] = microseconds_on(CLOCK_THREAD_CPUTIME_ID) - used;
    request.wait();
    wholes[call] = microseconds_on(CLOCK_MONOTONIC) - began;
  }
  return {median_of(starts), median_of(wholes)};
}

void compare(const weft::Communicator& world, const char* name, std::size_t bytes,
             weft::Request persistent, const std::function<weft::Request()>& nonblocking) {
  const Times again = measure(world, [&]() -> weft::Request& {
    persistent.start();
    return persistent;
  });
  weft::Request request;
  const Times once = measure(world, [&]() -> weft::Request& { return request = nonblocking(); });
  if (world.rank() != 0) return;
  std::printf("%-10s %8zu %17.1f %18.1f %11.1f\n", name, bytes, again.start, once.start,
              again.whole);
}

}  // namespace

int main() {
  weft::Job job;
  const weft::Communicator& world = job.world();
  if (world.rank() == 0)
    std::puts("collective    bytes  persistent start  nonblocking start  whole call");
  compare(world, "barrier", 0, world.persistent_barrier(), [&] { return world.ibarrier(); });
  for (const std::size_t length : {1, 8192}) {
    const std::size_t bytes = length * sizeof(std::int64_t);
    const std::vector<std::int64_t> in(length * world.size(), 1);
    std::vector<std::int64_t> out = in;
    const auto given = std::span{in}.first(length);
    const auto result = std::span{out}.first(length);
    const weft::Rank root{0};
    compare(world, "bcast", bytes, world.persistent_bcast(result, root),
            [&] { return world.ibcast(result, root); });
    compare(world, "allgather", bytes, world.persistent_allgather(given, out),
            [&] { return world.iallgather(given, out); });
    compare(world, "alltoall", bytes, world.persistent_alltoall(in, out),
            [&] { return world.ialltoall(in, out); });
    compare(world, "allreduce", bytes, world.persistent_allreduce(given, result, weft::sum),
            [&] { return world.iallreduce(given, result, weft::sum); });
    if (result.back() != world.size()) weft::Job::abort(1);
  }
}
