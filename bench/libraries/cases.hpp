// The calls that mpi_times times, and what each must deliver.
#pragma once

#include <optional>
#include <span>
#include <string_view>

/// Calls that are timed together. Each has its own slice of both buffers.
struct Batch {
  int rank = 0;
  int ranks = 0;
  int round = 0;
  int calls = 0;
  /// How many doubles a call moves between two ranks.
  int count = 0;
  long slice = 0;
  std::span<double> sent;
  std::span<double> received;

  [[nodiscard]] long start_of(int call) const { return call * slice; }
  [[nodiscard]] double* from(int call) const { return &sent[start_of(call)]; }
  [[nodiscard]] double* to(int call) const { return &received[start_of(call)]; }
  [[nodiscard]] int root_of(int call) const { return (round + call) % ranks; }
  /// What `sender` has at `index` of `sent`.
  [[nodiscard]] double value(int sender, long index) const {
    return static_cast<double>((index & 1023) + 1024L * (round + sender));
  }
};

/// Nothing, where a call delivers nothing.
using Expected = std::optional<double>;

struct Case {
  std::string_view name;
  void (*run)(const Batch&);
  /// What must stand at a place in a call's slice of the results.
  Expected (*expect)(const Batch&, int call, long place);
  long (*slice_of)(const Batch&) = [](const Batch& batch) -> long { return batch.count; };
  /// A call's time is divided by this.
  int legs = 1;
  bool is_in_place = false;
  bool has_size = true;
};

/// Those that send messages pair rank 0 with 1, 2 with 3 and so on, and need an even number.
[[nodiscard]] std::span<const Case> cases();
