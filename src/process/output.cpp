#include "process/output.hpp"

#include <poll.h>
#include <stdio_ext.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <thread>

#include "base/backoff.hpp"
#include "base/running_time.hpp"
#include "process/python.hpp"

#pragma GCC visibility push(default)
extern "C" {
// glibc's list of open streams, which is in its binary interface but in no header.
std::FILE* _IO_iter_begin();
void _IO_list_lock();
void _IO_list_unlock();

// Null unless the program has gfortran's run time.
[[gnu::weak]] void _gfortran_flush_i4(const int* unit);
}
#pragma GCC visibility pop

namespace weft::impl {
namespace {

bool holds_within(std::chrono::milliseconds limit, Condition condition) {
  RunningTime waited;
  while (!condition()) {
    if (waited.elapsed() >= limit) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  return true;
}

/// Whether `setvbuf` has been called on the stream, as far as glibc shows.
bool has_chosen_buffering(const std::FILE& stream) {
  constexpr int has_foreign_buffer = 1;  // _IO_USER_BUF, which an unbuffered stream has too
  const bool has_unused_buffer = stream._IO_buf_base != nullptr && stream._IO_write_base == nullptr;
  return (stream._flags & has_foreign_buffer) != 0 || has_unused_buffer;
}

void write_c_by_lines() {
  // Without a new buffer, `puts` would go on filling the old one.
  static char buffer[BUFSIZ];
  // A program may assign another stream to `stdout`, and two must not share the buffer.
  static std::FILE* const stream = stdout;
  if (stream != stdout || ::ftrylockfile(stream) != 0) return;
  if (!has_chosen_buffering(*stream)) std::setvbuf(stream, buffer, _IOLBF, sizeof buffer);
  ::funlockfile(stream);
}

/// Only once, since the program may undo it.
void write_python_by_lines() {
  static constinit std::atomic<bool> has_asked = false;
  if (!has_asked) has_asked = run_in_python("sys.__stdout__.reconfigure(line_buffering=True)");
}

/// A thread that keeps the lock is passed over, as `exit` does.
void flush_stream(std::FILE* stream) {
  if (::__fpending(stream) == 0) return;
  const bool is_locked =
      holds_within(std::chrono::milliseconds{100}, [&] { return ::ftrylockfile(stream) == 0; });
  ::fflush_unlocked(stream);
  if (is_locked) ::funlockfile(stream);
}

bool has_room(int descriptor) {
  pollfd room{.fd = descriptor, .events = POLLOUT};
  return ::poll(&room, 1, 0) > 0;
}

}  // namespace

void write_output_by_lines() {
  write_c_by_lines();
  write_python_by_lines();
}

// Whatever blocks holds up all that follows, so the likeliest to block come last.
void flush_all_output() {
  if (has_room(STDOUT_FILENO)) flush_stream(stdout);
  _IO_list_lock();
  for (std::FILE* stream = _IO_iter_begin(); stream != nullptr; stream = stream->_chain) {
    flush_stream(stream);
  }
  _IO_list_unlock();
  if (_gfortran_flush_i4 != nullptr) _gfortran_flush_i4(nullptr);
  // These have buffers of their own after `sync_with_stdio(false)`.
  for (const std::ostream* const stream : {&std::cout, &std::clog}) {
    if (auto* const file = dynamic_cast<std::filebuf*>(stream->rdbuf())) file->pubsync();
  }
}

void let_output_drain() {
  const auto is_drained = [](int descriptor) {
    struct stat file{};
    int unread = 0;
    return ::fstat(descriptor, &file) != 0 || !S_ISFIFO(file.st_mode) ||
           ::ioctl(descriptor, FIONREAD, &unread) != 0 || unread == 0;
  };
  holds_within(std::chrono::milliseconds{500},
               [&] { return is_drained(STDERR_FILENO) && is_drained(STDOUT_FILENO); });
}

}  // namespace weft::impl
