#include "operation.hpp"

#include <weft/error.hpp>

#include <algorithm>

#include "membership.hpp"

namespace weft_torch {
namespace {

using Clock = std::chrono::steady_clock;

std::exception_ptr as_torch_error(const std::string& text) {
  return std::make_exception_ptr(C10_BUILD_ERROR(DistBackendError, text));
}

}  // namespace

Operation::Operation(const char* name, std::shared_ptr<const weft::Communicator> among,
                     Milliseconds limit, Staging staging, std::vector<Start> starts)
    : name_{name},
      among_{std::move(among)},
      limit_{std::min<Milliseconds>(limit, std::chrono::years{10})},
      flight_{std::make_shared<Flight>(std::move(staging), std::move(starts))} {}

void Operation::start() try {
  for (const Start& start : flight_->starts) flight_->requests.push_back(start(*among_));
  set(State::free);
} catch (...) {
  fail(std::current_exception());
}

bool Operation::wait_for(Milliseconds patience) {
  const Clock::time_point deadline = Clock::now() + std::min(patience, limit_);
  std::unique_lock lock{mutex_};
  const bool is_mine = changed_.wait_until(lock, deadline, [&] { return state_ >= State::free; });
  if (state_ == State::ended) return true;
  if (!is_mine) {
    if (patience < limit_) return false;
    among_->revoke();  // whoever has the requests then sees them fail
    changed_.wait(lock, [&] { return state_ >= State::free; });
    if (state_ == State::ended) return true;
  }
  state_ = State::held;
  lock.unlock();
  try {
    const bool has_ended = end_by(deadline);
    if (!has_ended && patience >= limit_) time_out();
    set(has_ended ? State::ended : State::free);
    return has_ended;
  } catch (...) {
    fail(std::current_exception());
    return true;
  }
}

bool Operation::end_by(Clock::time_point deadline) {
  for (weft::Request& request : flight_->requests) {
    if (!request.wait_for(deadline - Clock::now())) return false;
    source_ = request.status().source;
  }
  flight_->staging.finish();
  return true;
}

// A collective cannot be withdrawn, so the group is of no further use to any rank.
void Operation::time_out() {
  among_->revoke();
  throw weft::Error{weft::Errc::timeout,
                    c10::str("weft: ", name_, " timed out on rank ", int{among_->rank()},
                             " of its group, after ", limit_.count(), " ms")};
}

void Operation::fail(std::exception_ptr error) {
  try {
    std::rethrow_exception(error);
  } catch (const weft::Error& failure) {
    if (failure.code() >= weft::Errc::system) note_failure();
    error = as_torch_error(failure.what());
  } catch (...) {  // NOLINT(bugprone-empty-catch): PyTorch's own errors pass as they are
  }
  // Such a request may never end, and could still touch its tensors.
  if (std::ranges::any_of(flight_->requests, &weft::Request::active)) {
    static_cast<void>(new std::shared_ptr{flight_});
  }
  error_ = std::move(error);
  set(State::ended);
}

void Operation::notify(const std::function<void()>& on_end) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return state_ >= State::free; });
  if (state_ == State::ended) {
    lock.unlock();
    return on_end();
  }
  state_ = State::held;
  lock.unlock();
  const auto take_back = [self = shared_from_this(), on_end](weft::Request& ended) {
    self->flight_->requests.front() = std::move(ended);
    self->set(State::free);
    on_end();
  };
  try {
    flight_->requests.front().then(weft::RunIn::engine, take_back);
  } catch (const weft::Error&) {  // the job has ended
    fail(std::current_exception());
    on_end();
  }
}

Operation::State Operation::state() const {
  const std::lock_guard lock{mutex_};
  return state_;
}

void Operation::set(State state) {
  const std::lock_guard lock{mutex_};
  state_ = state;
  changed_.notify_all();
}

}  // namespace weft_torch
