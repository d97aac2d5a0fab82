// A context's running tasks, and the receives whose copying has been left to whoever polls next.
#pragma once

#include "base/queue.hpp"
#include "p2p/request.hpp"

namespace weft::impl {

class Context;

class TaskQueue {
 public:
  explicit TaskQueue(Context& context) : context_{context} {}

  [[nodiscard]] bool is_empty() const { return waiting_.empty(); }
  /// Whether a thread is inside a task, which may have let go of the context.
  [[nodiscard]] bool is_running() const { return running_ != 0; }

  /// For a task that has just started. If it has no turn yet, it is added here when that comes.
  static bool take_turn(Request& request);
  void add(Request& request) { waiting_.push(&request); }
  /// Takes a task that is not in the queue as far as it goes, and adds it unless it has finished.
  Advance advance(Request& request);
  /// Says whether anything moved.
  bool advance_all(Runner runner);

 private:
  void pass_turn(CommunicatorBase& communicator);
  Request& complete_early(Request& request);

  Context& context_;
  Queue<Request*> waiting_;
  int running_ = 0;
};

}  // namespace weft::impl
