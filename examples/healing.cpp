// Heat spreads along a rod whose cells are dealt out to the ranks. When a rank is lost, the others
// start a replacement, and all go on from the last checkpoint. Here rank 2 kills itself halfway:
//
//   weft run -n 4 --keep-going healing rod.txt 2
#include <mpi.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr int cells_per_rank = 16;
constexpr int last_step = 1000;
constexpr int steps_between_checkpoints = 100;

/// A rank is lost, or another rank has found that and has revoked the communicator.
struct Interruption {};

void check(int code) {
  int kind = MPI_SUCCESS;
  MPI_Error_class(code, &kind);
  if (kind == MPIX_ERR_PROC_FAILED || kind == MPIX_ERR_REVOKED) throw Interruption{};
  if (kind != MPI_SUCCESS) MPI_Abort(MPI_COMM_WORLD, kind);
}

/// A rank's cells, with a halo cell at each end. The rod's left end is hot.
class Rod {
 public:
  /// Goes on from the checkpoint, if there is one. Only rank 0 uses the file.
  Rod(MPI_Comm comm, std::string path) : comm_{comm}, path_{std::move(path)} {
    MPI_Comm_rank(comm, &rank_);
    MPI_Comm_size(comm, &size_);
    std::vector<double> whole(rank_ == 0 ? size_ * cells_per_rank : 0);
    if (std::ifstream file{path_}; file && rank_ == 0) {
      file >> steps_;
      for (double& cell : whole) file >> cell;
    }
    check(MPI_Bcast(&steps_, 1, MPI_INT, 0, comm_));
    check(MPI_Scatter(whole.data(), cells_per_rank, MPI_DOUBLE, &cells_[1], cells_per_rank,
                      MPI_DOUBLE, 0, comm_));
    if (rank_ == 0) cells_.front() = 100;
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int steps() const { return steps_; }

  void step() {
    const int left = rank_ > 0 ? rank_ - 1 : MPI_PROC_NULL;
    const int right = rank_ + 1 < size_ ? rank_ + 1 : MPI_PROC_NULL;
    shift(cells_[1], left, cells_.back(), right);
    shift(cells_[cells_per_rank], right, cells_.front(), left);
    const auto old = cells_;
    for (int at = 1; at <= cells_per_rank; ++at) {
      cells_[at] = (old[at - 1] + old[at] + old[at + 1]) / 3;
    }
    if (++steps_ % steps_between_checkpoints == 0) save();
  }

  [[nodiscard]] double heat() const {
    double sum = std::accumulate(cells_.begin() + 1, cells_.end() - 1, 0.0);
    check(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, comm_));
    return sum;
  }

 private:
  void shift(const double& edge, int to, double& halo, int from) const {
    check(MPI_Sendrecv(&edge, 1, MPI_DOUBLE, to, 0, &halo, 1, MPI_DOUBLE, from, 0, comm_,
                       MPI_STATUS_IGNORE));
  }

  /// The file is renamed once it is whole, so a loss meanwhile leaves the checkpoint before it.
  void save() const {
    std::vector<double> whole(rank_ == 0 ? size_ * cells_per_rank : 0);
    check(MPI_Gather(&cells_[1], cells_per_rank, MPI_DOUBLE, whole.data(), cells_per_rank,
                     MPI_DOUBLE, 0, comm_));
    if (rank_ != 0) return;
    std::ofstream file;
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file.open(path_ + ".new");
    file.precision(17);
    file << steps_ << '\n';
    for (const double cell : whole) file << cell << '\n';
    file.close();
    std::filesystem::rename(path_ + ".new", path_);
  }

  MPI_Comm comm_;
  std::string path_;
  int rank_ = 0;
  int size_ = 0;
  int steps_ = 0;
  std::array<double, cells_per_rank + 2> cells_{};
};

/// Replacements come after the survivors. Every cell is read again, so ranks may change.
MPI_Comm merge(MPI_Comm across, bool is_replacement) {
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Intercomm_merge(across, is_replacement, &all);
  MPI_Comm_free(&across);
  return all;
}

/// A second loss during the repair ends the job.
MPI_Comm heal(MPI_Comm broken, char* program, char* path) {
  MPI_Comm survivors = MPI_COMM_NULL;
  MPIX_Comm_shrink(broken, &survivors);
  MPI_Comm_set_errhandler(survivors, MPI_ERRORS_ARE_FATAL);
  int wanted = 0;
  int left = 0;
  MPI_Comm_size(broken, &wanted);
  MPI_Comm_size(survivors, &left);
  std::array<char*, 2> arguments{path, nullptr};
  MPI_Comm children = MPI_COMM_NULL;
  MPI_Comm_spawn(program, arguments.data(), wanted - left, MPI_INFO_NULL, 0, survivors, &children,
                 MPI_ERRCODES_IGNORE);
  MPI_Comm_free(&survivors);
  MPI_Comm_free(&broken);
  return merge(children, false);
}

/// All survivors return the same: whether the answer is there.
bool solve(MPI_Comm comm, const char* path, int victim, double& heat) {
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  int is_solved = 1;
  try {
    Rod rod{comm, path};
    if (rod.rank() == 0 && rod.steps() > 0) std::printf("going on from step %d\n", rod.steps());
    while (rod.steps() < last_step) {
      if (rod.rank() == victim && rod.steps() == 450) std::raise(SIGKILL);
      rod.step();
    }
    heat = rod.heat();
  } catch (const Interruption&) {
    MPIX_Comm_revoke(comm);  // for the ranks that wait for this one
    is_solved = 0;
  }
  return MPIX_Comm_agree(comm, &is_solved) == MPI_SUCCESS && is_solved != 0;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 2) {
    std::fputs("usage: healing FILE [RANK_TO_KILL]\n", stderr);
    return 2;
  }
  MPI_Init(&count, &arguments);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_get_parent(&comm);
  if (comm == MPI_COMM_NULL) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  } else {
    comm = merge(comm, true);
  }

  double heat = 0;
  int victim = count > 2 ? std::stoi(arguments[2]) : -1;
  for (; !solve(comm, arguments[1], victim, heat); victim = -1) {
    comm = heal(comm, arguments[0], arguments[1]);
  }

  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  if (rank == 0) std::printf("the heat on %d ranks is %.9f\n", size, heat);
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
