// Jobs of 4 ranks that lose one. Usage: losses VICTIM OPERATION, where the survivors wait in that
// operation when it dies; or losses VICTIM midway MICROSECONDS, where all are busy until then.
// Survivors then try every operation, print what it says, and carry on among themselves.
#include <weft/weft.hpp>

#include <mpi.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr int many = 1 << 20;
constexpr MPI_Comm world = MPI_COMM_WORLD;

int rank = 0;
int victim = 0;

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int number = 0;
  MPI_Error_string(code, text.data(), &number);
  MPI_Error_class(code, &number);
  throw weft::Error{number == MPIX_ERR_PROC_FAILED ? weft::Errc::lost : weft::Errc::none,
                    text.data()};
}

/// What all ranks set up while the victim lives.
struct Belongings {
  Belongings() {
    MPI_Win_create(values.data(), many, 1, MPI_INFO_NULL, world, &window);
    MPI_Win_create(&one, 1, 1, MPI_INFO_NULL, world, &locked);
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    MPI_Win_set_errhandler(locked, MPI_ERRORS_RETURN);
    MPI_File_open(world, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_Datatype every_fourth = MPI_DATATYPE_NULL;
    MPI_Type_create_resized(MPI_INT, 0, 4 * sizeof(int), &every_fourth);
    MPI_Type_commit(&every_fourth);
    MPI_File_set_view(file, MPI_Offset{4} * rank, MPI_INT, every_fourth, "native", MPI_INFO_NULL);
    MPI_Allreduce_init(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_MAX, world, MPI_INFO_NULL, &persistent);
    if (rank == victim) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, (victim + 1) % 4, 0, locked);
    if (rank == victim) MPI_Win_flush((victim + 1) % 4, locked);
    MPI_Bcast(&lent, sizeof lent, MPI_BYTE, victim, world);
    MPI_Barrier(world);
  }

  int one = 0;
  std::vector<int> values = std::vector<int>(many);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win locked = MPI_WIN_NULL;
  MPI_File file = MPI_FILE_NULL;
  MPI_Request persistent = MPI_REQUEST_NULL;
  weft::Exposure<int> exposure = weft::expose(values, weft::Permission::read);
  weft::Descriptor<int> lent = exposure.descriptor();
  weft::Counter counter;
};

void sum(Belongings& own, int count) {
  check(MPI_Allreduce(MPI_IN_PLACE, own.values.data(), count, MPI_INT, MPI_SUM, world));
}

void sum_and_test(Belongings& own) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Iallreduce(MPI_IN_PLACE, own.values.data(), many, MPI_INT, MPI_SUM, world, &request));
  for (int is_done = 0; is_done == 0;) check(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE));
}

void receive(Belongings& own, int source) {
  check(MPI_Recv(&own.one, 1, MPI_INT, source, 1, world, MPI_STATUS_IGNORE));
}

const std::map<std::string, std::function<void(Belongings&)>> operations{
    {"receive", [](Belongings& own) { receive(own, victim); }},
    {"wildcard", [](Belongings& own) { receive(own, MPI_ANY_SOURCE); }},
    {"probe", [](Belongings&) { check(MPI_Probe(victim, 1, world, MPI_STATUS_IGNORE)); }},
    {"send",
     [](Belongings& own) { check(MPI_Send(own.values.data(), many, MPI_INT, victim, 1, world)); }},
    {"short_sum", [](Belongings& own) { sum(own, 1); }},
    {"long_sum", [](Belongings& own) { sum(own, many); }},
    {"tested_sum", sum_and_test},
    {"persistent",
     [](Belongings& own) {
       check(MPI_Start(&own.persistent));
       check(MPI_Wait(&own.persistent, MPI_STATUS_IGNORE));
     }},
    {"duplicate",
     [](Belongings&) {
       MPI_Comm made = MPI_COMM_NULL;
       check(MPI_Comm_dup(world, &made));
       MPI_Comm_free(&made);
     }},
    {"fence", [](Belongings& own) { check(MPI_Win_fence(0, own.window)); }},
    {"lock",
     [](Belongings& own) {
       check(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, (victim + 1) % 4, 0, own.locked));
       check(MPI_Win_flush((victim + 1) % 4, own.locked));
     }},
    {"get",
     [](Belongings& own) {
       for (std::vector<int> copy(many);;) weft::get(copy, own.lent).wait();
     }},
    {"write",
     [](Belongings& own) {
       check(
           MPI_File_write_at_all(own.file, 0, own.values.data(), many, MPI_INT, MPI_STATUS_IGNORE));
     }},
    {"counter", [](Belongings& own) { own.counter.wait(1); }},
};

void keep_busy(Belongings& own) {
  std::vector<int> received(many);
  for (;;) {
    for (const char* const name :
         {"short_sum", "long_sum", "tested_sum", "duplicate", "fence", "write"}) {
      operations.at(name)(own);
    }
    check(MPI_Alltoall(own.values.data(), many / 4, MPI_INT, received.data(), many / 4, MPI_INT,
                       world));
  }
}

void attempt(const std::string& name, const std::function<void(Belongings&)>& operation,
             Belongings& own) {
  try {
    operation(own);
    std::printf("%s succeeded\n", name.c_str());
  } catch (const weft::Error& error) {
    std::printf("%s %s: %s\n", name.c_str(),
                error.code() == weft::Errc::lost ? "failed" : "has a wrong code", error.what());
  }
  std::fflush(stdout);
}

void regroup() {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group lost = MPI_GROUP_NULL;
  MPI_Group left = MPI_GROUP_NULL;
  MPI_Comm survivors = MPI_COMM_NULL;
  check(MPI_Comm_group(world, &all));
  check(MPIX_Comm_get_failed(world, &lost));
  check(MPI_Group_difference(all, lost, &left));
  check(MPI_Comm_create_group(world, left, 0, &survivors));
  std::vector<int> ranks(many, rank);
  check(MPI_Allreduce(MPI_IN_PLACE, ranks.data(), many, MPI_INT, MPI_SUM, survivors));
  std::printf("the survivors' ranks add up to %d\n",
              std::accumulate(ranks.begin(), ranks.end(), 0) / many);
}

}  // namespace

int main(int count, char** arguments) try {
  const weft::Job job{weft::Threads::serialized};
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  victim = std::stoi(arguments[1]);
  const std::string first = arguments[2];
  static Belongings& own = *new Belongings;  // the windows can never be freed
  if (rank == victim) {
    std::signal(SIGALRM, [](int) { std::raise(SIGKILL); });
    const itimerval timer{.it_value = {0, count > 3 ? std::stoi(arguments[3]) : 300'000}};
    ::setitimer(ITIMER_REAL, &timer, nullptr);
    while (first != "midway") ::pause();
  }
  attempt(first, first == "midway" ? keep_busy : operations.at(first), own);
  for (const auto& [name, operation] : operations) {
    if (name != first) attempt(name, operation, own);
  }
  regroup();
  std::printf("lost: %d\n", int{job.lost().at(0)});
  MPI_Finalize();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
