// Completes a group's futures on a thread of its own, and keeps its collectives in one order.
//
// A future's callback may start collectives, as PowerSGD's hook does. Whether the program's next
// collective came before or after those would differ between ranks. So while a future is pending,
// the program's collectives queue behind it, and a callback's own run at once, to their end.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "operation.hpp"

namespace weft_torch {

class Sequencer : public std::enable_shared_from_this<Sequencer> {
 public:
  void start(const std::shared_ptr<Operation>& collective);
  /// Runs `task` on the thread, after those before it.
  void add(std::function<void()> task);
  [[nodiscard]] bool is_own_thread() const;

  /// Waits for all tasks.
  void drain();
  /// Lets the thread end whenever it has none.
  void close();

 private:
  void add_while_locked(std::function<void()> task);
  void run();

  std::mutex mutex_;
  std::condition_variable changed_;
  /// The first stays here while it runs.
  std::deque<std::function<void()>> tasks_;
  bool has_thread_ = false;
  bool is_closed_ = false;
};

}  // namespace weft_torch
