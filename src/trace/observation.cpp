#include "trace/observation.hpp"

#include <algorithm>

#include "trace/call_history.hpp"
#include "trace/thread_profile.hpp"

namespace weft::impl {
namespace {

/// Null outside a call, and in one that began unobserved.
[[gnu::always_inline]] inline const OpenCall* observed_call() {
  const CallHistory* const history = CallHistory::own_if_any();
  const OpenCall* const call = history != nullptr ? history->current.get() : nullptr;
  return call != nullptr && call->is_observed ? call : nullptr;
}

/// Has the profile time the thread's outermost call from here on, and gives null if it cannot.
ThreadProfile* start_timing() {
  const OpenCall* call = observed_call();
  while (call != nullptr && call->outer != nullptr) call = call->outer;
  if (call == nullptr || !call->is_observed || call->site == nullptr) return nullptr;
  const CallHistory& history = CallHistory::own();
  if (history.is_io_thread.get()) return nullptr;
  ThreadProfile* const profile = history.profile.load(std::memory_order_relaxed);
  if (!profile->is_timing()) profile->begin_timing(*call->site);
  call->needs_end = true;
  return profile;
}

[[gnu::noinline]] void show_in_trace(Event& event, int peer, std::size_t bytes) {
  const auto store = []<class T>(T& field, T value) {
    std::atomic_ref{field}.store(value, std::memory_order_relaxed);
  };
  Subject& subject = event.subject;
  if (subject.peer < 0) store(subject.peer, peer);
  store(subject.bytes, std::max<std::int64_t>(subject.bytes, 0) + static_cast<std::int64_t>(bytes));
}

[[gnu::always_inline]] inline void add_bytes(const OpenCall* call, int peer, std::size_t bytes) {
  if (call == nullptr || call->has_all_bytes) return;
  if (call->site != nullptr) call->site->bytes.add(bytes);
  if (call->event != nullptr) [[unlikely]] {
    show_in_trace(*call->event, peer, bytes);
  }
  if (bytes > ThreadProfile::most_quick_bytes) [[unlikely]] {
    note_work(bytes);
  }
}

/// All but the usual case: a call that is only counted.
[[gnu::noinline]] CallHistory& begin_in_full(Activity activity, OpenCall& call) {
  CallHistory& history = CallHistory::own();
  if (!is_observing()) return history;
  call.is_observed = true;
  if (is_recording()) call.event = begin_event(activity, call.name, call.address);
  ThreadProfile* const profile = is_profiling() ? ThreadProfile::of(history) : nullptr;
  if (profile != nullptr) {
    call.site = &profile->find(call, activity);
    // An I/O thread runs a call that its program's thread has counted.
    if (!history.is_io_thread.get()) {
      call.site->calls.add(1);
      // A call within another is part of that one's time.
      if (history.current.get() == nullptr && !call.site->try_skip()) {
        profile->begin_sample(*call.site);
      }
    }
  }
  call.needs_end = call.event != nullptr || (profile != nullptr && profile->is_timing());
  return history;
}

}  // namespace

Profiling::Profiling() {
  ++open_profiles;
  CallHistory::review_observation();
}

Profiling::~Profiling() {
  --open_profiles;
  CallHistory::review_observation();
}

CallHistory& begin_observed_call(Activity activity, OpenCall& call) {
  call.needs_end = call.has_all_bytes = false;
  call.event = nullptr;
  call.site = nullptr;
  CallHistory* const history = CallHistory::own_if_any();
  if (history == nullptr || is_recording() || !is_profiling()) return begin_in_full(activity, call);
  ThreadProfile* const profile = history->profile.load(std::memory_order_relaxed);
  SiteRecord* const site = profile != nullptr ? profile->find_at_once(call) : nullptr;
  if (site == nullptr || history->current.get() != nullptr || !site->try_skip()) {
    return begin_in_full(activity, call);
  }
  site->calls.add(1);
  call.site = site;
  call.is_observed = true;
  return *history;
}

void end_observed_call(const OpenCall& call) noexcept {
  end_event(call.event);
  ThreadProfile* const profile = CallHistory::own().profile.load(std::memory_order_relaxed);
  if (call.outer == nullptr && profile != nullptr && profile->is_timing()) profile->end_timing();
}

void note_transfer(int peer, std::size_t bytes) noexcept {
  add_bytes(observed_call(), peer, bytes);
}

void note_collective(int root, std::size_t bytes) noexcept {
  const OpenCall* const call = observed_call();
  if (call != nullptr && call->site != nullptr) call->site->is_collective.set(true);
  add_bytes(call, root, bytes);
}

void note_file_access(std::size_t bytes) noexcept {
  const OpenCall* const call = observed_call();
  if (call == nullptr) return;
  if (call->site != nullptr) call->site->bytes.add(bytes);
  if (call->event != nullptr) show_in_trace(*call->event, -1, bytes);
  call->has_all_bytes = true;
  if (ThreadProfile* const profile = start_timing()) profile->note_storage();
}

void note_posted_receive(int peer, std::size_t room) noexcept {
  const OpenCall* const call = observed_call();
  if (call == nullptr || call->event == nullptr || call->has_all_bytes) return;
  show_in_trace(*call->event, peer, room);
}

void note_received(int peer, std::size_t bytes) noexcept {
  add_bytes(observed_call(), peer, bytes);
}

void note_partner(int process) noexcept {
  const OpenCall* const call = observed_call();
  if (call == nullptr || call->site == nullptr) return;
  CallHistory::own().profile.load(std::memory_order_relaxed)->name_awaited(process);
}

void note_work(std::size_t bytes) noexcept {
  if (bytes <= ThreadProfile::most_quick_bytes) return;
  if (ThreadProfile* const profile = start_timing()) profile->note_work(bytes);
}

void note_idle(Instant since, Instant now, const Describe& describe) {
  if (ThreadProfile* const profile = start_timing()) {
    profile->note_idle(since, now, describe.holdup());
  }
}

const void* take_site_to_check() noexcept {
  ThreadProfile* const profile = start_timing();
  return profile != nullptr ? profile->take_site_to_check() : nullptr;
}

void relocate_call(const void* address) noexcept {
  if (ThreadProfile* const profile = start_timing()) profile->relocate(address);
}

}  // namespace weft::impl
