// Heat spreads over a plate whose columns are dealt out to the ranks. Every 50 steps the plate goes
// to a file while the next steps run. A later job, of any size, goes on from there:
//
//   weft run -n 3 checkpoint plate.bin 100
//   weft run -n 2 checkpoint plate.bin 200
#include <weft/weft.hpp>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr std::size_t rows = 96;
constexpr std::size_t columns = 120;
constexpr std::uint64_t steps_between_checkpoints = 50;

/// A rank's columns, with a halo column on each side.
class Plate {
 public:
  explicit Plate(const weft::Communicator& world)
      : world_{world},
        first_{columns * world.rank() / world.size()},
        width_{columns * (world.rank() + 1) / world.size() - first_},
        cells(rows * (width_ + 2)) {}

  /// This rank's cells within `cells`, and within the whole plate.
  [[nodiscard]] weft::Layout<double> own() const { return columns_of(width_ + 2, 1, width_); }
  [[nodiscard]] weft::Layout<double> in_whole() const {
    return columns_of(columns, first_, width_);
  }

  /// The top row is hot, and the other edges are cold.
  void step() {
    exchange_halos();
    const std::size_t stride = width_ + 2;
    std::vector<double> next(cells.size());
    for (std::size_t column = 1; column <= width_; ++column) {
      next[column] = 100;
      for (std::size_t at = stride + column; at < (rows - 1) * stride; at += stride) {
        next[at] = (cells[at - 1] + cells[at + 1] + cells[at - stride] + cells[at + stride]) / 4;
      }
    }
    cells = std::move(next);
  }

 private:
  static weft::Layout<double> columns_of(std::size_t all, std::size_t first, std::size_t count) {
    return weft::subarray<double>({{rows, 0, rows}, {all, first, count}});
  }

  void exchange_halos() {
    const int rank = world_.rank();
    const weft::Rank left = rank > 0 ? weft::Rank{rank - 1} : weft::no_rank;
    const weft::Rank right = rank + 1 < world_.size() ? weft::Rank{rank + 1} : weft::no_rank;
    const auto column = [&](std::size_t index) {
      return columns_of(width_ + 2, index, 1).of(cells);
    };
    world_.exchange(column(1), left, column(width_ + 1), right);
    world_.exchange(column(width_), right, column(0), left);
  }

  const weft::Communicator& world_;
  std::size_t first_;
  std::size_t width_;

 public:
  std::vector<double> cells;
};

/// A file has the number of steps, and then the plate row by row. It is written under another name
/// and renamed once it is whole, so a job that is killed leaves the checkpoint before it.
class Checkpoints {
 public:
  Checkpoints(const weft::Communicator& world, std::string path)
      : world_{world}, path_{std::move(path)} {}

  /// Gives the number of steps so far.
  std::uint64_t restore(Plate& plate) const try {
    const weft::File file{world_, path_, weft::FileMode::read};
    std::uint64_t step = 0;
    file.read_all(step, 0);
    file.read_all(plate.own().of(plate.cells), {plate.in_whole(), sizeof step});
    return step;
  } catch (const weft::Error& error) {
    if (error.code() != weft::Errc::no_such_file) throw;
    return 0;
  }

  void begin(const Plate& plate, std::uint64_t step) {
    finish();
    snapshot_ = plate.cells;
    file_ = {world_, path_ + ".new", weft::FileMode::overwrite};
    if (world_.rank() == 0) file_.write(step, 0);
    writing_ = file_.iwrite_all(plate.own().of(snapshot_), {plate.in_whole(), sizeof step});
  }

  void finish() {
    if (!file_) return;
    writing_.wait();
    file_.close();
    if (world_.rank() == 0) std::filesystem::rename(path_ + ".new", path_);
  }

 private:
  const weft::Communicator& world_;
  std::string path_;
  std::vector<double> snapshot_;
  weft::File file_;
  weft::Request writing_;
};

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) {
    std::fputs("usage: checkpoint FILE STEPS\n", stderr);
    return 2;
  }
  const std::uint64_t last_step = std::stoull(arguments[2]);
  const weft::Job job;
  const weft::Communicator& world = job.world();
  Plate plate{world};
  Checkpoints checkpoints{world, arguments[1]};

  const std::uint64_t first_step = checkpoints.restore(plate);
  for (std::uint64_t step = first_step + 1; step <= last_step; ++step) {
    plate.step();
    if (step % steps_between_checkpoints == 0) checkpoints.begin(plate, step);
  }
  checkpoints.finish();

  // A step leaves the halos at 0.
  double heat = std::reduce(plate.cells.begin(), plate.cells.end());
  world.allreduce(heat, weft::sum);
  if (world.rank() == 0) {
    std::printf("steps %lu to %lu on %d ranks: the heat is %.3f\n", first_step, last_step,
                world.size(), heat);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
