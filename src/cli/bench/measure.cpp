#include "cli/bench/measure.hpp"

#include <fmt/core.h>

#include <unistd.h>
#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <thread>

#include <weft/weft.hpp>

#include "base/error.hpp"
#include "cli/bench/workload.hpp"

namespace weft::cli {
namespace {

using detail::Form;

/// The name of the C++ API's method, which reports and traces show.
const char* method_for(impl::Collective collective, Form form) {
  static const auto& names = *[] {
    // Never destroyed: the call history keeps these.
    auto* const all = new std::array<std::array<std::string, 3>, impl::collective_records.size()>;
    for (const impl::CollectiveRecord& record : impl::collective_records) {
      const std::string name{record.method != nullptr ? record.method : record.name};
      (*all)[static_cast<std::size_t>(record.kind)] = {name, "i" + name, "persistent_" + name};
    }
    return all;
  }();
  return names[static_cast<std::size_t>(collective)][static_cast<std::size_t>(form)].c_str();
}

/// Calls the workload's collective as the C++ API's templates do. A blocking one gives an empty
/// request.
Request issue(const Communicator& among, Workload& workload, Form form) {
  const WorkloadShape& shape = workload.shape();
  const impl::Collective kind = shape.collective;
  const auto operand_of = [&](const Workload::Buffer& buffer, const detail::Partition& blocks,
                              detail::Parts parts) {
    return detail::Operand{.base = buffer.bytes.data(),
                           .bytes = buffer.bytes.size(),
                           .value_size = is_reduction(kind) ? shape.type->size : 1,
                           .partition = parts == detail::Parts::blocks ? &blocks : nullptr};
  };
  const detail::Partition inputs{workload.input().counts.size(), workload.input().counts.data()};
  const detail::Partition outputs{workload.output().counts.size(), workload.output().counts.data()};
  const detail::Operand in = operand_of(workload.input(), inputs, detail::input_parts(kind));
  const detail::Operand out = operand_of(workload.output(), outputs, detail::output_parts(kind));
  const detail::CollectiveArguments arguments{method_for(kind, form),
                                              kind,
                                              has_root(kind) ? shape.root : Rank{},
                                              &in,
                                              out,
                                              {is_reduction(kind) ? &shape.type->sum() : nullptr}};
  if (form != Form::blocking) return request_collective(among, arguments, form);
  run_collective(among, arguments);
  return {};
}

using Seconds = std::chrono::duration<double>;

constexpr double time_for_a_series = 0.1;
constexpr int fewest_iterations = 5;
constexpr int most_chosen_iterations = 1000;
constexpr int warm_up_iterations = 3;
// The caller stays away for this many times as long as the collective takes, and at least so long.
constexpr double absence_factor = 2;
constexpr double shortest_absence = 100e-6;
constexpr Seconds lateness{2e-3};

template <class Work>
double time_of(Work work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return Seconds{std::chrono::steady_clock::now() - begin}.count();
}

/// A fixed amount of arithmetic, not of time, so that what the engine takes from the core counts.
[[gnu::noinline]] void compute_steps(std::uint64_t steps) {
  std::uint64_t state = steps;
  for (std::uint64_t step = 0; step < steps; ++step) {
    state = state * state + 1;
    asm volatile("" : "+r"(state));
  }
}

std::uint64_t steps_that_take(double seconds) {
  constexpr std::uint64_t steps = 20'000;
  double fastest = 1;
  for (int attempt = 0; attempt < 10; ++attempt) {
    fastest = std::min(fastest, time_of([] { compute_steps(steps); }));
  }
  return static_cast<std::uint64_t>(seconds / fastest * steps);
}

/// Collective. Throws the complaint of the first rank that has one.
void share_complaints(const Communicator& ranks, std::string complaint) {
  int first = complaint.empty() ? ranks.size() : static_cast<int>(ranks.rank());
  ranks.allreduce(first, min);
  if (first == ranks.size()) return;
  ranks.bcast(resizing(complaint), Rank{first});
  throw SharedFailure{complaint};
}

Communicator ring_of(const Communicator& world) {
  const Rank before{(world.rank() + world.size() - 1) % world.size()};
  const Rank after{(world.rank() + 1) % world.size()};
  return world.graph({before, after}, {after, before});
}

class Series {
 public:
  Series(const Communicator& world, const Experiment& experiment, const WorkloadShape& shape)
      : world_{world}, experiment_{experiment}, ring_{ring_of(world)}, workload_{shape} {
    if (experiment.persistent) request_ = issue(ring_, workload_, Form::persistent);
  }

  Measurement measure() {
    const WorkloadShape& shape = workload_.shape();
    Measurement found{shape.collective, shape.size};
    found.buffer_bytes = std::max(workload_.input().bytes.size(), workload_.output().bytes.size());
    world_.allreduce(found.buffer_bytes, max);

    const auto blocking = [&] { return time_of([&] { run(); }); };
    const auto started = [&] { return time_around([] {}); };
    const double estimate = checked("blocking", warm_up_iterations, blocking);
    checked("started", warm_up_iterations, started);
    found.iterations = experiment_.iterations.value_or(
        static_cast<int>(std::clamp<double>(time_for_a_series / (estimate + shortest_absence),
                                            fewest_iterations, most_chosen_iterations)));
    found.blocking = checked("blocking", found.iterations, blocking);
    found.started = checked("started", found.iterations, started);
    const double absence = std::max(absence_factor * found.started, shortest_absence);
    if (experiment_.meanwhile == Meanwhile::sleep) {
      found.exposed = exposed_beside_sleep(found.iterations, absence);
    } else if (experiment_.meanwhile == Meanwhile::compute) {
      found.exposed = exposed_beside_computing(found.iterations, absence);
    }
    return found;
  }

