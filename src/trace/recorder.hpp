// Records what this process does and when, for WEFT_TRACE. Events go into one array of a fixed
// length, in the order in which they begin. When it is full, later ones are only counted.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace weft::impl {

/// Nanoseconds on this process's monotonic clock.
using Instant = std::int64_t;
Instant instant_now();
inline Instant instant_of(std::chrono::steady_clock::time_point time) {
  return std::chrono::nanoseconds{time.time_since_epoch()}.count();
}

enum class Activity : std::uint8_t {
  // These begin and end on one thread, and nest.
  mpi_call,
  cxx_call,
  engine,
  step,
  // These overlap each other, and any thread may end them.
  fragment,
  in_flight,
};

/// What an event is about. A negative number does not apply.
struct Subject {
  Activity activity{};
  /// Must last as long as the process.
  std::string_view name;
  int peer = -1;
  std::int64_t fragment = -1;
  std::int64_t bytes = -1;
  /// Where a call returns to.
  const void* site = nullptr;
};

struct Event {
  /// A call's peer and bytes are set as it goes, through `std::atomic_ref`.
  Subject subject;
  int thread;
  /// More than 1 for a run of calls that only poll.
  std::atomic<std::uint32_t> repeats;
  /// Set last. It is 0 while the event is being filled in.
  std::atomic<Instant> begin;
  /// 0 while the event lasts.
  std::atomic<Instant> end;
};

struct RecordedThread {
  /// From 1, in the order of their first events.
  int id;
  std::string name;
};

struct Recording {
  std::span<Event> events;
  std::vector<RecordedThread> threads;
  std::uint64_t dropped = 0;
  Instant first_drop = 0;
  Instant end = 0;
};

// Hidden, so that the hot path reads it directly and not through the library's table of addresses.
[[gnu::visibility("hidden")]] inline constinit std::atomic<bool> recorder_is_on{false};

inline bool is_recording() { return recorder_is_on.load(std::memory_order_relaxed); }

/// Takes room for this many events, which costs memory only as it fills. It is never given back,
/// because a thread may still hold an event.
void prepare_recorder(std::size_t capacity);
void set_recording(bool is_on);
/// The events so far. Any thread may ask.
Recording read_recording();

/// Null if the event is dropped.
[[gnu::cold]] Event* begin_event(const Subject& subject) noexcept;
[[gnu::cold]] Event* begin_event(Activity activity, const char* name,
                                 const void* site = nullptr) noexcept;
/// Takes null too.
[[gnu::cold]] void end_event(Event* event) noexcept;

/// Records a scope. With the recorder off that is one branch at each end.
class Recorded {
 public:
  [[gnu::always_inline]] Recorded(Activity activity, const char* name)
      : event_{is_recording() ? begin_event(activity, name) : nullptr} {}
  explicit Recorded(Event* begun) : event_{begun} {}
  Recorded(const Recorded&) = delete;
  Recorded& operator=(const Recorded&) = delete;
  [[gnu::always_inline]] ~Recorded() {
    if (event_ != nullptr) end_event(event_);
  }

 private:
  Event* event_;
};

}  // namespace weft::impl
