#include "comm/memory_pool.hpp"

#include <pthread.h>

#include <mutex>

#include "base/error.hpp"
#include "comm/job_state.hpp"
#include "rma/heap.hpp"

namespace weft::impl {
namespace {

constinit std::mutex heap_mutex;
// Never destroyed, since a static object of the user's may hold a block.
rma::Heap* the_heap = nullptr;
/// Private memory, for a process that has yet to join the others and so has no node.
rma::Heap* the_unjoined_heap = nullptr;

rma::Heap& unjoined_heap() {
  if (the_unjoined_heap == nullptr) {
    the_unjoined_heap = new rma::Heap{job_state().node};
    the_unjoined_heap->leave_node();
  }
  return *the_unjoined_heap;
}

void make_heap() {
  auto* const heap = new rma::Heap{job_state().node};
  // The heap may be made first in a child, or be held by a thread that the child does not have.
  if (job_state().node.file().is_inherited()) heap->leave_node();
  const auto in_child = [] {
    if (the_heap != nullptr) the_heap->leave_node();
    heap_mutex.unlock();
  };
  ::pthread_atfork([] { heap_mutex.lock(); }, [] { heap_mutex.unlock(); }, in_child);
  const std::lock_guard lock{heap_mutex};
  the_heap = heap;
}

rma::Heap::Block take_block(std::size_t size, std::size_t alignment) {
  static constinit std::once_flag is_made;
  const bool has_joined = job_state().watchdog != nullptr;
  if (has_joined) std::call_once(is_made, make_heap);
  const std::lock_guard lock{heap_mutex};
  try {
    return (has_joined ? *the_heap : unjoined_heap()).allocate(size, alignment);
  } catch (const Error& error) {
    throw Error{Errc::memory, error.what()};  // whichever limit of the system it was
  }
}

}  // namespace

std::byte* pool_allocate(std::size_t size, std::size_t alignment) {
  const rma::Heap::Block block = take_block(size, alignment);
  if (block.is_in_new_range && job_state().has_network) {
    for (const std::unique_ptr<Context>& context : job_state().contexts.each()) {
      const auto entered = context->enter();
      context->endpoints().transport().prepare({block.start, size});
    }
  }
  return block.start;
}

std::byte* pool_allocate_unregistered(std::size_t size, std::size_t alignment) {
  return take_block(size, alignment).start;
}

bool pool_release(const void* start) noexcept {
  const std::lock_guard lock{heap_mutex};
  return (the_heap != nullptr && the_heap->release(start)) ||
         (the_unjoined_heap != nullptr && the_unjoined_heap->release(start));
}

}  // namespace weft::impl
