// A job of two ranks, one of which gives the network a bad buffer. Arguments: USE FLAW KIB.
#include <mpi.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

/// Its second half can be spoilt.
struct Buffer {
  void spoil() const {
    char* const half = data + size / 2;
    if (flaw == "unmapped") ::munmap(half, size / 2);
    if (flaw == "read_only") ::mprotect(half, size / 2, PROT_READ);
    if (flaw == "guarded") ::mprotect(half, size / 4, PROT_NONE);
  }

  std::string_view flaw;
  int size;
  // Far below the other mappings, so that no new one fills a hole in it.
  char* data =
      static_cast<char*>(::mmap(reinterpret_cast<void*>(0x2000'0000), size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

void exchange(std::string_view use, const Buffer& buffer, int rank) {
  if (use == "bcast") {
    MPI_Bcast(buffer.data, buffer.size, MPI_BYTE, 0, MPI_COMM_WORLD);
  } else if ((rank == 0) == (use == "send")) {
    MPI_Send(buffer.data, buffer.size, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(buffer.data, buffer.size, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

// If nobody receives it, the provider never meets the fault, as if it had hidden its error.
void spoil_in_flight(const Buffer& buffer, int rank, bool is_received) {
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) {
    MPI_Isend(buffer.data, buffer.size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    buffer.spoil();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1 && !is_received) ::pause();
  if (rank == 1) MPI_Irecv(buffer.data, buffer.size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

// In `put` and `get` the origin's buffer is bad. In `put_into` and `get_from` the window is.
void access(std::string_view use, const Buffer& buffer, int rank) {
  MPI_Win window{};
  MPI_Win_create(buffer.data, buffer.size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  if (rank == 0) buffer.spoil();
  MPI_Win_fence(0, window);
  if (use != "idle_window" && (rank == 0) == (use.size() == 3)) {
    if (use.starts_with("put")) {
      MPI_Put(buffer.data, buffer.size, MPI_BYTE, 1 - rank, 0, buffer.size, MPI_BYTE, window);
    } else {
      MPI_Get(buffer.data, buffer.size, MPI_BYTE, 1 - rank, 0, buffer.size, MPI_BYTE, window);
    }
  }
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

}  // namespace

int main(int /*count*/, char** words) {
  const std::string_view use = words[1];
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(SIGSEGV, SIG_DFL);  // a sanitizer would report it instead
  MPI_Init(nullptr, nullptr);
  ::alarm(60);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const Buffer buffer{words[2], std::atoi(words[3]) << 10};
  if (use == "in_flight" || use == "unreceived") {
    spoil_in_flight(buffer, rank, use == "in_flight");
  } else if (use == "send" || use == "receive" || use == "bcast") {
    if (rank == 0) buffer.spoil();
    exchange(use, buffer, rank);
  } else {
    access(use, buffer, rank);
  }
  MPI_Finalize();
  std::puts("finalised");
}
