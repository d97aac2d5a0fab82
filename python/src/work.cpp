#include "work.hpp"

namespace weft_torch {
namespace {

void complete(c10::ivalue::Future& future, const Operation& ended) {
  if (const std::exception_ptr error = ended.error()) return future.setError(error);
  future.markCompleted(c10::IValue{ended.results()});
}

}  // namespace

Work::~Work() {
  if (!future_ && !operation_->has_ended()) after_end([](Operation&) {});
}

Tensors Work::result() {
  TORCH_CHECK(isCompleted(), "weft: the work has no result yet; wait for it first");
  return operation_->results();
}

bool Work::wait(Milliseconds timeout) {
  TORCH_CHECK(
      !sequencer_->is_own_thread() || operation_->has_started(),
      "weft: a future's callback cannot wait for a collective that was started after its own");
  if (timeout == kNoTimeout) {
    operation_->wait();
  } else if (!operation_->wait_for(timeout)) {
    C10_THROW_ERROR(DistBackendError, c10::str("weft: the wait timed out after ", timeout.count(),
                                               " ms; the operation goes on"));
  }
  if (const std::exception_ptr error = operation_->error()) std::rethrow_exception(error);
  synchronize();
  return true;
}

// Only a program that asks for a future pays for a second thread.
c10::intrusive_ptr<c10::ivalue::Future> Work::getFuture() {
  const std::lock_guard lock{mutex_};
  if (future_) return future_;
  future_ = c10::make_intrusive<c10::ivalue::Future>(c10::ListType::ofTensors());
  if (operation_->has_ended()) {
    complete(*future_, *operation_);
  } else {
    after_end([future = future_](const Operation& ended) { complete(*future, ended); });
  }
  return future_;
}

// Messages end in no order, so the thread must not wait for one.
void Work::after_end(std::function<void(Operation&)> last) {
  std::function<void()> task = [operation = operation_, last = std::move(last)] {
    operation->wait();
    last(*operation);
  };
  if (!c10d::isP2POp(opType_)) return sequencer_->add(std::move(task));
  operation_->notify([sequencer = sequencer_, task = std::move(task)] { sequencer->add(task); });
}

}  // namespace weft_torch
