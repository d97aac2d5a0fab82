// Data-parallel training: each rank runs a backward pass over its own samples, and the gradients
// are summed over the ranks. A layer's gradient is ready long before the pass ends, so its sum can
// travel while the earlier layers are computed. This times both ways, and checks both answers.
//
//   weft run -n 2 gradient_buckets [REPEATS]
#include <weft/weft.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <span>
#include <vector>

namespace {

constexpr int layers = 8;
constexpr int width = 512;
constexpr int samples = 64;

using Row = std::array<float, width>;
using Matrix = std::vector<Row>;
/// One matrix for each layer.
using Stack = std::vector<Matrix>;

Matrix random_matrix(int rows, float deviation, int seed) {
  std::minstd_rand source(seed + 1);
  std::normal_distribution<float> normal{0, deviation};
  Matrix matrix(rows);
  for (Row& row : matrix) std::ranges::generate(row, [&] { return normal(source); });
  return matrix;
}

/// The sum of `rows`, each times `factor(index)`.
template <class Factor>
Row combine(const Matrix& rows, Factor factor) {
  Row total{};
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const float scale = factor(index);
    for (int column = 0; column < width; ++column) total[column] += scale * rows[index][column];
  }
  return total;
}

/// A linear network that is to give 0, on one rank's samples. Its loss is half the squared output.
class Network {
 public:
  Network(const Stack& weights, int rank) : weights_{weights} {
    activations_.push_back(random_matrix(samples, 1, layers + rank));
    for (const Matrix& weight : weights) {
      Matrix output = activations_.back();
      for (Row& row : output) {
        const Row input = row;
        std::ranges::transform(weight, row.begin(), [&](const Row& neuron) {
          return std::transform_reduce(neuron.begin(), neuron.end(), input.begin(), 0.0F);
        });
      }
      activations_.push_back(std::move(output));
    }
  }

  /// Calls `on_ready` with each layer's gradient, from the last layer to the first.
  template <class OnReady>
  void backward(Stack& gradients, OnReady on_ready) const {
    Matrix errors = activations_.back();
    for (int layer = layers - 1; layer >= 0; --layer) {
      for (int neuron = 0; neuron < width; ++neuron) {
        gradients[layer][neuron] = combine(
            activations_[layer], [&](std::size_t sample) { return errors[sample][neuron]; });
      }
      on_ready(std::span{gradients[layer]});
      if (layer == 0) break;
      for (Row& error : errors) {
        error = combine(weights_[layer], [&](std::size_t neuron) { return error[neuron]; });
      }
    }
  }

 private:
  const Stack& weights_;
  Stack activations_;
};

void sum_at_once(const weft::Communicator& world, const Network& network, Stack& gradients) {
  network.backward(gradients, [&](std::span<Row> bucket) { world.allreduce(bucket, weft::sum); });
}

void sum_in_background(const weft::Communicator& world, const Network& network, Stack& gradients) {
  std::vector<weft::Request> sums;
  network.backward(gradients, [&](std::span<Row> bucket) {
    sums.push_back(world.iallreduce(bucket, weft::sum));
  });
  weft::wait_all(sums);
}

/// What one process gets from all ranks' samples.
Stack sum_alone(const Stack& weights, int ranks) {
  Stack total(layers, Matrix(width));
  Stack part = total;
  for (int rank = 0; rank < ranks; ++rank) {
    int layer = layers;
    Network{weights, rank}.backward(part, [&](std::span<Row> bucket) {
      Matrix& sum = total[--layer];
      for (int row = 0; row < width; ++row) {
        std::ranges::transform(sum[row], bucket[row], sum[row].begin(), std::plus{});
      }
    });
  }
  return total;
}

bool agree(const Stack& one, const Stack& other) {
  const auto close = [](float a, float b) { return std::abs(a - b) <= 1e-3F * (1 + std::abs(b)); };
  return std::ranges::equal(one, other, [&](const Matrix& left, const Matrix& right) {
    return std::ranges::equal(
        left, right, [&](const Row& a, const Row& b) { return std::ranges::equal(a, b, close); });
  });
}

template <class Pass>
double milliseconds_of(const weft::Communicator& world, Pass pass) {
  using Clock = std::chrono::steady_clock;
  world.barrier();
  const auto begin = Clock::now();
  pass();
  world.barrier();
  return std::chrono::duration<double, std::milli>{Clock::now() - begin}.count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main(int count, char** words) {
  char* rest = nullptr;
  const long repeats = count > 1 ? std::strtol(words[1], &rest, 10) : 9;
  if (count > 2 || repeats < 1 || (rest != nullptr && *rest != '\0')) {
    std::fputs("usage: gradient_buckets [REPEATS], with REPEATS from 1\n", stderr);
    return 2;
  }
  weft::Job job;
  const weft::Communicator& world = job.world();
  Stack weights;
  for (int layer = 0; layer < layers; ++layer) {
    weights.push_back(random_matrix(width, 1 / std::sqrt(float{width}), layer));
  }
  const Network network{weights, world.rank()};
  const Stack expected = sum_alone(weights, world.size());

  // The three take turns, so that a change in the machine's speed falls on all of them.
  Stack gradients(layers, Matrix(width));
  std::vector<double> computing;
  std::vector<double> blocking;
  std::vector<double> background;
  int wrong = 0;
  for (long repeat = 0; repeat < repeats; ++repeat) {
    computing.push_back(milliseconds_of(world, [&] { network.backward(gradients, [](auto) {}); }));
    blocking.push_back(milliseconds_of(world, [&] { sum_at_once(world, network, gradients); }));
    wrong += agree(gradients, expected) ? 0 : 1;
    background.push_back(
        milliseconds_of(world, [&] { sum_in_background(world, network, gradients); }));
    wrong += agree(gradients, expected) ? 0 : 1;
  }
  world.allreduce(wrong, weft::sum);
  if (world.rank() == 0) {
    std::printf("backward pass with no sums   %8.1f ms\n", median(computing));
    std::printf("with blocking sums           %8.1f ms\n", median(blocking));
    std::printf("with sums in the background  %8.1f ms\n", median(background));
    std::printf("gain %.2fx; the gradients are %s\n", median(blocking) / median(background),
                wrong == 0 ? "correct" : "WRONG");
  }
  return wrong == 0 ? 0 : 1;
}
