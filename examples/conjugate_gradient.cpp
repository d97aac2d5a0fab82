// Solves Poisson's equation on the unit square by conjugate gradients, on any number of ranks.
//
// The ranks form a grid, and each holds a tile of the unknowns with a halo one point wide. Every
// iteration exchanges the halo with four neighbours and makes two global sums.

#include <weft/weft.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

constexpr std::size_t points = 384;  // unknowns on each side of the square
constexpr double spacing = 1.0 / (points + 1);
constexpr double tolerance = 1e-10;  // of the residual, relative to the first
constexpr int most_iterations = 10 * points;

// The five-point stencil is exact for a solution that is cubic in each coordinate. So all the error
// that remains is the solver's, and the answer can be checked to many digits.
double solution(double x, double y) { return 16 * (x - x * x * x) * (y - y * y); }
double source(double x, double y) { return 96 * x * (y - y * y) + 32 * (x - x * x * x); }

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// One value for each point of a tile and its halo, row by row.
using Field = std::vector<double>;

/// The points that fall to this rank along one axis.
struct Share {
  Share(const weft::Grid& grid, int dimension) {
    const std::size_t ranks = grid.axis(dimension).size;
    const std::size_t position = grid.coordinate(dimension);
    first = points * position / ranks;
    length = points * (position + 1) / ranks - first;
  }

  std::size_t first;
  std::size_t length;
};

/// This rank's part of the square. All communication of the solver is here.
class Tile {
 public:
  explicit Tile(const weft::Grid& grid) : grid_{grid}, rows_{grid, 0}, columns_{grid, 1} {
    // In the order of a grid's neighbours: above, below, left, right.
    edges_ = {row(1), row(rows_.length), column(1), column(columns_.length)};
    halo_ = {row(0), row(rows_.length + 1), column(0), column(columns_.length + 1)};
  }

  /// Calls `visit` with the index of each point that is not in the halo.
  void for_each_point(auto visit) const {
    for (std::size_t i = 1; i <= rows_.length; ++i) {
      for (std::size_t j = 1; j <= columns_.length; ++j) visit(i * width() + j);
    }
  }

  [[nodiscard]] Field zeros() const { return Field((rows_.length + 2) * width()); }

  [[nodiscard]] Field sample(double function(double x, double y)) const {
    Field field = zeros();
    for_each_point([&](std::size_t at) {
      const std::size_t i = rows_.first + at / width();
      const std::size_t j = columns_.first + at % width();
      field[at] = function(spacing * double(j), spacing * double(i));
    });
    return field;
  }

  /// result = -laplacian(u). Where there is no neighbour the halo stays zero: the boundary's value.
  void apply_laplacian(Field& u, Field& result) {
    timed([&] { grid_.neighbor_alltoallv(weft::blocks(u, edges_), weft::blocks(u, halo_)); });
    for_each_point([&, down = width()](std::size_t at) {
      const double around = u[at - down] + u[at + down] + u[at - 1] + u[at + 1];
      result[at] = (4 * u[at] - around) * (1 / (spacing * spacing));
    });
  }

  double dot(const Field& a, const Field& b) {
    double total = 0;
    for_each_point([&](std::size_t at) { total += a[at] * b[at]; });
    timed([&] { grid_.allreduce(total, weft::sum); });
    return total;
  }

  [[nodiscard]] double greatest_difference(const Field& a, const Field& b) const {
    double greatest = 0;
    for_each_point([&](std::size_t at) { greatest = std::max(greatest, std::abs(a[at] - b[at])); });
    grid_.allreduce(greatest, weft::max);
    return greatest;
  }

  [[nodiscard]] Seconds time_communicating() const { return communicating_; }

 private:
  [[nodiscard]] std::size_t width() const { return columns_.length + 2; }

  [[nodiscard]] weft::Layout<double> row(std::size_t i) const {
    return weft::strided<double>({.start = i * width() + 1, .count = columns_.length});
  }
  [[nodiscard]] weft::Layout<double> column(std::size_t j) const {
    return weft::strided<double>({.start = width() + j, .count = rows_.length, .stride = width()});
  }

  void timed(auto communicate) {
    const auto start = Clock::now();
    communicate();
    communicating_ += Clock::now() - start;
  }

  const weft::Grid& grid_;
  Share rows_;
  Share columns_;
  std::array<weft::Layout<double>, 4> edges_;
  std::array<weft::Layout<double>, 4> halo_;
  Seconds communicating_{};
};

struct Solved {
  Field u;
  int iterations = 0;
  double residual = 1;
};

Solved conjugate_gradient(Tile& tile, const Field& f) {
  Solved solved{.u = tile.zeros()};
  Field r = f;              // the residual
  Field p = f;              // the direction of search
  Field ap = tile.zeros();  // the operator applied to it
  const double first_rr = tile.dot(r, r);

  for (double rr = first_rr; solved.residual > tolerance && solved.iterations < most_iterations;) {
    tile.apply_laplacian(p, ap);
    const double alpha = rr / tile.dot(p, ap);
    tile.for_each_point([&](std::size_t at) {
      solved.u[at] += alpha * p[at];
      r[at] -= alpha * ap[at];
    });

    const double next_rr = tile.dot(r, r);
    const double beta = next_rr / rr;
    tile.for_each_point([&](std::size_t at) { p[at] = r[at] + beta * p[at]; });

    rr = next_rr;
    solved.residual = std::sqrt(rr / first_rr);
    ++solved.iterations;
  }
  return solved;
}

}  // namespace

int main() try {
  weft::Job job;
  const weft::Grid grid = job.world().grid({weft::Axis{}, weft::Axis{}});
  Tile tile{grid};

  grid.barrier();
  const auto start = Clock::now();
  const Solved solved = conjugate_gradient(tile, tile.sample(source));
  const Seconds elapsed = Clock::now() - start;

  const double error = tile.greatest_difference(solved.u, tile.sample(solution));
  const bool is_right = solved.residual <= tolerance && error < 1e-8;
  double communicating = tile.time_communicating() / elapsed / grid.size();
  grid.reduce(communicating, weft::sum, weft::Rank{0});

  if (grid.rank() == 0) {
    std::printf("Poisson's equation: %zu x %zu unknowns on %d x %d ranks\n", points, points,
                grid.axis(0).size, grid.axis(1).size);
    std::printf("  iterations  %d, to a residual of %.1e\n", solved.iterations, solved.residual);
    std::printf("  time        %.2f s, %.0f us an iteration\n", elapsed.count(),
                1e6 * elapsed.count() / solved.iterations);
    std::printf("  in Weft     %.0f%% of it, with the wait for other ranks\n", 100 * communicating);
    std::printf("  error       %.1e from the exact solution: %s\n", error,
                is_right ? "correct" : "WRONG");
  }
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
