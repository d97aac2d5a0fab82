#include "runtime/heap_hooks.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>

#include <cerrno>
#include <mutex>

#include "base/heap_hooks.hpp"
#include "base/if_memory_allows.hpp"
#include "base/log.hpp"
#include "rma/heap.hpp"
#include "rma/shared_heap.hpp"

namespace weft::impl {
namespace {

constinit std::mutex shared_heap_mutex;
// Never destroyed, since blocks are freed up to the process's end.
rma::SharedHeap* the_shared_heap = nullptr;
// While a thread forks it holds the lock, and other libraries' handlers may call the allocator.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_forking = false;

/// Like `malloc` and `free` when they succeed, this leaves `errno` alone. Without memory for the
/// heap's own tables it gives null, and the program's allocator takes over.
auto with_heap(const auto& work) noexcept {
  std::unique_lock lock{shared_heap_mutex, std::defer_lock};
  if (!is_forking) lock.lock();
  const int error = errno;
  decltype(work(*the_shared_heap)) result{};
  if_memory_allows([&] { result = work(*the_shared_heap); });
  errno = error;
  return result;
}

void* allocate_block(std::size_t size, std::size_t alignment, bool is_zeroed) {
  if (is_forking) return nullptr;
  return with_heap([&](auto& heap) { return heap.allocate(size, alignment, is_zeroed); });
}

void* resize_block(void* block, std::size_t size) {
  if (is_forking) return nullptr;
  return with_heap([&](auto& heap) { return heap.resize(static_cast<std::byte*>(block), size); });
}

void release_block(void* block) {
  if (is_forking) return;  // a child might still give its parent's pages back
  if (with_heap([&](auto& heap) { return heap.release(static_cast<std::byte*>(block)); })) return;
  log_line("free was given {}, which is no block in use of the shared heap", block);
  std::abort();
}

std::size_t size_of_block(void* block) {
  return with_heap([&](auto& heap) { return heap.size_of(static_cast<std::byte*>(block)); });
}

// Early, so that libraries that allocate under their own locks take those first.
[[gnu::constructor(102)]] void lock_shared_heap_in_forks() {
  static constexpr auto after = [] {
    is_forking = false;
    shared_heap_mutex.unlock();
  };
  const auto before = [] {
    shared_heap_mutex.lock();
    is_forking = true;
  };
  const auto in_child = [] {
    if (the_shared_heap != nullptr) the_shared_heap->leave_node();
    after();
  };
  ::pthread_atfork(before, after, in_child);
}

// What does not fit is left to the program's allocator.
std::size_t size_for_shared_heap() {
  rlimit address_space{};
  ::getrlimit(RLIMIT_AS, &address_space);
  return std::min<std::size_t>(rma::host_memory(), address_space.rlim_cur / 4);
}

}  // namespace

bool attach_shared_heap(Node& node) {
  auto* const attach =
      reinterpret_cast<void (*)(const HeapHooks*)>(::dlsym(RTLD_DEFAULT, HeapHooks::attach));
  if (attach == nullptr) return false;
  the_shared_heap = new rma::SharedHeap{node, size_for_shared_heap()};
  const std::span range = the_shared_heap->range();
  static const HeapHooks hooks{reinterpret_cast<std::uintptr_t>(range.data()),
                               range.size(),
                               allocate_block,
                               resize_block,
                               release_block,
                               size_of_block};
  attach(&hooks);
  return true;
}

}  // namespace weft::impl
