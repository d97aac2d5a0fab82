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
  Relaxed<const CallSite*> current;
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

  /// Guards `long_wait`.
  std::mutex mutex;
  std::optional<LongWait> long_wait;

 private:
  [[gnu::cold]] static CallHistory& enlist();

  // The other models cost a function call.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local CallHistory* own_ =
      nullptr;
};

[[gnu::always_inline]] inline void count_operation(std::size_t bytes) {
  CallHistory& history = CallHistory::own();
  history.operations.add(1);
  history.bytes.add(bytes);
}

/// The scope of a call of either API, for the call history and for a trace.
class InCall {
 public:
  [[gnu::always_inline]] InCall(Activity activity, const CallSite& call)
      : InCall{CallHistory::own(), activity, call} {}
  [[gnu::always_inline]] ~InCall() { history_.current.set(outer_); }
  InCall(const InCall&) = delete;
  InCall& operator=(const InCall&) = delete;

 private:
  [[gnu::always_inline]] InCall(CallHistory& history, Activity activity, const CallSite& call)
      : history_{history},
        outer_{history.current.get()},
        call_{call},
        recorded_{activity, call.name} {
    history.note(call);
    history.current.set(&call_);
  }

  CallHistory& history_;
  const CallSite* outer_;
  CallSite call_;
  Recorded recorded_;
};

}  // namespace weft::impl
