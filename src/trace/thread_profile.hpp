// One thread's counts and times by call site. Only that thread writes, with plain stores; any other
// may read at any time.
//
// Reading the clock would double the cost of a short call. So a site whose calls are many and quick
// is timed only now and then, and the calls between are taken to last as long. One of those that
// turns out to wait, or to move much data, is timed from there on.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "trace/call_history.hpp"

namespace weft::impl {

/// How long a site has waited for one process.
struct Blame {
  int process = Holdup::unknown;
  Instant time = 0;
};

struct alignas(64) SiteRecord {
  /// Says whether this call goes untimed.
  [[gnu::always_inline]] bool try_skip() {
    const std::int32_t left = skips.get();
    if (left != 0) skips.set(left - 1);
    return left != 0;
  }

  /// Null while the record is free.
  std::atomic<const char*> name = nullptr;
  const void* address = nullptr;
  Relaxed<std::uint64_t> calls;
  Relaxed<std::uint64_t> bytes;
  /// It includes `estimate` for each of the `skips` that are still to come.
  Relaxed<Instant> time;
  Relaxed<Instant> late;
  Relaxed<std::int32_t> skips;
  Relaxed<std::int32_t> estimate;
  Relaxed<bool> is_collective;
  Activity activity{};

  /// The processes that it has waited for longest.
  struct Awaited {
    Relaxed<int> process;
    Relaxed<Instant> time;
  };
  std::array<Awaited, 8> awaited;
};

struct SiteReading {
  CallSite site;
  Activity activity{};
  bool is_collective = false;
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;
  Instant time = 0;
  Instant late = 0;
  std::vector<Blame> blames;
};

/// Those of all threads, with the calls that are under way.
std::vector<SiteReading> read_sites();

class ThreadProfile {
 public:
  /// A call that moves more is always timed.
  static constexpr std::size_t most_quick_bytes = 8 << 10;

  /// Makes it on first use. Null if there is no memory for it.
  static ThreadProfile* of(CallHistory& history) noexcept;

  /// Null unless the site has the first record that it could have.
  [[gnu::always_inline]] SiteRecord* find_at_once(const CallSite& call) {
    SiteRecord& first = sites_[slot_of(call)];
    return is_for(first, call) ? &first : nullptr;
  }
  /// Once the table is half full, new sites share the record of their call's name.
  SiteRecord& find(const CallSite& call, Activity activity);

  [[nodiscard]] bool is_timing() const { return timed_.get() != nullptr; }
  /// At the start of a call.
  void begin_sample(SiteRecord& site);
  /// In the middle of a call that was to be skipped.
  void begin_timing(SiteRecord& site);
  void end_timing();

  // For a call that is being timed.
  void note_work(std::size_t bytes);
  void note_storage() { uses_storage_ = true; }
  /// `holdup` is what the thread waits for from `now` on.
  void note_idle(Instant since, Instant now, const Holdup& holdup);
  const void* take_site_to_check();
  void relocate(const void* address);
  /// For any call.
  void name_awaited(int process) {
    if (pending_time_.get() != 0 && pending_process_.get() == Holdup::unknown) settle_on(process);
  }

  void read(std::vector<SiteReading>& readings) const;

 private:
  static constexpr std::size_t capacity = 2048;

  static std::size_t slot_of(const CallSite& call) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const auto key = std::bit_cast<std::uintptr_t>(call.address) ^
                     std::bit_cast<std::uintptr_t>(call.name) << 16;
    return key * golden_ratio >> (64 - std::countr_zero(capacity));
  }
  static bool is_for(const SiteRecord& record, const CallSite& call) {
    return record.address == call.address &&
           record.name.load(std::memory_order_relaxed) == call.name;
  }
  /// Adds the pending wait to the site.
  void settle_on(int process);

  std::array<SiteRecord, capacity> sites_;
  /// The first `used_` are the slots that are taken.
  std::array<std::uint16_t, capacity> slots_{};
  std::atomic<std::size_t> used_ = 0;

  // Of the call that is being timed.
  Relaxed<SiteRecord*> timed_;
  Relaxed<Instant> began_;
  Instant late_ = 0;
  bool is_sample_ = false;
  bool is_long_ = false;
  bool uses_storage_ = false;
  bool is_site_checked_ = false;
  /// Waiting that the site does not have yet, since a wildcard's sender is known only afterwards.
  Relaxed<Instant> pending_time_;
  Relaxed<int> pending_process_;

  // Of the latest stretch without work.
  Instant idle_since_ = 0;
  Instant idle_until_ = 0;
  Holdup holdup_;
};

}  // namespace weft::impl
