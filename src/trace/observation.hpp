// What the core tells the trace and the profile about the call that a thread is in. While both are
// off, each note is one branch.
#pragma once

#include <atomic>
#include <cstddef>

#include "base/long_wait.hpp"
#include "trace/recorder.hpp"

namespace weft::impl {

// Hidden, as `recorder_is_on` is.
[[gnu::visibility("hidden")]] inline constinit std::atomic<bool> calls_are_observed{false};
[[gnu::visibility("hidden")]] inline constinit std::atomic<int> open_profiles{0};

/// Whether the trace or the profile is on.
inline bool is_observing() { return calls_are_observed.load(std::memory_order_relaxed); }
inline bool is_profiling() { return open_profiles.load(std::memory_order_relaxed) != 0; }

/// The profile is on while any of these lives.
class Profiling {
 public:
  Profiling();
  ~Profiling();
  Profiling(const Profiling&) = delete;
  Profiling& operator=(const Profiling&) = delete;
};

// These are for use while `is_observing()`. A peer is a rank of the call's communicator, or
// negative.

/// A send, a put or a get has begun.
void note_transfer(int peer, std::size_t bytes) noexcept;
void note_collective(int root, std::size_t bytes) noexcept;
/// The messages that serve a file's access are left out from here on.
void note_file_access(std::size_t bytes) noexcept;
/// Only the trace shows it, since the profile counts the bytes that arrive.
void note_posted_receive(int peer, std::size_t room) noexcept;
void note_received(int peer, std::size_t bytes) noexcept;
/// A request with this process has ended, which tells whom a wait for any rank was for.
void note_partner(int process) noexcept;
/// The call moves so many bytes, for whichever request.
void note_work(std::size_t bytes) noexcept;

/// The thread has found no work since `since`.
void note_idle(Instant since, Instant now, const Describe& describe);
/// The return address that the profile has for the thread's call, or null. It is given once in a
/// call, when that has waited long enough to pay for a look at the stack.
const void* take_site_to_check() noexcept;
/// Credits the rest of the call to this site.
void relocate_call(const void* address) noexcept;

}  // namespace weft::impl
