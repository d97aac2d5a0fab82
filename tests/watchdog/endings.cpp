// Jobs that end untidily, and some that need more credit than they have. The argument names one.
#include <weft/weft.hpp>

#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

constexpr int large = 8 << 20;

int rank = 0;
int size = 0;
int one = 0;
// It outlives the job, and any thread that is still waiting at the exit.
std::vector<char>& buffer = *new std::vector<char>(large);
MPI_Request request = MPI_REQUEST_NULL;

void require(bool holds, const char* what) {
  if (holds) return;
  std::printf("rank %d: wrong %s\n", rank, what);
  std::fflush(stdout);
  std::_Exit(9);
}

void wait_for_file(const char* name) {
  while (::access(name, F_OK) != 0) ::usleep(10'000);
}

void start_transfer(MPI_Comm comm = MPI_COMM_WORLD) {
  std::ranges::fill(buffer, rank);
  if (rank == 1) MPI_Isend(buffer.data(), large, MPI_CHAR, 0, 0, comm, &request);
  if (rank == 0) MPI_Irecv(buffer.data(), large, MPI_CHAR, 1, 0, comm, &request);
}

void check_transfer() { require(rank > 1 || std::ranges::count(buffer, 1) == large, "transfer"); }

void leave_epoch_open(bool gets) {
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(buffer.data(), large / 2, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(0, window);
  char* const local = buffer.data() + large / 2;
  const int target = (rank + 1) % size;
  if (gets) MPI_Get(local, large / 2, MPI_CHAR, target, 0, large / 2, MPI_CHAR, window);
  if (!gets) MPI_Put(local, large / 2, MPI_CHAR, target, 0, large / 2, MPI_CHAR, window);
}

/// Each rank sends all its messages before it receives any.
void send_first(int bytes, int count, int partner, char* data = buffer.data()) {
  for (int message = 0; message < count; ++message) {
    std::fill_n(data, bytes, static_cast<char>(message + rank));
    MPI_Send(data, bytes, MPI_CHAR, partner, message % 3, MPI_COMM_WORLD);
  }
  for (int message = 0; message < count; ++message) {
    MPI_Recv(data, bytes, MPI_CHAR, partner, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(std::count(data, data + bytes, static_cast<char>(message + partner)) == bytes, "order");
  }
}

const std::map<std::string_view, void (*)()> in_world{
    {"freed",
     [] {
       start_transfer();
       if (rank < 2) MPI_Request_free(&request);
     }},
    {"forgotten", [] { start_transfer(); }},
    {"get", [] { leave_epoch_open(true); }},
    {"put", [] { leave_epoch_open(false); }},
    {"collective", [] { MPI_Ibcast(buffer.data(), large, MPI_CHAR, 1, MPI_COMM_WORLD, &request); }},
    {"listener",
     [] {
       std::thread{[] {
         MPI_Recv(&one, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
         require(false, "end of a receive");
       }}.detach();
       ::usleep(300'000);
     }},
    {"lone_barrier",
     [] {
       if (rank == 1) MPI_Ibarrier(MPI_COMM_WORLD, &request);
     }},
    {"rootless_bcast",
     [] {
       if (rank != 0) MPI_Ibcast(buffer.data(), large, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
     }},
    // Nothing but the watchdog ends this one.
    {"locked_streams",
     [] {
       std::thread{[] {
         for (std::FILE* const stream : {stdin, stdout, stderr}) ::flockfile(stream);
         ::pause();
       }}.detach();
       MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
       MPI_Recv(&one, 1, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
       ::pause();
     }},
    {"short_sends", [] { send_first(8, 20'000, rank ^ 1); }},
    {"own_sends", [] { send_first(3000, 2000, rank); }},
    {"pool_sends",
     [] {
       weft::Buffer<char> pool(12'000);
       send_first(12'000, 1000, rank ^ 1, pool.data());
     }},
    // More than the reserve in all, though never at once.
    {"repeated_sends",
     [] {
       for (int round = 0; round < 8; ++round) {
         send_first(30'000, 1500, rank ^ 1);
         MPI_Barrier(MPI_COMM_WORLD);
       }
     }},
    {"endless_sends",
     [] {
       while (rank == 0) MPI_Send(buffer.data(), 30'000, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
     }},
    {"sends_beside_thread",
     [] {
       std::thread{::pause}.detach();
       send_first(3000, 2000, rank ^ 1);
     }},
    // Each rank prints its process id, and rank 1 holds the others up.
    {"held_up",
     [] {
       MPI_Barrier(MPI_COMM_WORLD);
       std::printf("%d %d\n", rank, ::getpid());
       std::fflush(stdout);
       if (rank == 1) wait_for_file("go");
       MPI_Barrier(MPI_COMM_WORLD);
     }},
};

void run_in_world(std::string_view name) {
  const bool has_threads = name == "listener" || name == "sends_beside_thread";
  MPI_Init_thread(nullptr, nullptr, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &one);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  in_world.at(name)();
  MPI_Finalize();
  if (name == "freed" && size == 2) check_transfer();
}

void finalize_at_exit() {
  MPI_Init(nullptr, nullptr);
  std::atexit([] { MPI_Finalize(); });
  MPI_Ibarrier(MPI_COMM_WORLD, &request);  // it starts the engine, whose exit handler runs first
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void outlive_job() {
  weft::Request transfer;
  const weft::Job job;
  rank = job.world().rank();
  std::ranges::fill(buffer, rank);
  if (rank == 0) transfer = job.world().ireceive(buffer, weft::Rank{1});
  if (rank == 1) transfer = job.world().isend(buffer, weft::Rank{0});
}

void in_session(void (*work)(MPI_Comm)) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "thread_level", "MPI_THREAD_SINGLE");
  MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Info_free(&info);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "endings", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  work(comm);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
}

/// Rank 0 takes its results from any source, some of which have exited by then.
void report_to_first(MPI_Comm comm) {
  start_transfer(comm);
  if (rank == 1) MPI_Request_free(&request);
  if (rank != 0) return static_cast<void>(MPI_Send(&rank, 1, MPI_INT, 0, 1, comm));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  check_transfer();
  ::usleep(500'000);
  int sum = 0;
  for (int other = 1; other < size; ++other, sum += one) {
    MPI_Recv(&one, 1, MPI_INT, MPI_ANY_SOURCE, 1, comm, MPI_STATUS_IGNORE);
  }
  require(sum == size * (size - 1) / 2, "sum");
}

void do_nothing(MPI_Comm /*comm*/) {}

int run_in_sessions(std::string_view name) {
  in_session(name == "session_missed" ? do_nothing : report_to_first);
  if (name == "session_status" && rank == 1) return 3;
  if (name == "session_quick" && rank != 0) std::_Exit(0);
  if (name == "session_late" && rank == 1) {
    ::usleep(1'500'000);  // the others are in their exit handlers by now
    std::_Exit(3);
  }
  if (name == "session_missed") {
    if (rank == 1) std::_Exit(0);
    in_session(do_nothing);
  }
  if (name == "session_reopened") {
    in_session(
        [](MPI_Comm comm) { rank == 1 ? std::_Exit(0) : static_cast<void>(MPI_Barrier(comm)); });
  }
  if (rank == 0 && name != "session_late") ::sleep(1);  // longer than a launcher would spare it
  return 0;
}

}  // namespace

int main(int /*count*/, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::string_view name = arguments[1];
  int status = 0;
  if (name.starts_with("session_")) {
    status = run_in_sessions(name);
  } else if (name == "at_exit") {
    finalize_at_exit();
    return 5;
  } else if (name == "outlived") {
    outlive_job();
    check_transfer();
  } else {
    run_in_world(name);
  }
  if (rank == 0) std::puts("finished");
  return status;
}
