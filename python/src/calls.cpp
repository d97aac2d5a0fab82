// Each of PyTorch's calls as Weft's. All are nonblocking, so that a time limit can end the wait.
#include <ATen/ATen.h>

#include <algorithm>

#include "backend.hpp"
#include "reductions.hpp"

namespace weft_torch {
namespace {

using c10d::OpType;
using weft::Communicator;

/// PyTorch's lists are for a process with several GPUs.
template <class T>
T& only(std::vector<T>& list) {
  TORCH_CHECK_VALUE(list.size() == 1, "weft: a call takes one tensor of each rank, not ",
                    list.size());
  return list.front();
}

void require_pairs(const Tensors& outputs, const Tensors& inputs) {
  TORCH_CHECK_VALUE(outputs.size() == inputs.size(), "weft: there are ", inputs.size(),
                    " inputs, but ", outputs.size(), " outputs");
}

void require_blocks(const at::Tensor& whole, const at::Tensor& block, int ranks) {
  TORCH_CHECK_VALUE(whole.numel() == block.numel() * ranks, "weft: a tensor of ", whole.numel(),
                    " elements does not hold ", ranks, " blocks of ", block.numel());
}

/// Splits count rows, and none means equal blocks.
std::vector<std::size_t> block_bytes(const std::vector<std::int64_t>& splits,
                                     const at::Tensor& tensor, int ranks) {
  c10d::checkSplitSizes(splits, tensor, ranks);
  const std::size_t row = tensor.numel() == 0 ? 0 : tensor.nbytes() / tensor.size(0);
  std::vector<std::size_t> bytes(ranks, tensor.nbytes() / ranks);
  std::ranges::transform(splits, bytes.begin(), [&](std::int64_t rows) { return rows * row; });
  return bytes;
}

}  // namespace

Backend::WorkPtr Backend::broadcast(Tensors& tensors, const c10d::BroadcastOptions& options) {
  Call call;
  const weft::Rank root = checked(options.rootRank);
  const at::Tensor& tensor = only(tensors);
  const ByteSpan data =
      bytes_of(root == rank_ ? call.staging.input(tensor) : call.staging.output(tensor));
  call.staging.results = tensors;
  call.starts = {[=](const Communicator& among) { return among.ibcast(data, root); }};
  return issue("broadcast", OpType::BROADCAST, options.timeout, std::move(call));
}

void Backend::add_allreduce(Call& call, const at::Tensor& tensor, const c10d::ReduceOp& op) const {
  if (tensor.is_sparse() && tensor.is_cpu()) {
    std::ranges::move(sum_sparse(call.staging, tensor, op, size_), std::back_inserter(call.starts));
  } else {
    call.starts.push_back(weft_torch::reduce(call.staging, tensor, op, size_, {}, ranks_->rank()));
  }
}

Backend::WorkPtr Backend::allreduce(Tensors& tensors, const c10d::AllreduceOptions& options) {
  Call call;
  add_allreduce(call, only(tensors), options.reduceOp);
  return issue("all_reduce", OpType::ALLREDUCE, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::allreduce_sparse(Tensors& tensors,
                                           const c10d::AllreduceOptions& options) {
  return allreduce(tensors, options);
}

Backend::WorkPtr Backend::allreduce_coalesced(Tensors& tensors,
                                              const c10d::AllreduceCoalescedOptions& options) {
  Call call;
  for (const at::Tensor& tensor : tensors) add_allreduce(call, tensor, options.reduceOp);
  return issue("all_reduce_coalesced", OpType::ALLREDUCE_COALESCED, options.timeout,
               std::move(call));
}

Backend::WorkPtr Backend::reduce(Tensors& tensors, const c10d::ReduceOptions& options) {
  Call call;
  call.starts = {weft_torch::reduce(call.staging, only(tensors), options.reduceOp, size_,
                                    checked(options.rootRank), ranks_->rank())};
  return issue("reduce", OpType::REDUCE, options.timeout, std::move(call));
}

void Backend::add_allgather(Call& call, const Tensors& output, const at::Tensor& input) const {
  require_one_for_each_rank(output);
  std::vector<ByteSpan> blocks;
  for (const at::Tensor& block : output) {
    require_same_type(block, input);
    blocks.push_back(bytes_of(call.staging.output(block)));
  }
  call.starts.emplace_back(
      [blocks, own = bytes_of(call.staging.input(input))](const Communicator& among) {
        return among.iallgatherv(own, weft::buckets(blocks));
      });
}

// Always in place: FSDP's input lies in its output already, and all ranks must use one form.
void Backend::add_allgather(Call& call, const at::Tensor& output, const at::Tensor& input) const {
  require_same_type(output, input);
  require_blocks(output, input, size_);
  const ByteSpan own = bytes_of(call.staging.input(input));
  const ByteSpan all = bytes_of(call.staging.output(output));
  call.starts.emplace_back([=](const Communicator& among) {
    std::byte* const place = all.data() + among.rank() * own.size();
    if (place != own.data() && !own.empty()) std::memmove(place, own.data(), own.size());
    return among.iallgather(all);
  });
}

Backend::WorkPtr Backend::allgather(Lists& outputs, Tensors& inputs,
                                    const c10d::AllgatherOptions& options) {
  Call call;
  add_allgather(call, only(outputs), only(inputs));
  return issue("all_gather", OpType::ALLGATHER, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::_allgather_base(at::Tensor& output, at::Tensor& input,
                                          const c10d::AllgatherOptions& options) {
  Call call;
  add_allgather(call, output, input);
  return issue("all_gather_into_tensor", OpType::_ALLGATHER_BASE, options.timeout, std::move(call));
}

// Its outputs are by rank, and then by input.
Backend::WorkPtr Backend::allgather_coalesced(Lists& outputs, Tensors& inputs,
                                              const c10d::AllgatherOptions& options) {
  Call call;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    Tensors blocks;
    for (const Tensors& of_rank : outputs) {
      require_pairs(of_rank, inputs);
      blocks.push_back(of_rank[index]);
    }
    add_allgather(call, blocks, inputs[index]);
  }
  return issue("all_gather_coalesced", OpType::ALLGATHER_COALESCED, options.timeout,
               std::move(call));
}

Backend::WorkPtr Backend::allgather_into_tensor_coalesced(Tensors& outputs, Tensors& inputs,
                                                          const c10d::AllgatherOptions& options) {
  require_pairs(outputs, inputs);
  Call call;
  for (std::size_t index = 0; index < inputs.size(); ++index)
    add_allgather(call, outputs[index], inputs[index]);
  return issue("all_gather_into_tensor", OpType::COALESCED, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::gather(Lists& outputs, Tensors& inputs,
                                 const c10d::GatherOptions& options) {
  Call call;
  const weft::Rank root = checked(options.rootRank);
  const ByteSpan own = bytes_of(call.staging.input(only(inputs)));
  ByteSpan all;
  if (root == rank_) {
    require_one_for_each_rank(only(outputs));
    all = bytes_of(call.staging.outputs(only(outputs), only(inputs)));
  }
  call.starts = {[=](const Communicator& among) { return among.igather(own, all, root); }};
  return issue("gather", OpType::GATHER, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::scatter(Tensors& outputs, Lists& inputs,
                                  const c10d::ScatterOptions& options) {
  Call call;
  const weft::Rank root = checked(options.rootRank);
  const ByteSpan own = bytes_of(call.staging.output(only(outputs)));
  ByteSpan all;
  if (root == rank_) {
    require_one_for_each_rank(only(inputs));
    all = bytes_of(call.staging.inputs(only(inputs), only(outputs)));
  }
  call.starts = {[=](const Communicator& among) { return among.iscatter(all, own, root); }};
  return issue("scatter", OpType::SCATTER, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::reduce_scatter(Tensors& outputs, Lists& inputs,
                                         const c10d::ReduceScatterOptions& options) {
  require_one_for_each_rank(only(inputs));
  require_blocks(only(inputs)[rank_], only(outputs), 1);
  Call call;
  call.starts = {weft_torch::reduce_scatter(call.staging, only(outputs), only(inputs),
                                            options.reduceOp, size_)};
  return issue("reduce_scatter", OpType::REDUCE_SCATTER, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::_reduce_scatter_base(at::Tensor& output, at::Tensor& input,
                                               const c10d::ReduceScatterOptions& options) {
  Tensors outputs{output};
  Tensors inputs{input};
  return reduce_scatter_tensor_coalesced(outputs, inputs, options);
}

Backend::WorkPtr Backend::reduce_scatter_tensor_coalesced(
    Tensors& outputs, Tensors& inputs, const c10d::ReduceScatterOptions& options) {
  require_pairs(outputs, inputs);
  Call call;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    require_blocks(inputs[index], outputs[index], size_);
    call.starts.push_back(weft_torch::reduce_scatter(call.staging, outputs[index], {inputs[index]},
                                                     options.reduceOp, size_));
  }
  return issue("reduce_scatter_tensor", OpType::_REDUCE_SCATTER_BASE, options.timeout,
               std::move(call));
}

Backend::WorkPtr Backend::alltoall_base(at::Tensor& output, at::Tensor& input,
                                        Splits& output_splits, Splits& input_splits,
                                        const c10d::AllToAllOptions& options) {
  require_same_type(output, input);
  Call call;
  const ByteSpan to = bytes_of(call.staging.output(output));
  const ByteSpan from = bytes_of(call.staging.input(input));
  call.starts = {
      [from, to, sent = block_bytes(input_splits, input, size_),
       received = block_bytes(output_splits, output, size_),
       is_even = input_splits.empty() && output_splits.empty()](const Communicator& among) {
        return is_even ? among.ialltoall(from, to)
                       : among.ialltoallv(weft::blocks(from, sent), weft::blocks(to, received));
      }};
  return issue("all_to_all_single", OpType::ALLTOALL_BASE, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::alltoall(Tensors& outputs, Tensors& inputs,
                                   const c10d::AllToAllOptions& options) {
  require_one_for_each_rank(outputs);
  require_one_for_each_rank(inputs);
  Call call;
  std::vector<ByteSpan> to;
  std::vector<ByteSpan> from;
  for (const at::Tensor& block : outputs) to.push_back(bytes_of(call.staging.output(block)));
  for (const at::Tensor& block : inputs) from.push_back(bytes_of(call.staging.input(block)));
  call.starts = {[=](const Communicator& among) {
    return among.ialltoallv(weft::buckets(from), weft::buckets(to));
  }};
  return issue("all_to_all", OpType::ALLTOALL, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::barrier(const c10d::BarrierOptions& options) {
  Call call;
  call.starts = {[](const Communicator& among) { return among.ibarrier(); }};
  return issue("barrier", OpType::BARRIER, options.timeout, std::move(call));
}

Backend::WorkPtr Backend::send(Tensors& tensors, int destination, int tag) {
  Call call;
  call.starts = {
      [data = bytes_of(call.staging.input(only(tensors))), peer = checked(destination),
       tag](const Communicator& among) { return among.isend(data, peer, weft::Tag{tag}); }};
  return issue("send", OpType::SEND, c10d::kUnsetTimeout, std::move(call));
}

// A message may be shorter than its tensor, whose rest then stays.
Backend::WorkPtr Backend::receive(Tensors& tensors, weft::Rank source, int tag, OpType type) {
  Call call;
  call.starts = {
      [=, data = bytes_of(call.staging.in_place(only(tensors)))](const Communicator& among) {
        return among.ireceive(data, source, weft::Tag{tag});
      }};
  return issue("recv", type, c10d::kUnsetTimeout, std::move(call));
}

Backend::WorkPtr Backend::recv(Tensors& tensors, int source, int tag) {
  return receive(tensors, checked(source), tag, OpType::RECV);
}

Backend::WorkPtr Backend::recvAnysource(Tensors& tensors, int tag) {
  return receive(tensors, weft::any_source, tag, OpType::RECVANYSOURCE);
}

}  // namespace weft_torch
