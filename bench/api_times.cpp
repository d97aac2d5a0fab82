// Prints the median time in microseconds of the C++ API's communicating calls, at a short and a
// long length. It fails if a result is wrong.
//
//   weft run -n 2 api_times
#include <weft/weft.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

constexpr weft::Rank first{0};
constexpr weft::Rank second{1};

void require(bool holds) {
  if (!holds) weft::Job::abort(1);
}

/// Both ranks repeat `call`, and the first prints its time.
void time_call(weft::Communicator& world, const char* name, std::size_t length, const auto& call) {
  const int repeats = length > 1000 ? 20 : 2000;
  std::array<double, 9> times{};
  for (double& time : times) {
    world.barrier();
    const auto start = Clock::now();
    for (int i = 0; i < repeats; ++i) call();
    time = std::chrono::duration<double, std::micro>(Clock::now() - start).count() / repeats;
  }
  world.barrier();
  std::ranges::sort(times);
  if (world.rank() != first) return;
  std::printf("%-22s %9zu %9.2f\n", name, length * sizeof(double), times[times.size() / 2]);
}

void time_messages(weft::Communicator& world, std::size_t length) {
  const weft::Rank peer{1 - world.rank()};
  std::vector<double> own(length, world.rank() + 1);
  std::vector<double> result(length);
  time_call(world, "round-trip", length, [&] {
    if (peer == second) world.send(own, peer);
    world.receive(result, peer);
    if (peer == first) world.send(own, peer);
  });
  require(result.back() == peer + 1);
  time_call(world, "allreduce", length, [&] { world.allreduce(own, result, weft::sum); });
  time_call(world, "iallreduce", length, [&] { world.iallreduce(own, result, weft::sum).wait(); });
  require(result.back() == 3);
}

void time_transfers(weft::Communicator& world, std::size_t length) {
  std::vector<double> exposed(length, world.rank() + 1);
  std::vector<double> local(length);
  const weft::Exposure exposure = weft::expose(exposed, weft::Permission::read_write);
  weft::Descriptor<double> theirs = exposure.descriptor();
  world.bcast(theirs, second);
  const auto on_first = [&](const char* name, const auto& call) {
    time_call(world, name, length, [&] {
      if (world.rank() == first) call();
    });
  };
  on_first("get", [&] { weft::get(local, theirs).wait(); });
  require(world.rank() == second || local.back() == 2);
  on_first("put", [&] { weft::put(theirs, local).wait(); });
  if (length == 1) on_first("fetch-and-op", [&] { weft::fetch_and_op(theirs, weft::sum, 1.0); });
}

void time_active_messages(weft::Communicator& world, std::size_t length) {
  constexpr weft::Action<int, double> count{1};
  const std::vector<double> lent(length, 1);
  weft::Dispatcher dispatcher{world};
  dispatcher.add(count, [](weft::Delivery<int, double>& message) {
    require(message.arguments() == 0 || message.buffer(0).back() == 1);
  });
  time_call(world, "active-message-lending", length, [&] {
    if (world.rank() == first) dispatcher.invoke(count, second, 1, {lent}).wait();
  });
  if (length == 1) {
    time_call(world, "active-message", 0, [&] {
      if (world.rank() == first) dispatcher.invoke(count, second, 0, {}).wait();
    });
    time_call(world, "1000-detached-messages", 0, [&] {
      for (int i = 0; i < 1000 && world.rank() == first; ++i)
        dispatcher.invoke_detached(count, second, 0);
      dispatcher.drain();
    });
  }
  dispatcher.drain();
}

}  // namespace

int main() {
  weft::Job job;
  weft::Communicator& world = job.world();
  if (world.size() != 2) {
    std::fputs("api_times needs two ranks\n", stderr);
    return 2;
  }
  for (const auto time : {time_messages, time_transfers, time_active_messages}) {
    for (const std::size_t length : {1, 100'000}) time(world, length);
  }
}
