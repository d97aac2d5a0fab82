// Jobs of 4 ranks that go wrong, and some that only look as if they did. The argument names one.
#include <weft/weft.hpp>

#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace {

int rank = 0;
std::array<int, 10> ten{};
int one = 0;

void bcast(int root, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Bcast(ten.data(), 10, MPI_INT, root, comm);
}
void allreduce(MPI_Op op, int count = 10, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Allreduce(MPI_IN_PLACE, ten.data(), count, MPI_INT, op, comm);
}
void receive_from(int source) {
  MPI_Recv(&one, 1, MPI_INT, source, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
void send_to(int destination) { MPI_Send(&one, 1, MPI_INT, destination, 5, MPI_COMM_WORLD); }

MPI_Comm duplicate(const char* name = nullptr) {
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &made);
  if (name != nullptr) MPI_Comm_set_name(made, name);
  return made;
}

void test_until_done(MPI_Request request) {
  for (int is_done = 0; is_done == 0; ::usleep(1000))
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

void wait_for_file(const char* name) {
  while (::access(name, F_OK) != 0) ::usleep(10'000);
}

void print_and_hang(MPI_Comm* /*comm*/, int* code, ...) {  // NOLINT: MPI gives the signature
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  MPI_Error_string(*code, text.data(), &one);
  MPI_Error_class(*code, &one);
  std::printf("rank %d, %s: %s\n", rank, one == MPI_ERR_NOT_SAME ? "not same" : "other",
              text.data());
  std::fflush(stdout);
  ::pause();
}

MPI_File open_file(const char* name, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  return file;
}

MPI_Request start_writing(MPI_File file) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite_at_all(file, rank, &rank, 1, MPI_BYTE, &request);
  return request;
}

void finish_writing(MPI_File file, MPI_Request request) {
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

/// In atomic mode, writes wait for a lock. It is held until the descriptor is closed.
int hold_up_writes(MPI_File file, const char* name) {
  MPI_File_set_atomicity(file, 1);
  const int own = ::open(name, O_RDWR);
  flock all{.l_type = F_RDLCK};
  ::fcntl(own, F_OFD_SETLK, &all);
  return own;
}

/// Rank 0 is away or held up for longer than it takes to find a deadlock.
void write_slowly(bool is_held_up) {
  const char* const name = is_held_up ? "held_up" : "computing";
  MPI_File file = open_file(name);
  if (is_held_up) {
    const int own = hold_up_writes(file, name);
    std::thread{[own] { ::sleep(4), ::close(own); }}.detach();
  }
  if (rank != 0) receive_from(0);
  MPI_Request request = start_writing(file);
  if (rank == 0) {
    is_held_up ? static_cast<void>(MPI_Wait(&request, MPI_STATUS_IGNORE))
               : static_cast<void>(::sleep(4));
    for (int other = 1; other < 4; ++other) send_to(other);
  }
  finish_writing(file, request);
}

int lock_holder = -1;

void unlock_soon(MPI_Comm* /*comm*/, int* /*code*/, ...) {  // NOLINT: MPI gives the signature
  std::thread{[] { ::usleep(200'000), ::close(lock_holder); }}.detach();
}

/// The program may free a buffer once it has the error, so the write must have ended by then.
void mismatch_beside_stuck_write() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(unlock_soon, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  const std::string name = "stuck" + std::to_string(rank);
  MPI_File file = open_file(name.c_str(), MPI_COMM_SELF);
  lock_holder = hold_up_writes(file, name.c_str());
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite(file, "x", 1, MPI_CHAR, &request);
  allreduce(rank == 1 ? MPI_MAX : MPI_SUM);
  std::printf("the file has %ju bytes\n", std::filesystem::file_size(name));
  ::pause();
}

using Scenarios = std::map<std::string_view, void (*)()>;

const Scenarios mismatches{
    {"root",
     [] {
       for (int call = 0; call < 40; ++call) MPI_Barrier(MPI_COMM_WORLD);
       bcast(rank == 2 ? 3 : 0);
       MPI_Barrier(MPI_COMM_WORLD);
       std::puts("it went on");
     }},
    {"file",
     [] {
       MPI_File file = open_file("mixed");
       rank == 1 ? MPI_File_read_all(file, &one, 1, MPI_INT, MPI_STATUS_IGNORE)
                 : MPI_File_write_all(file, &one, 1, MPI_INT, MPI_STATUS_IGNORE);
     }},
    {"file_in_background",
     [] {
       MPI_File file = open_file("behind");
       if (rank == 2) MPI_File_sync(file);
       test_until_done(start_writing(file));
     }},
    {"beside_stuck_write", mismatch_beside_stuck_write},
    {"two_roots", [] { bcast(rank == 2 ? 2 : 0); }},
    {"operator", [] { allreduce(rank == 1 ? MPI_MAX : MPI_SUM); }},
    {"size", [] { allreduce(MPI_SUM, rank == 3 ? 9 : 10); }},
    {"long_size",
     [] {
       weft::Buffer<int> values(1 << 20);
       MPI_Allreduce(MPI_IN_PLACE, values.data(), (1 << 20) - (rank == 3 ? 1 : 0), MPI_INT, MPI_SUM,
                     MPI_COMM_WORLD);
     }},
    {"order",
     [] {
       if (rank == 1) allreduce(MPI_SUM);
       bcast(0);
       if (rank != 1) allreduce(MPI_SUM);
     }},
    {"construction", [] { rank == 3 ? static_cast<void>(duplicate()) : allreduce(MPI_SUM); }},
    {"tested",
     [] {
       MPI_Request request = MPI_REQUEST_NULL;
       MPI_Iallreduce(MPI_IN_PLACE, &one, 1, MPI_INT, rank == 0 ? MPI_MIN : MPI_SUM, MPI_COMM_WORLD,
                      &request);
       test_until_done(request);
     }},
    {"persistent",
     [] {
       MPI_Request request = MPI_REQUEST_NULL;
       MPI_Bcast_init(&one, 1, MPI_INT, rank == 1 ? 2 : 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
       MPI_Start(&request);
       MPI_Wait(&request, MPI_STATUS_IGNORE);
     }},
    {"early_finalize", [] { rank == 2 ? void() : allreduce(MPI_SUM); }},
    {"early_exit", [] { rank == 2 ? std::_Exit(0) : allreduce(MPI_SUM); }},
    {"early_finalize_elsewhere",
     [] {
       MPI_Comm rows = duplicate("rows\nweft: {}");
       if (rank != 2) allreduce(MPI_SUM, 10, rows);
     }},
    {"freed",
     [] {
       MPI_Comm brief = duplicate();
       bcast(rank, brief);
       MPI_Comm_free(&brief);
     }},
    {"forgotten",
     [] {
       for (int made = 0; made < 100; ++made) {
         MPI_Comm brief = duplicate();
         if (made == 0) MPI_Bcast(&one, 0, MPI_INT, rank, brief);
         MPI_Comm_free(&brief);
       }
     }},
    {"handled",
     [] {
       MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
       MPI_Comm_create_errhandler(print_and_hang, &handler);
       MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
       allreduce(rank == 1 ? MPI_MAX : MPI_SUM);
     }},
    {"harmless",
     [] {
       allreduce(rank == 1 ? MPI_MAX : MPI_SUM);
       if (rank == 0) std::puts("it went on");
     }},
};

const Scenarios deadlocks{
    {"ring", [] { receive_from((rank + 1) % 4); }},
    {"pair", [] { rank < 2 ? receive_from(1 - rank) : static_cast<void>(::pause()); }},
    {"sends",
     [] {
       const std::vector<char> large(2 << 20);
       if (rank < 2) MPI_Send(large.data(), 2 << 20, MPI_CHAR, 1 - rank, 5, MPI_COMM_WORLD);
     }},
    {"wrong_tag",
     [] {
       if (rank == 0) MPI_Send(&one, 1, MPI_INT, 3, 4, MPI_COMM_WORLD);
       if (rank == 3) receive_from(0);
     }},
    {"file_left_out",
     [] {
       MPI_File file = open_file("left");
       rank == 3 ? receive_from(0) : finish_writing(file, start_writing(file));
     }},
    {"anyone", [] { rank == 1 ? receive_from(MPI_ANY_SOURCE) : void(); }},
    {"crossed",
     [] {
       const std::array comms{duplicate("first"), duplicate("second")};
       MPI_Barrier(comms[rank == 3 ? 1 : 0]);
       MPI_Barrier(comms[rank == 3 ? 0 : 1]);
     }},
};

const Scenarios slow_ones{
    {"late",
     [] {
       send_to((rank + 1) % 4);
       receive_from((rank + 3) % 4);
       if (rank == 2) {
         std::printf("%d\n", ::getpid());
         std::fflush(stdout);
         wait_for_file("go");
       }
       allreduce(MPI_SUM);
     }},
    {"computing_beside_write", [] { write_slowly(false); }},
    {"slow_storage", [] { write_slowly(true); }},
    {"stopped",
     [] {
       if (rank == 3) std::raise(SIGSTOP);
       MPI_Barrier(MPI_COMM_WORLD);
     }},
    {"first_stopped",
     [] {
       if (rank == 0) std::raise(SIGSTOP);
       MPI_Barrier(MPI_COMM_WORLD);
     }},
    {"first_stopped_and_second_lost",
     [] {
       if (rank < 2) std::raise(rank == 0 ? SIGSTOP : SIGKILL);
       receive_from(0);
     }},
    {"spinning",
     [] {
       MPI_Request request = MPI_REQUEST_NULL;
       MPI_Irecv(&one, 1, MPI_INT, (rank + 1) % 4, 5, MPI_COMM_WORLD, &request);
       test_until_done(request);
     }},
    {"equal_signatures",
     [] {
       MPI_Datatype five = MPI_DATATYPE_NULL;
       MPI_Type_contiguous(5, MPI_INT, &five);
       MPI_Type_commit(&five);
       if (rank == 1) ::sleep(3);
       rank % 2 == 0 ? bcast(0)
                     : static_cast<void>(MPI_Bcast(ten.data(), 2, five, 0, MPI_COMM_WORLD));
       MPI_Reduce(rank == 0 ? MPI_IN_PLACE : &one, &one, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
       MPI_Type_free(&five);
     }},
};

// In these, every thread that has called Weft waits for longer than it takes to find a deadlock.
void be_rescued(bool by_thread) {
  const weft::Job job;
  const weft::Communicator& world = job.world();
  const weft::Rank next{(world.rank() + 1) % 4};
  const auto rescue = [&] {
    ::sleep(4);
    world.send(1, next);
  };
  const std::jthread rescuer =
      by_thread && world.rank() == 0 ? std::jthread{rescue} : std::jthread{};
  if (!by_thread && world.rank() == 0) {
    job.self().ibarrier().then(weft::RunIn::engine, [&](weft::Request&) { rescue(); });
  }
  world.receive(one, weft::Rank{(world.rank() + 3) % 4});
  if (world.rank() != 0) world.send(1, next);
}

void go_wrong_in_cxx(bool is_deadlock) {
#ifdef __SANITIZE_THREAD__
  const weft::Job job{weft::Threads::serialized};  // or its thread would pass for one that may send
#else
  const weft::Job job;
#endif
  const weft::Communicator& world = job.world();
  try {
    if (is_deadlock) world.receive(one, weft::Rank{world.rank() ^ 1});
    world.bcast(ten, weft::Rank{world.rank() == 1 ? 2 : 0});
    world.barrier();
  } catch (const weft::Error& error) {
    const weft::Errc expected = is_deadlock ? weft::Errc::deadlock : weft::Errc::mismatch;
    std::printf("%s: %s\n", error.code() == expected ? "caught" : "wrong code", error.what());
  }
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::string_view name = arguments[1];
  if (name.starts_with("rescued_by_")) {
    be_rescued(name.ends_with("thread"));
  } else if (name.starts_with("cxx_")) {
    go_wrong_in_cxx(name.ends_with("deadlock"));
  } else {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    (mismatches.contains(name)  ? mismatches
     : deadlocks.contains(name) ? deadlocks
                                : slow_ones)
        .at(name)();
    MPI_Finalize();
  }
}
