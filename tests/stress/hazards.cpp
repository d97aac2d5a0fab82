#include "stress/hazards.hpp"

#include <execinfo.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iterator>
#include <new>
#include <string_view>
#include <unordered_set>
#include <utility>

namespace weft::stress {
namespace {

std::atomic<std::int64_t> allocations_to_go = 0;
thread_local bool is_thread_in_library = true;

// The JSON library that it uses allocates in destructors, and ends the process if that fails.
bool is_watch_thread() {
  std::array<char, 16> name{};
  ::prctl(PR_GET_NAME, name.data());
  return std::string_view{name.data()} == "weft-watch";
}

/// Never destroyed, since the library allocates as the process exits.
struct Sites {
  std::unordered_set<std::uint64_t> tried;
  std::ofstream file;
}* sites = nullptr;

// A hash of the innermost callers. Code moves from run to run, but only by whole pages.
[[gnu::always_inline]] inline std::uint64_t own_site() {
  std::array<void*, 6> frames{};
  ::backtrace(frames.data(), frames.size());
  std::uint64_t hash = 0;
  for (const void* const frame : frames)
    hash = hash * 4099 + reinterpret_cast<std::uintptr_t>(frame) % 4096;
  return hash;
}

[[gnu::always_inline]] inline bool is_to_fail() {
  if (!is_thread_in_library || allocations_to_go <= 0 || is_watch_thread()) return false;
  const std::uint64_t site = sites != nullptr ? own_site() : 0;
  if (sites != nullptr && sites->tried.contains(site)) return false;
  if (allocations_to_go.fetch_sub(1) != 1) return false;
  if (sites != nullptr) sites->file << site << '\n' << std::flush;
  return true;
}

[[maybe_unused, gnu::always_inline]] inline void* allocate(std::size_t size,
                                                           std::size_t alignment) {
  if (is_to_fail()) throw std::bad_alloc{};
  void* memory = nullptr;
  if (::posix_memalign(&memory, alignment, size) != 0) throw std::bad_alloc{};
  return memory;
}

}  // namespace

void interrupt_now_and_then() {
  struct sigaction action{};  // without SA_RESTART, so that system calls fail too
  action.sa_handler = [](int) {
    const timespec moment{0, 200'000};
    const int error = errno;
    ::nanosleep(&moment, nullptr);
    errno = error;
  };
  ::sigaction(SIGALRM, &action, nullptr);
  const itimerval timer{{0, 3'100}, {0, 3'100}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

void fail_allocation(std::int64_t number) { allocations_to_go = number; }

void fail_allocation_at_new_site(const std::string& path) {
  std::ifstream earlier{path};
  sites = new Sites{{std::istream_iterator<std::uint64_t>{earlier}, {}},
                    std::ofstream{path, std::ios::app}};
  static_cast<void>(own_site());  // the first backtrace loads a library
  fail_allocation(1);
}

Inside::Inside(bool is_in_library)
    : was_in_library_{std::exchange(is_thread_in_library, is_in_library)} {}
Inside::~Inside() { is_thread_in_library = was_in_library_; }

}  // namespace weft::stress

// A sanitizer has these to itself. The compiler warns of a `free` that it sees beside a `new`.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size) {
  return weft::stress::allocate(size, alignof(std::max_align_t));
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  return weft::stress::allocate(size, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif
