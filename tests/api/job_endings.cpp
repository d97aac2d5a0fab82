// The ways in which a job can end, one for each argument. In most, the last rank goes wrong while
// the others wait for it.
#include <weft/weft.hpp>

#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace {

void go_wrong(std::string_view ending, const weft::Communicator& world) {
  if (ending == "abort") weft::Job::abort(7);
  char small = 0;
  const weft::Request request = world.ireceive(small, world.rank());
  if (ending != "unseen_error") throw std::runtime_error{"the mesh is inside out"};
  world.send(1.0, world.rank());
}

void run(std::string_view ending) {
  weft::Job job{weft::Threads::serialized};
  if (job.world().rank() == job.world().size() - 1) go_wrong(ending, job.world());
  job.world().barrier();
}

/// Handles that outlive the job can be dropped, but not used.
void outlive_the_job() {
  int value = 0;
  std::optional<weft::Job> job{std::in_place};
  const weft::Communicator twin = job->world().duplicate();
  const weft::Request persistent = twin.persistent_allreduce(value, weft::sum);
  job.reset();
  twin.barrier();
}

void throw_in_a_callback() {
  const weft::Job job;
  int value = 0;
  const auto fail = [](const weft::Descriptor<int>&) { throw std::runtime_error{"no room"}; };
  const weft::Exposure exposure = weft::expose(value, weft::Permission::read, {.on_read = fail});
  int copy = 0;
  if (job.world().rank() == 0) weft::get(copy, exposure.descriptor()).wait();
}

/// Memory stays usable after the job, and what exposes it can be dropped.
void lend_past_the_job() {
  std::optional<weft::Job> job{std::in_place};
  weft::Buffer<int> buffer(1000, 7);
  const weft::SharedTable table = weft::share(job->world(), weft::Rank{0}, buffer);
  const weft::Exposure exposure =
      weft::expose(buffer, weft::Permission::read, {.registration = weft::Registration::now});
  const weft::Counter counter;
  weft::Dispatcher dispatcher{job->world()};
  constexpr weft::Action<int, int> slow{1};
  dispatcher.add(slow, [](weft::Delivery<int, int>&) { usleep(1000); });
  job->world().barrier();
  const weft::Rank next{(job->world().rank() + 1) % job->world().size()};
  int freed = 0;
  for (int message = 0; message < 30; ++message) {
    dispatcher.invoke_detached(slow, next, 0, {buffer}, [&](std::size_t) { ++freed; });
  }
  job.reset();
  if (freed != 30) weft::Job::abort(3);
  std::printf("the table still holds %d\n", table[999] == buffer[999] ? table[0] : -1);
}

/// Each API goes on working after the other, which began first, has ended.
void overlap_with_mpi(bool job_is_first) {
  std::optional<weft::Job> job;
  if (job_is_first) job.emplace();
  MPI_Init(nullptr, nullptr);
  if (!job_is_first) job.emplace();
  int ranks = 1;
  if (job_is_first) {
    job.reset();
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  if (job) job->world().duplicate().allreduce(ranks, weft::sum);
  std::printf("%d ranks\n", ranks);
}

}  // namespace

int main(int, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::string_view ending = arguments[1];
  if (ending == "uncaught") run(ending);
  if (ending == "callback_throws" || ending == "table_outlives") {
    ending == "callback_throws" ? throw_in_a_callback() : lend_past_the_job();
    return 0;
  }
  if (ending.ends_with("_mpi")) {
    overlap_with_mpi(ending == "before_mpi");
    return 0;
  }
  try {
    ending == "outlived" ? outlive_the_job() : run(ending);
  } catch (const std::exception& error) {
    std::printf("caught: %s\n", error.what());
    if (ending == "handler_lingers") pause();
    if (ending == "handler_fails") return 5;
  }
}
