#include "window/fallback_operations.hpp"

#include "window/am_fallback.hpp"

namespace weft::impl::window {
namespace {

// A transfer costs a system call or a frame, so in a flood the short ones are better batched.
constexpr std::size_t short_transfer = 2 << 10;
constexpr std::uint64_t transfers_before_batching = 2;
// In a dynamic window, a transfer first has to ask for a descriptor.
constexpr std::size_t worth_locating = 32 << 10;

void await_target(const Window& window, const TargetQueue& queue, Condition done) {
  window.await(done, "to answer one-sided operations", queue.target());
}

/// One operation on its way to the queue of its target.
struct Submission {
  void await_room() const {
    await_target(window, queue, [&] { return queue.has_room(); });
  }

  void add_commands(const Operation& operation, Request* request) const {
    for (std::size_t done = 0; done < there.size;) {
      await_room();
      const auto entered = window.context().enter();
      done += queue.add(operation, there, done, TargetQueue::Cutting::allowed, request);
    }
  }

  /// Sends a question about the memory, and waits for the answers to all commands so far.
  void ask(const Operation& question) const {
    add_commands(question, nullptr);
    TargetQueue::Mark mark;
    {
      const auto entered = window.context().enter();
      queue.dispatch();
      mark.batches = queue.mark(FlushScope::remote).batches;
    }
    await_target(window, queue, [&] { return queue.has_passed(mark); });
  }

  /// The descriptor to transfer by, or nothing if the operation has to go as commands.
  [[nodiscard]] std::optional<rma::Descriptor> descriptor_for(const Operation& operation) const {
    if (is_atomic(operation.verb) || !there.is_contiguous()) return {};
    if (window.flavor() != Flavor::dynamic) {
      const bool is_flood = queue.transfers_in_flight() >= transfers_before_batching;
      if (is_flood && there.size <= short_transfer) return {};
      const auto offset = reinterpret_cast<std::uintptr_t>(there.base);
      return window.target(queue.target()).descriptor.part(offset, there.size);
    }
    if (there.size < worth_locating) return {};
    rma::Descriptor found;
    ask({.verb = Verb::locate, .result = View::of(&found, sizeof found)});
    found.owner = window.communicator().group()[queue.target()];
    return found.length == there.size ? std::optional{found} : std::nullopt;
  }

  // Only its owner knows what a dynamic window holds. The owner checks each command before running
  // it. An operation of several commands is checked beforehand, so that a failed operation changes
  // nothing.
  void send_commands(const Operation& operation, Request* request) const {
    if (window.flavor() == Flavor::dynamic) {
      await_room();
      if (const auto entered = window.context().enter();
          queue.add(operation, there, 0, TargetQueue::Cutting::forbidden, request) != 0) {
        return;
      }
      ask({.verb = Verb::check});
      const auto entered = window.context().enter();
      if (const std::exception_ptr refusal = queue.take_error()) std::rethrow_exception(refusal);
    }
    add_commands(operation, request);
  }

  [[nodiscard]] bool try_copy_in_node(const Operation& operation, Request* request) const {
    const RemoteAddress start = window.target(queue.target()).address;
    if (start == 0 || is_atomic(operation.verb) || !there.is_contiguous()) return false;
    await_room();
    const RemoteAddress address = start + reinterpret_cast<std::uintptr_t>(there.base);
    if (const auto entered = window.context().enter();
        !queue.try_copy(operation, address, request)) {
      return false;
    }
    // Ranks that only copy by CMA would never find that they can assist each other.
    if (queue.transfers_in_flight() == 0 && request == nullptr)
      window.context().poll(Runner::caller);
    return true;
  }

  void submit(const Operation& operation, Request* request) const {
    if (try_copy_in_node(operation, request)) return;
    const std::optional<rma::Descriptor> descriptor = descriptor_for(operation);
    if (!descriptor) return send_commands(operation, request);
    await_room();
    const auto entered = window.context().enter();
    queue.transfer(operation, *descriptor, request);
  }

  Window& window;
  TargetQueue& queue;
  const View& there;
};

}  // namespace

Request* fall_back(Window& window, const Operation& operation, Rank rank, const View& there,
                   Tracking tracking) {
  const Submission submission{window, queue_to(window, rank), there};
  Request* request = nullptr;
  if (tracking == Tracking::request) {
    const auto entered = window.context().enter();
    request = &new_request(window.communicator(), Request::Kind::compound);
    mark_active(*request);
  }
  try {
    submission.submit(operation, request);
  } catch (...) {
    const auto entered = window.context().enter();
    if (request != nullptr) window.context().requests().give_back(*request);
    throw;
  }
  return request;
}

TargetQueue& queue_to(Window& window, Rank rank) {
  std::atomic<TargetQueue*>& queue = window.target(rank).queue;
  if (queue.load(std::memory_order_acquire) == nullptr) [[unlikely]] {
    const auto entered = window.context().enter();
    queue = &window.fallback()->queue_to(rank);
  }
  return *queue.load(std::memory_order_relaxed);
}

// A notice stays behind commands by itself, but would overtake a transfer.
void notify_when_transferred(Window& window, Rank rank, Verb notice) {
  TargetQueue& queue = queue_to(window, rank);
  await_target(window, queue, [&] { return queue.transfers_in_flight() == 0; });
  const auto entered = window.context().enter();
  queue.notify(notice);
}

std::exception_ptr settle(Window& window, TargetQueue& queue, FlushScope scope) {
  TargetQueue::Mark mark;
  {
    const auto entered = window.context().enter();
    queue.dispatch();
    mark = queue.mark(scope);
    if (queue.has_passed(mark)) return queue.take_error();
  }
  await_target(window, queue, [&] { return queue.has_passed(mark); });
  const auto entered = window.context().enter();
  return queue.take_error();
}

std::exception_ptr settle_all(Window& window, FlushScope scope) {
  if (window.fallback() == nullptr) return nullptr;
  boost::container::small_vector<TargetQueue*, 32> busy;
  {
    const auto entered = window.context().enter();
    for (TargetQueue* const queue : window.fallback()->queues()) {
      queue->dispatch();
      if (queue->has_error() || !queue->has_passed(queue->mark(scope))) busy.push_back(queue);
    }
  }
  std::exception_ptr first;
  for (TargetQueue* const queue : busy) {
    const std::exception_ptr refusal = settle(window, *queue, scope);
    if (!first) first = refusal;
  }
  return first;
}

// The epochs give that order only by way of other processes, which a race detector cannot follow.
void order_with_server(Window& window) {
  if (window.fallback() == nullptr) return;
  const auto entered = window.context().enter();
}

}  // namespace weft::impl::window
