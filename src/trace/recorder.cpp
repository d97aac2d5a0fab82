#include "trace/recorder.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>

#include "base/error.hpp"
#include "trace/call_history.hpp"
#include "trace/call_role.hpp"

namespace weft::impl {
namespace {

// A loop around MPI_Test would fill the array in a moment, so polls this close are one event.
constexpr Instant longest_pause_in_polling = 10'000;

struct Recorder {
  std::span<Event> events;
  /// How many events have been asked for, which may be more than there is room for.
  std::atomic<std::uint64_t> taken = 0;
  std::atomic<Instant> first_drop = 0;
  std::atomic<int> thread_count = 0;
  /// Guards `threads`. Each thread locks it once.
  std::mutex mutex;
  std::vector<RecordedThread> threads;
};

std::atomic<Recorder*> the_recorder = nullptr;
thread_local int recorded_thread_id = 0;
thread_local Event* last_event_of_thread = nullptr;

int enlist_this_thread(Recorder& recorder) noexcept {
  const int id = ++recorder.thread_count;
  std::array<char, 16> name{};
  ::pthread_getname_np(::pthread_self(), name.data(), name.size());
  try {
    const std::lock_guard lock{recorder.mutex};
    recorder.threads.push_back({id, name.data()});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it only goes without a name
  }
  return id;
}

Event* resume_polling(const char* call) {
  Event* const last = last_event_of_thread;
  if (last == nullptr || last->subject.name.data() != call || role_of(call) != CallRole::polls)
    return nullptr;
  const Instant end = last->end.load(std::memory_order_relaxed);
  if (end == 0 || instant_now() - end > longest_pause_in_polling) return nullptr;
  last->repeats.fetch_add(1, std::memory_order_relaxed);
  return last;
}

}  // namespace

Instant instant_now() { return instant_of(std::chrono::steady_clock::now()); }

void prepare_recorder(std::size_t capacity) {
  void* const memory = ::mmap(nullptr, capacity * sizeof(Event), PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) fail_system("cannot reserve memory for {} trace events", capacity);
  the_recorder = new Recorder{.events = {static_cast<Event*>(memory), capacity}};
}

void set_recording(bool is_on) {
  recorder_is_on = is_on;
  CallHistory::review_observation();
}

Recording read_recording() {
  Recorder& recorder = *the_recorder;
  const std::uint64_t taken = recorder.taken;
  const std::uint64_t kept = std::min<std::uint64_t>(taken, recorder.events.size());
  const std::lock_guard lock{recorder.mutex};
  return {recorder.events.first(kept), recorder.threads, taken - kept, recorder.first_drop,
          instant_now()};
}

Event* begin_event(const Subject& subject) noexcept {
  Recorder& recorder = *the_recorder;
  const std::uint64_t index = recorder.taken.fetch_add(1, std::memory_order_relaxed);
  if (index >= recorder.events.size()) {
    if (index == recorder.events.size()) recorder.first_drop = instant_now();
    return last_event_of_thread = nullptr;
  }
  if (recorded_thread_id == 0) recorded_thread_id = enlist_this_thread(recorder);
  Event& event = recorder.events[index];
  event.subject = subject;
  event.thread = recorded_thread_id;
  event.repeats.store(1, std::memory_order_relaxed);
  event.begin.store(instant_now(), std::memory_order_release);
  return last_event_of_thread = &event;
}

Event* begin_event(Activity activity, const char* name, const void* site) noexcept {
  Event* const resumed = resume_polling(name);
  return resumed != nullptr ? resumed
                            : begin_event({.activity = activity, .name = name, .site = site});
}

void end_event(Event* event) noexcept {
  if (event != nullptr) event->end.store(instant_now(), std::memory_order_relaxed);
}

}  // namespace weft::impl
