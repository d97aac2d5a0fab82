#include "io/storage_faults.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

namespace weft::test {

StorageFaults faults;

namespace {

std::atomic<int> written_descriptor = -1;
std::atomic<unsigned> choppy_calls = 0;
thread_local off_t locked_begin = 0;
thread_local off_t locked_end = 0;

template <class Function>
Function* systems(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

bool fails_with(int error) {
  if (error != 0) errno = error;
  return error != 0;
}

/// Says whether the call is to fail, and may shorten it.
bool disturb(int error, size_t& size, off_t offset) {
  if (offset < locked_begin || offset + static_cast<off_t>(size) > locked_end) ++faults.unlocked;
  if (!faults.is_choppy) return fails_with(error);
  size = (size + 1) / 2;
  return fails_with(choppy_calls++ % 2 == 0 ? EINTR : error);
}

}  // namespace

void StorageFaults::reset() {
  is_choppy = is_stuck = has_local_locks = false;
  read_error = write_error = sync_error = lock_error = allocate_error = close_error = 0;
  reads = writes = syncs = unlocked = 0;
}

}  // namespace weft::test

using namespace weft::test;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the system's are reserved
#pragma GCC visibility push(default)
extern "C" {

ssize_t pread(int descriptor, void* to, size_t size, off_t offset) {
  static auto* const real = systems(pread, "pread");
  ++faults.reads;
  return disturb(faults.read_error, size, offset) ? -1 : real(descriptor, to, size, offset);
}

ssize_t pwrite(int descriptor, const void* from, size_t size, off_t offset) {
  static auto* const real = systems(pwrite, "pwrite");
  ++faults.writes;
  written_descriptor = descriptor;
  while (faults.is_stuck) ::usleep(1000);
  return disturb(faults.write_error, size, offset) ? -1 : real(descriptor, from, size, offset);
}

int fdatasync(int descriptor) {
  ++faults.syncs;
  return fails_with(faults.sync_error) ? -1 : systems(fdatasync, "fdatasync")(descriptor);
}

int fallocate(int descriptor, int mode, off_t offset, off_t size) {
  if (mode == 0 && fails_with(faults.allocate_error)) return -1;
  return systems(fallocate, "fallocate")(descriptor, mode, offset, size);
}

int close(int descriptor) {
  const int result = systems(close, "close")(descriptor);
  return descriptor == written_descriptor && fails_with(faults.close_error) ? -1 : result;
}

int fcntl(int descriptor, int command, ...) {
  static auto* const real = systems(fcntl, "fcntl");
  std::va_list arguments;
  va_start(arguments, command);
  auto* const lock = va_arg(arguments, flock*);
  va_end(arguments);
  if (command != F_OFD_SETLK && command != F_OFD_SETLKW && command != F_OFD_GETLK) {
    return real(descriptor, command, lock);
  }
  if (fails_with(faults.lock_error)) return -1;
  if (command != F_OFD_GETLK) {
    locked_begin = lock->l_start;
    locked_end = lock->l_type == F_UNLCK ? 0 : lock->l_start + lock->l_len;
  }
  if (!faults.has_local_locks) return real(descriptor, command, lock);
  lock->l_type = command == F_OFD_GETLK ? short{F_UNLCK} : lock->l_type;
  return 0;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
