// Jobs on the triggered executor that end in unusual ways. The first argument says which.
#include <mpi.h>

#include <array>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

// Only the last rank has too little room, and in a tree of two it is a leaf.
void overflow(int rank) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Request barrier{};
  MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &barrier);
  std::vector<int> data(rank == 0 ? 100'000 : 50'000);
  const int result =
      MPI_Bcast(data.data(), static_cast<int>(data.size()), MPI_INT, 0, MPI_COMM_WORLD);
  if (rank == 0) return;
  int kind = 0;
  MPI_Error_class(result, &kind);
  MPI_Start(&barrier);
  const bool stays_failed = MPI_Wait(&barrier, MPI_STATUS_IGNORE) != MPI_SUCCESS;
  if (kind == MPI_ERR_TRUNCATE && stays_failed) std::puts("truncated, and the card is shut");
}

// Nobody waits for them.
void leave_work_queued() {
  static std::array<std::vector<long>, 3> sums;
  for (std::vector<long>& each : sums) {
    each.assign(300'000, 1);
    MPI_Request request{};
    MPI_Iallreduce(MPI_IN_PLACE, each.data(), static_cast<int>(each.size()), MPI_LONG, MPI_SUM,
                   MPI_COMM_WORLD, &request);
  }
}

}  // namespace

int main(int count, char** words) {
  const std::string_view ending = count > 1 ? words[1] : "";
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (ending == "overflow") overflow(rank);
  if (ending == "queued" || (ending == "queued_alone" && rank == 1)) leave_work_queued();
  if (ending == "scan") MPI_Scan(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  std::puts("finalised");
}
