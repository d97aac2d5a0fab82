// The callbacks of one exposure or dispatcher. They run one at a time, in the order of adding, with
// no context held.
#pragma once

#include <memory>

#include <weft/detail/callable.hpp>

#include "progress/callbacks.hpp"

namespace weft::impl::lending {

class CallbackQueue {
 public:
  using QueuedCallback = detail::Callable<void()>;

  /// No context may be held. `owner` names the class whose callback threw, as the job is aborted.
  CallbackQueue(CallbackPlace place, const char* owner);

  [[nodiscard]] CallbackPlace place() const { return place_; }
  /// Needs the home context entered, and a `ProgressReference` in it.
  void add(QueuedCallback callback);

  /// Runs all due callbacks on this thread, unless another thread is running one.
  void help();
  /// Waits for the callback that another thread is running, and runs the rest on this thread.
  void finish();
  [[nodiscard]] bool is_running_here() const;

 private:
  struct Line;
  class Turn;

  CallbackPlace place_;
  /// Shared with the turns, which may come after their callbacks have run and this queue has gone.
  std::shared_ptr<Line> line_;
};

}  // namespace weft::impl::lending
