// One call of the back end, from its start to its result. Any thread may wait for it.
#pragma once

#include <weft/communicator.hpp>

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "staging.hpp"

namespace weft_torch {

using Milliseconds = std::chrono::milliseconds;

class Operation : public std::enable_shared_from_this<Operation> {
 public:
  using Start = std::function<weft::Request(const weft::Communicator&)>;

  Operation(const char* name, std::shared_ptr<const weft::Communicator> among, Milliseconds limit,
            Staging staging, std::vector<Start> starts);

  /// A failure is kept for those who wait.
  void start();
  /// Says whether it has ended by then. If the group's limit passes first, the call fails, and the
  /// group with it.
  bool wait_for(Milliseconds patience);
  void wait() { wait_for(limit_); }
  /// For a started message: calls `on_end` on Weft's engine, when a wait would return at once.
  void notify(const std::function<void()>& on_end);

  [[nodiscard]] bool has_started() const { return state() != State::unstarted; }
  /// Whether a wait has seen it end.
  [[nodiscard]] bool has_ended() const { return state() == State::ended; }
  // Once it has ended.
  [[nodiscard]] const Tensors& results() const { return flight_->staging.results; }
  [[nodiscard]] weft::Rank source() const { return source_; }
  [[nodiscard]] std::exception_ptr error() const { return has_ended() ? error_ : nullptr; }

 private:
  /// `held`: some thread, or the engine, has its requests.
  enum class State { unstarted, held, free, ended };

  /// The requests go first, since they use the rest.
  struct Flight {
    Staging staging;
    std::vector<Start> starts;
    std::vector<weft::Request> requests;
  };

  bool end_by(std::chrono::steady_clock::time_point deadline);
  void time_out();
  void fail(std::exception_ptr error);
  [[nodiscard]] State state() const;
  void set(State state);

  const char* name_;
  std::shared_ptr<const weft::Communicator> among_;
  Milliseconds limit_;
  std::shared_ptr<Flight> flight_;
  weft::Rank source_;
  std::exception_ptr error_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  State state_ = State::unstarted;
};

}  // namespace weft_torch
