// Prints the median time in microseconds of single calls, each from a barrier until the slowest
// rank is done. It fails if a result is wrong.
//
//   weft run -n 8 collective_time allreduce 4194304
#include <weft/weft.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

int main(int count, char** words) {
  const std::string_view name = count == 3 ? words[1] : "";
  const std::size_t length = count == 3 ? std::strtoull(words[2], nullptr, 10) / sizeof(double) : 0;
  if (length == 0 || (name != "allreduce" && name != "bcast" && name != "allgather")) {
    std::fputs("usage: collective_time allreduce|bcast|allgather BYTES (8 or more)\n", stderr);
    return 2;
  }
  weft::Job job;
  weft::Communicator& world = job.world();
  const int ranks = world.size();
  const std::vector<double> own(length, world.rank() + 1);
  std::vector<double> result(name == "allgather" ? length * ranks : length);
  const int last = name == "allreduce" ? ranks * (ranks + 1) / 2 : name == "bcast" ? 1 : ranks;

  std::array<double, 6> times{};
  for (double& time : times) {
    std::ranges::fill(result, world.rank() + 1);
    world.barrier();
    const auto start = std::chrono::steady_clock::now();
    if (name == "allreduce") world.allreduce(own, result, weft::sum);
    if (name == "bcast") world.bcast(result, weft::Rank{0});
    if (name == "allgather") world.allgather(own, result);
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
    if (result.back() != last) weft::Job::abort(1);
  }
  world.allreduce(times, weft::max);
  std::sort(times.begin() + 1, times.end());  // the first call made the connections
  if (world.rank() == 0) std::printf("%.1f\n", times[times.size() / 2]);
}
