// Operations on memory that this process does not map: their route, and waiting for them.
#include <boost/container/small_vector.hpp>

#include "comm/calls/activation.hpp"
#include "window/am_fallback.hpp"
#include "window/window.hpp"

namespace weft::impl::window {
namespace {

// A transfer costs a system call or a frame, so in a flood the short ones are better batched.
constexpr std::size_t short_transfer = 2 << 10;
constexpr std::uint64_t transfers_before_batching = 2;
// In a dynamic window, a transfer first has to ask for a descriptor.
constexpr std::size_t worth_locating = 32 << 10;

constexpr const char* to_answer = "to answer one-sided operations";

}  // namespace

void Window::await_room(TargetQueue& queue) {
  await([&] { return queue.has_room(); }, to_answer, queue.target());
}

Request* Window::fall_back(const Operation& operation, Rank rank, const View& there,
                           Tracking tracking) {
  TargetQueue& queue = queue_to(rank);
  const std::optional<rma::Descriptor> descriptor = route_for(operation, rank, there);
  Request* request = nullptr;
  if (tracking == Tracking::request) {
    const auto entered = context().enter();
    request = &new_request(*communicator_, Request::Kind::compound);
    mark_active(*request);
  }
  try {
    if (descriptor) {
      await_room(queue);
      const auto entered = context().enter();
      queue.transfer(operation, *descriptor, request);
    } else {
      send_commands(queue, operation, there, request);
    }
  } catch (...) {
    const auto entered = context().enter();
    if (request != nullptr) context().requests().give_back(*request);
    throw;
  }
  return request;
}

/// The descriptor to transfer by, or nothing if the operation has to go as commands.
std::optional<rma::Descriptor> Window::route_for(const Operation& operation, Rank rank,
                                                 const View& there) {
  if (is_atomic(operation.verb) || !there.is_contiguous()) return {};
  TargetQueue& queue = queue_to(rank);
  if (flavor_ != Flavor::dynamic) {
    if (there.size <= short_transfer && queue.transfers_in_flight() >= transfers_before_batching) {
      return {};
    }
    return targets_[rank].descriptor.part(reinterpret_cast<std::uintptr_t>(there.base), there.size);
  }
  if (there.size < worth_locating) return {};
  rma::Descriptor found;
  send_pieces(queue, {.verb = Verb::locate, .result = View::of(&found, sizeof found)}, there,
              nullptr);
  await_answers(queue);
  return found.length == there.size ? std::optional{found} : std::nullopt;
}

// Only its owner knows what a dynamic window holds. The owner checks each command before running
// it. An operation of several commands is checked beforehand, so that a failed operation changes
// nothing.
void Window::send_commands(TargetQueue& queue, const Operation& operation, const View& there,
                           Request* request) {
  if (flavor_ == Flavor::dynamic) {
    await_room(queue);
    {
      const auto entered = context().enter();
      if (queue.add(operation, there, 0, TargetQueue::Cutting::forbidden, request) != 0) return;
    }
    send_pieces(queue, {.verb = Verb::check}, there, nullptr);
    await_answers(queue);
    const auto entered = context().enter();
    if (const std::exception_ptr refusal = queue.take_error()) std::rethrow_exception(refusal);
  }
  send_pieces(queue, operation, there, request);
}

void Window::send_pieces(TargetQueue& queue, const Operation& operation, const View& there,
                         Request* request) {
  for (std::size_t done = 0; done < there.size;) {
    await_room(queue);
    const auto entered = context().enter();
    done += queue.add(operation, there, done, TargetQueue::Cutting::allowed, request);
  }
}

TargetQueue& Window::queue_to(Rank rank) {
  std::atomic<TargetQueue*>& queue = targets_[rank].queue;
  if (queue.load(std::memory_order_acquire) == nullptr) [[unlikely]] {
    const auto entered = context().enter();
    queue = &fallback_->queue_to(rank);
  }
  return *queue.load(std::memory_order_relaxed);
}

void Window::await_answers(TargetQueue& queue) {
  TargetQueue::Mark mark;
  {
    const auto entered = context().enter();
    queue.dispatch();
    mark.batches = queue.mark(FlushScope::remote).batches;
  }
  await([&] { return queue.has_passed(mark); }, to_answer, queue.target());
}

std::exception_ptr Window::settle(TargetQueue& queue, FlushScope scope) {
  TargetQueue::Mark mark;
  {
    const auto entered = context().enter();
    queue.dispatch();
    mark = queue.mark(scope);
    if (queue.has_passed(mark)) return queue.take_error();
  }
  await([&] { return queue.has_passed(mark); }, to_answer, queue.target());
  const auto entered = context().enter();
  return queue.take_error();
}

std::exception_ptr Window::settle_all(FlushScope scope) {
  if (!fallback_) return nullptr;
  boost::container::small_vector<TargetQueue*, 32> busy;
  {
    const auto entered = context().enter();
    for (TargetQueue* const queue : fallback_->queues()) {
      queue->dispatch();
      if (queue->has_error() || !queue->has_passed(queue->mark(scope))) {
        busy.push_back(queue);
      }
    }
  }
  std::exception_ptr first;
  for (TargetQueue* const queue : busy) {
    const std::exception_ptr refusal = settle(*queue, scope);
    if (!first) first = refusal;
  }
  return first;
}

// Another thread may perform commands on this rank's memory. The epochs order that with the
// caller's loads and stores only by way of other processes, which a race detector cannot follow.
void Window::order_with_server() {
  if (!fallback_) return;
  const auto entered = context().enter();
}

// A notice stays behind commands by itself, but would overtake a transfer.
void Window::notify_when_transferred(TargetQueue& queue, Verb notice) {
  await([&] { return queue.transfers_in_flight() == 0; }, to_answer, queue.target());
  const auto entered = context().enter();
  queue.notify(notice);
}

}  // namespace weft::impl::window
