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
  /// Cases between two ranks pair 0 with 1, 2 with 3 and so on, and need an even number.
  [[nodiscard]] int partner() const { return rank ^ 1; }
  [[nodiscard]] bool leads() const { return rank % 2 == 0; }
  [[nodiscard]] int root_of(int call) const { return (round + call) % ranks; }
  /// What `sender` has at `index` of `sent`.
  [[nodiscard]] double value(int sender, long index) const {
    return static_cast<double>((index & 1023) + 1024L * (round + sender));
  }
};

/// Nothing, where a call delivers nothing.
using Expected = std::optional<double>;

inline Expected nothing(const Batch&, int, long) { return {}; }
inline Expected partners(const Batch& batch, int call, long place) {
  return batch.value(batch.partner(), batch.start_of(call) + place);
}
inline Expected partners_column(const Batch& batch, int call, long place) {
  return place % 2 == 0 ? partners(batch, call, place) : Expected{};
}

inline long one_block(const Batch& batch) { return batch.count; }
inline long with_gaps(const Batch& batch) { return 2L * batch.count; }

template <void (*Call)(const Batch&, int call)>
void each(const Batch& batch) {
  for (int call = 0; call < batch.calls; ++call) Call(batch, call);
}

struct Case {
  std::string_view name;
  void (*run)(const Batch&);
  /// What must stand at a place in a call's slice of the results.
  Expected (*expect)(const Batch&, int call, long place);
  long (*slice_of)(const Batch&) = one_block;
  /// These come before and after all batches of one size, and are not timed. They may be null.
  void (*begin)(const Batch&) = nullptr;
  void (*end)(const Batch&) = nullptr;
  /// A call's time is divided by this.
  int legs = 1;
  bool is_in_place = false;
  bool has_size = true;
};

[[nodiscard]] std::span<const Case> message_cases();
[[nodiscard]] std::span<const Case> collective_cases();
[[nodiscard]] std::span<const Case> window_cases();
