#pragma once

#include <cstdint>
#include <memory>

#include <weft/types.hpp>

namespace weft::impl {

enum class Advance : std::uint8_t { stalled, moved, finished };

/// The work behind a request that takes more than one message. It runs with its context held.
class Task {
 public:
  virtual ~Task() = default;

  /// Called again for each start of a persistent request.
  virtual void start() = 0;
  /// Does what can be done without waiting. Throwing ends the task with that error, so it may
  /// throw only when nothing is left in flight.
  virtual Advance advance(Status& status) = 0;
  /// Its request is gone.
  virtual void dispose() { delete this; }
};

struct DisposeTask {
  void operator()(Task* task) const { task->dispose(); }
};
using TaskPtr = std::unique_ptr<Task, DisposeTask>;

}  // namespace weft::impl
