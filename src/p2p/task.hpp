#pragma once

#include <weft/types.hpp>

#include <cstdint>
#include <memory>
#include <utility>

#include "base/queue.hpp"

namespace weft::impl {

struct Request;

enum class Advance : std::uint8_t {
  stalled,
  moved,
  ready,  ///< stalled, but done with the user's buffers: only data of its own has yet to leave
  finished,
};

/// The kind of thread that polls, or that may run a task.
enum class Runner : std::uint8_t { anyone, caller, engine };

/// The work behind a request that takes more than one message. It runs with its context held.
class Task {
 public:
  virtual ~Task() = default;

  /// Called again for each start of a persistent request.
  virtual void start() = 0;
  /// Does what can be done without waiting. Throwing ends the task with that error, so it may
  /// throw only when nothing is left in flight.
  virtual Advance advance(Status& status) = 0;
  /// Whether, once started, it gets no further unless it is advanced.
  [[nodiscard]] virtual bool needs_thread() const { return true; }
  /// For a task that has stalled: whether it stays so until it calls `wake`. It is then not polled,
  /// so any number of such tasks cost a poll nothing.
  [[nodiscard]] virtual bool may_sleep() const { return false; }
  /// Its request is gone.
  virtual void dispose() { delete this; }

  [[nodiscard]] bool may_run_on(Runner thread) const {
    return runner == Runner::anyone || runner == thread;
  }

  /// `wake` will put its request back in that queue.
  void sleep(Request& request, Queue<Request*>& queue) {
    sleeper_ = &request;
    queue_ = &queue;
  }
  void wake() {
    if (sleeper_ != nullptr) queue_->push(std::exchange(sleeper_, nullptr));
  }

  Runner runner = Runner::anyone;
  /// Roughly how many bytes it moves.
  std::size_t weight = 0;
  /// The task may be left alone until earlier tasks of its communicator have finished.
  bool takes_turns = false;
  /// A NIC does its work, so its first advance is short however much it moves.
  bool is_offloaded = false;

 private:
  Request* sleeper_ = nullptr;
  Queue<Request*>* queue_ = nullptr;
};

struct DisposeTask {
  void operator()(Task* task) const { task->dispose(); }
};
using TaskPtr = std::unique_ptr<Task, DisposeTask>;

}  // namespace weft::impl
