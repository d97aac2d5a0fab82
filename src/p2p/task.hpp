#pragma once

#include <cstdint>
#include <memory>

#include <weft/types.hpp>

namespace weft::impl {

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
  /// Its request is gone.
  virtual void dispose() { delete this; }

  [[nodiscard]] bool may_run_on(Runner thread) const {
    return runner == Runner::anyone || runner == thread;
  }

  Runner runner = Runner::anyone;
  /// Roughly how many bytes it moves.
  std::size_t weight = 0;
  /// The task may be left alone until earlier tasks of its communicator have finished.
  bool takes_turns = false;
  /// A NIC does its work, so its first advance is short however much it moves.
  bool is_offloaded = false;
};

struct DisposeTask {
  void operator()(Task* task) const { task->dispose(); }
};
using TaskPtr = std::unique_ptr<Task, DisposeTask>;

}  // namespace weft::impl
