// The call history, a flight recorder. Each thread that calls the library keeps its last calls in a
// fixed ring, with a few totals. Only that thread writes, with plain stores; any other may read at
// any time.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/long_wait.hpp"
#include "trace/observation.hpp"
#include "trace/recorder.hpp"

namespace weft::impl {

/// A value with one writer. A reader may see an older value.
template <class T>
class Relaxed {
 public:
  [[nodiscard, gnu::always_inline]] T get() const { return value_.load(std::memory_order_relaxed); }
  [[gnu::always_inline]] void set(T value) { value_.store(value, std::memory_order_relaxed); }
  [[gnu::always_inline]] void add(T amount) { set(get() + amount); }

 private:
  std::atomic<T> value_{};
};

struct CallSite {
  /// Lasts as long as the process.
  const char* name = nullptr;
  /// Where the call returns to.
  const void* address = nullptr;

  bool operator==(const CallSite&) const = default;
};

struct SiteRecord;
class ThreadProfile;

/// A call that has not returned yet.
struct OpenCall : CallSite {
  [[gnu::always_inline]] explicit OpenCall(const CallSite& call) : CallSite{call} {}

  /// The call that it was made in, or null.
  const OpenCall* outer;
  bool is_observed = false;
  // The rest is set only if it is observed, which saves the other calls the stores.
  mutable bool needs_end;
  mutable bool has_all_bytes;
  /// Each may be null.
  Event* event;
  SiteRecord* site;
};

struct CallHistory {
  static constexpr std::size_t length = 16;

  /// A run of calls from one place takes one entry, so that a loop of tests does not push out what
  /// led up to it.
  struct Entry {
    Relaxed<const char*> name;
    Relaxed<const void*> address;
    Relaxed<std::uint64_t> repeats;
  };

  /// The calling thread's history.
  [[gnu::always_inline]] static CallHistory& own() { return own_ != nullptr ? *own_ : enlist(); }
  /// Null for a thread that has made no call.
  [[gnu::always_inline]] static CallHistory* own_if_any() { return own_; }
  /// Null also while calls are observed, so that a call needs one test for both.
  [[gnu::always_inline]] static CallHistory* own_if_unobserved() { return unobserved_.get(); }
  /// For a thread that is about to start and could not report a lack of memory. It calls `adopt`.
  static CallHistory& take();
  CallHistory& adopt();
  /// Must follow each start and end of the trace or the profile.
  static void review_observation();
  /// All histories so far. None is destroyed: a new thread takes over that of an ended thread.
  static std::vector<CallHistory*> all();

  [[gnu::always_inline]] void note(const CallSite& call) {
    Entry* entry = latest;  // a member would be loaded again after each atomic
    if (entry->address.get() == call.address && entry->name.get() == call.name) {
      return entry->repeats.add(1);
    }
    const std::uint64_t count = entry_count.get();
    latest = entry = &entries[count % length];
    entry_count.set(count + 1);
    entry->name.set(call.name);
    entry->address.set(call.address);
    entry->repeats.set(1);
  }

  std::array<Entry, length> entries;
  /// The innermost call that the thread is in, or null. Only that thread may follow it.
  Relaxed<const OpenCall*> current;
  Entry* latest = entries.data();
  Relaxed<std::uint64_t> entry_count;
  /// Sends, collectives and transfers that were begun, and their bytes.
  Relaxed<std::uint64_t> operations;
  Relaxed<std::uint64_t> bytes;
  /// Calls that only looked for work.
  Relaxed<std::uint64_t> polls;
  /// Nanoseconds, in waits that did not end within a few polls.
  Relaxed<std::int64_t> waited;
  /// The thread runs a file's nonblocking calls, so its waits are not the program's.
  Relaxed<bool> is_io_thread;
  /// Null until the thread makes a call with the profile on. It is never destroyed.
  std::atomic<ThreadProfile*> profile = nullptr;

  /// Guards `long_wait`.
  std::mutex mutex;
  std::optional<LongWait> long_wait;

 private:
  [[gnu::cold, gnu::noinline]] static CallHistory& enlist() { return take().adopt(); }

  // The other models cost a function call.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local CallHistory* own_ =
      nullptr;
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local Relaxed<CallHistory*> unobserved_;
  /// Its thread's `unobserved_`, or null while it has no thread.
  Relaxed<CallHistory*>* shortcut_ = nullptr;
};

[[gnu::always_inline]] inline void count_operation(std::size_t bytes) {
  CallHistory& history = CallHistory::own();
  history.operations.add(1);
  history.bytes.add(bytes);
}

/// Gives the thread's history. It also serves a thread's first call.
CallHistory& begin_observed_call(Activity activity, OpenCall& call);
void end_observed_call(const OpenCall& call) noexcept;

/// The scope of a call of either API, for the call history, the trace and the profile.
class InCall {
 public:
  [[gnu::always_inline]] InCall(Activity activity, const CallSite& call) : call_{call} {
    CallHistory* history = CallHistory::own_if_unobserved();
    if (history == nullptr) [[unlikely]] {
      history = &begin_observed_call(activity, call_);
    }
    history_ = history;
    call_.outer = history->current.get();
    history->note(call);
    history->current.set(&call_);
  }
  [[gnu::always_inline]] ~InCall() {
    if (call_.is_observed) [[unlikely]] {
      if (call_.needs_end) end_observed_call(call_);
    }
    history_->current.set(call_.outer);
  }
  InCall(const InCall&) = delete;
  InCall& operator=(const InCall&) = delete;

 private:
  CallHistory* history_;
  OpenCall call_;
};

}  // namespace weft::impl
