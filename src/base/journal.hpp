// The flight recorder. Each thread that calls the library keeps its last calls in a fixed ring,
// with a few totals. Only that thread writes, with plain stores; any other may read at any time.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/long_wait.hpp"
#include "base/recorder.hpp"

namespace weft::impl {

/// A value with one writer. A reader may see an older one.
template <class T>
class Posting {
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

struct Journal {
  static constexpr std::size_t length = 16;

  /// A run of calls from one place takes one entry, so that a loop of tests does not push out what
  /// led up to it.
  struct Entry {
    Posting<const char*> name;
    Posting<const void*> address;
    Posting<std::uint64_t> repeats;
  };

  /// The calling thread's.
  [[gnu::always_inline]] static Journal& own() { return own_ != nullptr ? *own_ : enlist(); }
  /// Of all threads so far. They are never destroyed: a new thread takes over an ended one's.
  static std::vector<Journal*> all();

  [[gnu::always_inline]] void note(const CallSite& call) {
    if (latest->address.get() == call.address && latest->name.get() == call.name) {
      return latest->repeats.add(1);
    }
    latest = &entries[entry_count.get() % length];
    entry_count.add(1);
    latest->name.set(call.name);
    latest->address.set(call.address);
    latest->repeats.set(1);
  }

  std::array<Entry, length> entries;
  /// The innermost call that the thread is in, or null. Only that thread may follow it.
  Posting<const CallSite*> current;
  Entry* latest = entries.data();
  Posting<std::uint64_t> entry_count;
  /// Sends, collectives and transfers that were begun, and their bytes.
  Posting<std::uint64_t> deeds;
  Posting<std::uint64_t> bytes;
  /// Calls that only looked for work.
  Posting<std::uint64_t> polls;
  /// Nanoseconds, in waits that did not end within a few looks.
  Posting<std::int64_t> waited;

  /// Guards `long_wait`.
  std::mutex mutex;
  std::optional<LongWait> long_wait;

 private:
  [[gnu::cold]] static Journal& enlist();

  // The other models cost a function call.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Journal* own_ = nullptr;
};

[[gnu::always_inline]] inline void count_deed(std::size_t bytes) {
  Journal& journal = Journal::own();
  journal.deeds.add(1);
  journal.bytes.add(bytes);
}

/// The scope of a call of either API, for the journal and for a trace.
class InCall {
 public:
  [[gnu::always_inline]] InCall(Activity activity, const CallSite& call)
      : call_{call}, recorded_{activity, call.name} {
    journal_.note(call);
    journal_.current.set(&call_);
  }
  [[gnu::always_inline]] ~InCall() { journal_.current.set(outer_); }
  InCall(const InCall&) = delete;
  InCall& operator=(const InCall&) = delete;

 private:
  Journal& journal_ = Journal::own();
  const CallSite* outer_ = journal_.current.get();
  CallSite call_;
  Recorded recorded_;
};

}  // namespace weft::impl
