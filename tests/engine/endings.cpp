// What a program with one thread of its own can rely on, one promise for each argument.
#include <weft/weft.hpp>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

std::vector<int> data(1 << 20, 1);

void keep_operators_at_home(const weft::Communicator& world) {
  const std::thread::id home = std::this_thread::get_id();
  std::atomic<bool> has_strayed = false;
  std::vector<int> more = data;
  weft::Request own = world.iallreduce(data, [&](int a, int b) {
    if (std::this_thread::get_id() != home) has_strayed = true;
    return a + b;
  });
  weft::Request built_in = world.iallreduce(more, weft::sum);  // it keeps the engine at work
  std::this_thread::sleep_for(100ms);
  built_in.wait();
  own.wait();
  if (has_strayed || data != more) weft::Job::abort(9);
  std::puts("at home");
}

void count_threads_after_blocking_calls(const weft::Communicator& world) {
  const auto count = [] {
    return std::distance(std::filesystem::directory_iterator{"/proc/self/task"}, {});
  };
  const auto before = count();
  const int ranks = world.size();
  world.duplicate().allreduce(data, weft::sum);
  world.exchange(data, weft::Rank{(world.rank() + 1) % ranks},
                 weft::Rank{(world.rank() + ranks - 1) % ranks});
  if (count() != before) weft::Job::abort(9);
  std::puts("no thread");
}

void leave_callbacks(const weft::Communicator& world) {
  static int never = 0;
  world.ireceive(never, weft::any_source).then(weft::RunIn::engine, [](weft::Request&) {
    weft::Job::abort(9);
  });
  world.iallreduce(data, weft::sum).then(weft::RunIn::progress, [](weft::Request&) {
    std::printf("the sum is %d\n", data.back());
  });
}

void exit_in_flight(const weft::Communicator& world) {
  const weft::Request total = world.iallreduce(*new std::vector<int>(1 << 24), weft::sum);
  if (world.rank() == 0) std::exit(6);
}

void throw_in_callback(const weft::Communicator& world) {
  world.ibarrier().then(weft::RunIn::engine,
                        [](weft::Request&) { throw std::runtime_error{"out of luck"}; });
}

}  // namespace

int main(int, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::string_view promise = arguments[1];
  const weft::Job job{weft::Threads::serialized};
  if (promise == "operators") keep_operators_at_home(job.world());
  if (promise == "blocking") count_threads_after_blocking_calls(job.world());
  if (promise == "callbacks_left") leave_callbacks(job.world());
  if (promise == "exit") exit_in_flight(job.world());
  if (promise == "callback_throws") throw_in_callback(job.world());
}
