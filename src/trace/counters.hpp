// The process's totals. One table names them for the profile and for MPI_T. They grow only while
// the profile is on.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "trace/observation.hpp"

namespace weft::impl {

enum class Total : std::uint8_t {
  calls,
  bytes,
  call_time,
  late_time,
  long_transfer_time,
  engine_time,
  mapped_read_bytes,
  mapped_written_bytes,
  mapped_collectives,
  storage_accesses,
  storage_read_bytes,
  storage_written_bytes,
  storage_time,
  io_thread_time,
  io_wait_time,
};

struct CounterRow {
  enum class Unit : std::uint8_t { count, bytes, nanoseconds };

  Total total;
  Unit unit;
  std::string_view name;
  std::string_view meaning;
};

inline constexpr auto counter_rows = [] {
  using enum Total;
  using Unit = CounterRow::Unit;
  return std::to_array<CounterRow>({
      {calls, Unit::count, "calls", "Calls of MPI and of the C++ API."},
      {bytes, Unit::bytes, "bytes", "Bytes that those calls have sent, received or accessed."},
      {call_time, Unit::nanoseconds, "call_time", "Time in those calls."},
      {late_time, Unit::nanoseconds, "late_time", "Time in calls that waited for a late rank."},
      {long_transfer_time, Unit::nanoseconds, "long_transfer_time",
       "Time in calls that moved 32 KiB or more at once, apart from waiting for a late rank."},
      {engine_time, Unit::nanoseconds, "engine_time",
       "Time in which the engine worked and no caller waited."},
      {mapped_read_bytes, Unit::bytes, "mapped_read_bytes",
       "Bytes copied straight from other ranks' pool buffers."},
      {mapped_written_bytes, Unit::bytes, "mapped_written_bytes",
       "Bytes copied straight into other ranks' pool buffers."},
      {mapped_collectives, Unit::count, "mapped_collectives",
       "Collectives that ran between pool buffers."},
      {storage_accesses, Unit::count, "storage_accesses",
       "Pieces that were read from files or written to them."},
      {storage_read_bytes, Unit::bytes, "storage_read_bytes", "Bytes read from files."},
      {storage_written_bytes, Unit::bytes, "storage_written_bytes", "Bytes written to files."},
      {storage_time, Unit::nanoseconds, "storage_time", "Time in those reads and writes."},
      {io_thread_time, Unit::nanoseconds, "io_thread_time",
       "Time in which I/O threads ran nonblocking file calls."},
      {io_wait_time, Unit::nanoseconds, "io_wait_time", "Time in which callers waited for those."},
  });
}();

struct Counters {
  std::uint64_t& operator[](Total total) { return values.at(static_cast<std::size_t>(total)); }
  std::uint64_t operator[](Total total) const { return values.at(static_cast<std::size_t>(total)); }

  std::array<std::uint64_t, counter_rows.size()> values{};
};

/// Any thread may ask.
Counters read_counters();

void add_to_counter(Total total, std::uint64_t amount) noexcept;

[[gnu::always_inline]] inline void tally(Total total, std::uint64_t amount = 1) {
  if (is_profiling()) [[unlikely]] {
    add_to_counter(total, amount);
  }
}

/// Counts the time of a scope.
class CountedTime {
 public:
  explicit CountedTime(Total total) : total_{total}, began_{is_profiling() ? instant_now() : 0} {}
  ~CountedTime() {
    if (began_ != 0) tally(total_, instant_now() - began_);
  }
  CountedTime(const CountedTime&) = delete;
  CountedTime& operator=(const CountedTime&) = delete;

 private:
  Total total_;
  Instant began_;
};

}  // namespace weft::impl
