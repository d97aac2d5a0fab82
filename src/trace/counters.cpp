#include "trace/counters.hpp"

#include "trace/thread_profile.hpp"

namespace weft::impl {
namespace {

constinit std::array<std::atomic<std::uint64_t>, counter_rows.size()> process_counters{};

}  // namespace

void add_to_counter(Total total, std::uint64_t amount) noexcept {
  process_counters[static_cast<std::size_t>(total)].fetch_add(amount, std::memory_order_relaxed);
}

// What every call counts is kept by site and thread, so that threads share no cache line.
Counters read_counters() {
  Counters counters;
  for (std::size_t index = 0; index < counter_rows.size(); ++index) {
    counters.values[index] = process_counters[index].load(std::memory_order_relaxed);
  }
  for (const SiteReading& site : read_sites()) {
    counters[Total::calls] += site.calls;
    counters[Total::bytes] += site.bytes;
    counters[Total::call_time] += site.time;
    counters[Total::late_time] += site.late;
  }
  return counters;
}

}  // namespace weft::impl
