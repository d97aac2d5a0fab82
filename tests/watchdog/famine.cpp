// Leaves Weft's threads no memory for a while, and then ends normally.
#include <mpi.h>
#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>

namespace {

struct Crumb {
  Crumb* next;
};

// It keeps taking, since another thread may free something.
void hold_all_memory_for(std::chrono::seconds time) {
  Crumb* taken = nullptr;
  const auto end = std::chrono::steady_clock::now() + time;
  while (std::chrono::steady_clock::now() < end) {
    if (auto* const crumb = static_cast<Crumb*>(std::malloc(sizeof(Crumb)))) {
      crumb->next = taken;
      taken = crumb;
    }
  }
  while (taken != nullptr) std::free(std::exchange(taken, taken->next));
}

}  // namespace

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  rlimit usual{};
  ::getrlimit(RLIMIT_AS, &usual);
  const rlimit none{0, usual.rlim_max};
  if (::setrlimit(RLIMIT_AS, &none) != 0) return 1;
  hold_all_memory_for(std::chrono::seconds{1});
  ::setrlimit(RLIMIT_AS, &usual);
  MPI_Finalize();
  if (rank == 0) std::puts("all right");
}
