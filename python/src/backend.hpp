// A process group of torch.distributed, on a communicator.
#pragma once

#include <torch/csrc/distributed/c10d/Backend.hpp>

#include <atomic>

#include "operation.hpp"
#include "sequencer.hpp"

namespace weft_torch {

class Backend final : public c10d::Backend {
  using WorkPtr = c10::intrusive_ptr<c10d::Work>;
  using Lists = std::vector<Tensors>;
  using Splits = std::vector<std::int64_t>;

 public:
  Backend(const c10d::DistributedBackendOptions& options, bool (*is_handling_exception)());
  ~Backend() override;

  const std::string getBackendName() const override { return "weft"; }
  void setTimeout(Milliseconds timeout) override { limit_ = timeout; }
  void setSequenceNumberForGroup() override {}
  std::uint64_t getSequenceNumberForGroup() override { return collectives_; }
  void shutdown() override;
  void abort() override;

  bool supportsTensorAlloc(c10::DeviceIndex /*device*/) override { return true; }
  at::Tensor allocateTensor(long size, at::TensorOptions options) override;

  WorkPtr broadcast(Tensors& tensors, const c10d::BroadcastOptions& options) override;
  WorkPtr allreduce(Tensors& tensors, const c10d::AllreduceOptions& options) override;
  WorkPtr allreduce_sparse(Tensors& tensors, const c10d::AllreduceOptions& options) override;
  WorkPtr allreduce_coalesced(Tensors& tensors,
                              const c10d::AllreduceCoalescedOptions& options) override;
  WorkPtr reduce(Tensors& tensors, const c10d::ReduceOptions& options) override;
  WorkPtr allgather(Lists& outputs, Tensors& inputs,
                    const c10d::AllgatherOptions& options) override;
  WorkPtr _allgather_base(at::Tensor& output, at::Tensor& input,
                          const c10d::AllgatherOptions& options) override;
  WorkPtr allgather_coalesced(Lists& outputs, Tensors& inputs,
                              const c10d::AllgatherOptions& options) override;
  WorkPtr allgather_into_tensor_coalesced(Tensors& outputs, Tensors& inputs,
                                          const c10d::AllgatherOptions& options) override;
  WorkPtr gather(Lists& outputs, Tensors& inputs, const c10d::GatherOptions& options) override;
  WorkPtr scatter(Tensors& outputs, Lists& inputs, const c10d::ScatterOptions& options) override;
  WorkPtr reduce_scatter(Tensors& outputs, Lists& inputs,
                         const c10d::ReduceScatterOptions& options) override;
  WorkPtr _reduce_scatter_base(at::Tensor& output, at::Tensor& input,
                               const c10d::ReduceScatterOptions& options) override;
  WorkPtr reduce_scatter_tensor_coalesced(Tensors& outputs, Tensors& inputs,
                                          const c10d::ReduceScatterOptions& options) override;
  WorkPtr alltoall_base(at::Tensor& output, at::Tensor& input, Splits& output_splits,
                        Splits& input_splits, const c10d::AllToAllOptions& options) override;
  WorkPtr alltoall(Tensors& outputs, Tensors& inputs,
                   const c10d::AllToAllOptions& options) override;
  WorkPtr barrier(const c10d::BarrierOptions& options) override;
  WorkPtr send(Tensors& tensors, int destination, int tag) override;
  WorkPtr recv(Tensors& tensors, int source, int tag) override;
  WorkPtr recvAnysource(Tensors& tensors, int tag) override;

 private:
  /// What a call consists of: one start for each of Weft's calls.
  struct Call {
    Staging staging;
    std::vector<Operation::Start> starts;
  };

  WorkPtr issue(const char* name, c10d::OpType type, Milliseconds timeout, Call call);
  WorkPtr receive(Tensors& tensors, weft::Rank source, int tag, c10d::OpType type);
  void add_allreduce(Call& call, const at::Tensor& tensor, const c10d::ReduceOp& op) const;
  void add_allgather(Call& call, const Tensors& output, const at::Tensor& input) const;
  void add_allgather(Call& call, const at::Tensor& output, const at::Tensor& input) const;
  [[nodiscard]] weft::Rank checked(std::int64_t rank) const;
  void require_one_for_each_rank(const Tensors& list) const;

  std::shared_ptr<const weft::Communicator> ranks_;
  std::shared_ptr<Sequencer> sequencer_ = std::make_shared<Sequencer>();
  /// A message's future must not wait behind a collective.
  std::shared_ptr<Sequencer> message_sequencer_ = std::make_shared<Sequencer>();
  std::atomic<Milliseconds> limit_;
  std::atomic<std::uint64_t> collectives_ = 0;
  bool is_default_group_;
  std::atomic<bool> is_shut_down_ = false;
  bool (*is_handling_exception_)();
};

}  // namespace weft_torch
