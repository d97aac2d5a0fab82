// An operation as PyTorch sees it.
#pragma once

#include <torch/csrc/distributed/c10d/Work.hpp>

#include "operation.hpp"
#include "sequencer.hpp"

namespace weft_torch {

class Work final : public c10d::Work {
 public:
  Work(int rank, c10d::OpType type, std::shared_ptr<Operation> operation,
       std::shared_ptr<Sequencer> sequencer)
      : c10d::Work{rank, type},
        operation_{std::move(operation)},
        sequencer_{std::move(sequencer)} {}
  /// The operation goes on.
  ~Work() override;

  bool isCompleted() override { return operation_->wait_for({}); }
  bool isSuccess() const override { return !operation_->error(); }
  std::exception_ptr exception() const override { return operation_->error(); }
  int sourceRank() const override { return operation_->source(); }
  Tensors result() override;
  /// A limit that is given here leaves the operation running.
  bool wait(Milliseconds timeout) override;
  c10::intrusive_ptr<c10::ivalue::Future> getFuture() override;

 private:
  /// Runs `last` on the sequencer's thread, once the operation has ended.
  void after_end(std::function<void(Operation&)> last);

  std::shared_ptr<Operation> operation_;
  std::shared_ptr<Sequencer> sequencer_;
  c10::intrusive_ptr<c10::ivalue::Future> future_;
};

}  // namespace weft_torch
