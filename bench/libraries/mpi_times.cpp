// A plain MPI program that times messages, collectives and one-sided calls, and checks all that
// they deliver.
//
//   mpiexec -n 2 mpi_times heap|alloc_mem MOST_CALLS CASE... BYTES...
//
// It prints a line "case bytes microseconds" for each pair. Calls run in batches, each call on its
// own slice of a buffer that has just been written, since that is what applications send.
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cases.hpp"

namespace {

constexpr long bytes_in_a_batch = 256 << 10;
constexpr int warm_up_rounds = 3;
constexpr int timed_rounds = 21;

[[noreturn]] void give_up(const char* why, std::string_view what) {
  std::cerr << "mpi_times: " + std::string{why} + ' ' + std::string{what} + '\n';
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

class Buffer {
 public:
  Buffer(std::size_t count, bool from_mpi) : from_mpi_{from_mpi} {
    double* data = nullptr;
    if (from_mpi) {
      MPI_Alloc_mem(static_cast<MPI_Aint>(count * sizeof(double)), MPI_INFO_NULL,
                    static_cast<void*>(&data));
    } else {
      own_.resize(count);
      data = own_.data();
    }
    values_ = {data, count};
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (from_mpi_) MPI_Free_mem(values_.data());
  }

  [[nodiscard]] std::span<double> values() const { return values_; }

 private:
  bool from_mpi_;
  std::vector<double> own_;
  std::span<double> values_;
};

void check(const Case& timed, const Batch& batch) {
  const std::span<const double> results = timed.is_in_place ? batch.sent : batch.received;
  for (int call = 0; call < batch.calls; ++call) {
    for (long place = 0; place < batch.slice; ++place) {
      const Expected expected = timed.expect(batch, call, place);
      if (expected && *expected != results[batch.start_of(call) + place]) {
        give_up("a wrong result in", timed.name);
      }
    }
  }
}

/// Microseconds for each call, on the slowest rank.
double time_batch(const Case& timed, const Batch& batch) {
  for (long index = 0; index < std::ssize(batch.sent); ++index) {
    batch.sent[index] = batch.value(batch.rank, index);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const auto begin = std::chrono::steady_clock::now();
  timed.run(batch);
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - begin;
  double each = took.count() / batch.calls / timed.legs;
  MPI_Allreduce(MPI_IN_PLACE, &each, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return each;
}

double median_time(const Case& timed, long bytes, long most_calls, bool from_mpi) {
  Batch batch;
  MPI_Comm_rank(MPI_COMM_WORLD, &batch.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &batch.ranks);
  batch.count = static_cast<int>(bytes / static_cast<long>(sizeof(double)));
  batch.calls = static_cast<int>(std::clamp(bytes_in_a_batch / bytes, 1L, most_calls));
  batch.slice = timed.slice_of(batch);
  const Buffer sent(batch.start_of(batch.calls), from_mpi);
  const Buffer received(batch.start_of(batch.calls), from_mpi);
  batch.sent = sent.values();
  batch.received = received.values();

  if (timed.begin != nullptr) timed.begin(batch);
  std::vector<double> times;
  for (batch.round = 0; batch.round < warm_up_rounds + timed_rounds; ++batch.round) {
    const double time = time_batch(timed, batch);
    if (batch.round >= warm_up_rounds) times.push_back(time);
    check(timed, batch);
  }
  if (timed.end != nullptr) timed.end(batch);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

const Case* find_case(std::string_view name) {
  for (const std::span<const Case> cases : {message_cases(), collective_cases(), window_cases()}) {
    const auto found = std::ranges::find(cases, name, &Case::name);
    if (found != cases.end()) return &*found;
  }
  return nullptr;
}

void time_all(std::span<char*> words) {
  const std::string_view memory = words.size() > 3 ? words[0] : "";
  const long most_calls = words.size() > 3 ? std::atol(words[1]) : 0;
  if ((memory != "heap" && memory != "alloc_mem") || most_calls < 1) {
    give_up("usage:", "mpi_times heap|alloc_mem MOST_CALLS CASE... BYTES...");
  }
  std::vector<const Case*> chosen;
  std::vector<long> sizes;
  for (const char* word : words.subspan(2)) {
    if (const Case* const found = find_case(word)) {
      chosen.push_back(found);
    } else if (const long bytes = std::atol(word); bytes >= 8 && bytes <= 1 << 30) {
      sizes.push_back(bytes);
    } else {
      give_up("neither a case nor a size from 8 bytes to 1 GiB:", word);
    }
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (const Case* timed : chosen) {
    for (const long bytes : sizes) {
      const double time = median_time(*timed, bytes, most_calls, memory == "alloc_mem");
      if (rank == 0) std::cout << timed->name << ' ' << bytes << ' ' << time << '\n';
      if (!timed->has_size) break;
    }
  }
}

}  // namespace

int main(int count, char** words) {
  MPI_Init(&count, &words);
  time_all({words + 1, words + count});
  MPI_Finalize();
}
