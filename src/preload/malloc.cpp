// Stands in front of the program's allocator. Once the process has joined a job, long blocks come
// from the shared heap. All else is passed on, so a process that joins none is as it was.
#include <dlfcn.h>
#include <malloc.h>

#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "base/heap_hooks.hpp"

namespace {

using weft::impl::HeapHooks;

constinit std::atomic<const HeapHooks*> the_hooks = nullptr;

/// The allocator's function of that name. Null while it is being looked up, since an older glibc
/// allocates meanwhile, and copes with a failure.
template <auto& function>
auto* next(const char* name) {
  using Function = decltype(&function);
  static constinit std::atomic<Function> found = nullptr;
  [[gnu::tls_model("initial-exec")]] static constinit thread_local bool is_looking = false;
  Function known = found.load(std::memory_order_relaxed);
  if (known == nullptr && !is_looking) [[unlikely]] {
    is_looking = true;
    found = known = reinterpret_cast<Function>(::dlsym(RTLD_NEXT, name));
    is_looking = false;
  }
  return known;
}
#define WEFT_NEXT(name) next<name>(#name)

void* from_heap(std::size_t size, std::size_t alignment = 1, bool is_zeroed = false) {
  if (size < HeapHooks::least_block || !std::has_single_bit(alignment)) return nullptr;
  const HeapHooks* const hooks = the_hooks.load(std::memory_order_acquire);
  return hooks != nullptr ? hooks->allocate(size, alignment, is_zeroed) : nullptr;
}

const HeapHooks* heap_of(const void* block) {
  const HeapHooks* const hooks = the_hooks.load(std::memory_order_acquire);
  return hooks != nullptr && hooks->holds(block) ? hooks : nullptr;
}

void* move_block(void* block, std::size_t kept, void* to) {
  if (to == nullptr) return nullptr;
  std::memcpy(to, block, kept);
  std::free(block);
  return to;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
#pragma GCC visibility push(default)
extern "C" {

void weft_attach_heap(const HeapHooks* hooks) { the_hooks = hooks; }

void* malloc(std::size_t size) noexcept {
  if (void* const block = from_heap(size)) return block;
  auto* const function = WEFT_NEXT(malloc);
  return function != nullptr ? function(size) : nullptr;
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  std::size_t bytes = 0;
  if (!__builtin_mul_overflow(count, size, &bytes)) {
    if (void* const block = from_heap(bytes, 1, true)) return block;
  }
  auto* const function = WEFT_NEXT(calloc);
  return function != nullptr ? function(count, size) : nullptr;
}

void free(void* block) noexcept {
  if (const HeapHooks* const heap = heap_of(block)) return heap->release(block);
  if (auto* const function = WEFT_NEXT(free)) function(block);
}

std::size_t malloc_usable_size(void* block) noexcept {
  const HeapHooks* const heap = heap_of(block);
  return heap != nullptr ? heap->size_of(block) : WEFT_NEXT(malloc_usable_size)(block);
}

// A block that was long before the job began stays, since copying it would touch all its pages.
void* realloc(void* block, std::size_t size) noexcept {
  if (block == nullptr) return malloc(size);
  if (const HeapHooks* const heap = heap_of(block)) {
    if (size == 0) return heap->release(block), nullptr;
    if (void* const resized = heap->resize(block, size)) return resized;
    const std::size_t old_size = heap->size_of(block);
    return move_block(block, old_size < size ? old_size : size, malloc(size));
  }
  if (size >= HeapHooks::least_block && the_hooks.load(std::memory_order_relaxed) != nullptr) {
    const std::size_t old_size = malloc_usable_size(block);
    void* const to = old_size < HeapHooks::least_block ? from_heap(size) : nullptr;
    if (to != nullptr) return move_block(block, old_size, to);
  }
  return WEFT_NEXT(realloc)(block, size);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  void* const block = from_heap(size, alignment);
  return block != nullptr ? block : WEFT_NEXT(memalign)(alignment, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  void* const block = from_heap(size, alignment);
  return block != nullptr ? block : WEFT_NEXT(aligned_alloc)(alignment, size);
}

int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  void* const block = alignment >= sizeof(void*) ? from_heap(size, alignment) : nullptr;
  if (block == nullptr) return WEFT_NEXT(posix_memalign)(result, alignment, size);
  *result = block;
  return 0;
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