 private:
  void run() { issue(ring_, workload_, Form::blocking); }

  template <class Work>
  double time_around(Work work) {
    return time_of([&] {
      if (experiment_.persistent) {
        request_.start();
      } else {
        request_ = issue(ring_, workload_, Form::nonblocking);
      }
      work();
      request_.wait();
    });
  }

  double exposed_beside_sleep(int iterations, double absence) {
    return checked("overlapped", iterations, [&] {
      double slept = 0;
      const auto sleep = [&] { std::this_thread::sleep_for(Seconds{absence}); };
      const double total = time_around([&] { slept = time_of(sleep); });
      return total - slept;
    });
  }

  double exposed_beside_computing(int iterations, double absence) {
    const auto compute = [steps = steps_that_take(absence)] { compute_steps(steps); };
    const double alone = median_of(iterations, [&] { return time_of(compute); });
    std::vector<double> in_calls;
    const double total = checked("overlapped", iterations, [&] {
      double computing = 0;
      const double whole = time_around([&] { computing = time_of(compute); });
      in_calls.push_back(whole - computing);
      return whole;
    });
    // For a short collective the difference is mostly noise, but the calls surely cost their time.
    return std::max(total - alone, median_of_slowest(std::move(in_calls)));
  }

  template <class Timed>
  double median_of(int iterations, Timed timed) {
    std::vector<double> times(iterations);
    for (double& time : times) {
      world_.barrier();
      time = timed();
    }
    return median_of_slowest(std::move(times));
  }

  [[nodiscard]] double median_of_slowest(std::vector<double> times) const {
    world_.allreduce(times, max);
    std::ranges::nth_element(times, times.begin() + std::ssize(times) / 2);
    return times[times.size() / 2];
  }

  /// Checks the result of the timed calls, and then that of one more call with other data.
  template <class Timed>
  double checked(std::string_view manner, int iterations, Timed timed) {
    workload_.refill();
    const double median = median_of(iterations, timed);
    check_output(manner);
    if (only_synchronizes(workload_.shape().collective)) {
      complain(manner, leaves_early(timed) ? "it ended before another rank had entered" : "");
    } else {
      workload_.refill();
      timed();
      check_output(manner);
    }
    return median;
  }

  void check_output(std::string_view manner) {
    const std::optional<std::size_t> wrong = workload_.first_wrong_byte();
    complain(manner, wrong ? fmt::format("byte {} of its output is wrong", *wrong) : "");
  }

  /// One rank is late, and one that has to wait for it says when it is through.
  template <class Timed>
  bool leaves_early(Timed timed) {
    if (world_.size() == 1) return false;
    Rank late = experiment_.root;
    Rank waiting{(late + 1) % world_.size()};
    if (workload_.shape().collective == impl::Collective::fanin) std::swap(late, waiting);
    char is_early = 0;
    if (world_.rank() == late) {
      std::this_thread::sleep_for(lateness);
      is_early = world_.try_probe(waiting).has_value() ? 1 : 0;
    }
    timed();
    if (world_.rank() == waiting) world_.exchange(is_early, late, late);
    if (world_.rank() == late) world_.exchange(is_early, waiting, waiting);
    return is_early != 0;
  }

  void complain(std::string_view manner, const std::string& flaw) const {
    const WorkloadShape& shape = workload_.shape();
    share_complaints(world_, flaw.empty()
                                 ? ""
                                 : fmt::format("the {} {} of {} bytes failed on rank {}: {}",
                                               manner, name_of(shape.collective), shape.size,
                                               static_cast<int>(world_.rank()), flaw));
  }

  const Communicator& world_;
  const Experiment& experiment_;
  Communicator ring_;
  Workload workload_;
  Request request_;
};

}  // namespace

void require_feasible(const Communicator& world, const Experiment& experiment) {
  std::size_t needed = memory_needed(experiment, world.size(), world.rank());
  world.split_by_node().allreduce(needed, sum);
  share_complaints(world, why_infeasible(experiment, world.size(), needed));
}

Measurement measure(const Communicator& world, const Experiment& experiment,
                    impl::Collective collective, std::size_t size) {
  const WorkloadShape shape{collective,   experiment.type, size,
                            world.size(), world.rank(),    experiment.root};
  return Series{world, experiment, shape}.measure();
}

std::size_t memory_needed(const Experiment& experiment, int ranks, Rank self) {
  std::size_t needed = 0;
  for (const impl::Collective collective : experiment.collectives) {
    const WorkloadBlocks blocks{
        {collective, experiment.type, experiment.sizes.back(), ranks, self, experiment.root}};
    needed = std::max(needed, bytes_of(blocks.input) + bytes_of(blocks.output));
  }
  return needed;
}

std::string why_infeasible(const Experiment& experiment, int ranks, std::size_t memory) {
  if (experiment.root >= ranks) {
    return fmt::format("--root is {}, but the job has {} ranks", experiment.root, ranks);
  }
  const auto present =
      static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  if (memory <= present) return {};
  return fmt::format("these sizes need {} MiB on a node that has {} MiB", memory >> 20,
                     present >> 20);
}

}  // namespace weft::cli
