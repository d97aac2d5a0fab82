// PyTorch's types and operators as Weft's. Each function stages its tensors, and gives the start.
#pragma once

#include <torch/csrc/distributed/c10d/Types.hpp>

#include "operation.hpp"

namespace weft_torch {

/// To every rank, if there is no root.
Operation::Start reduce(Staging& staging, const at::Tensor& tensor, const c10d::ReduceOp& op,
                        int ranks, std::optional<weft::Rank> root, weft::Rank self);
/// `input` is one tensor with equal blocks, or one tensor for each rank.
Operation::Start reduce_scatter(Staging& staging, const at::Tensor& output, const Tensors& input,
                                const c10d::ReduceOp& op, int ranks);
/// Of a sparse tensor, as DDP has for an embedding. Every rank adds up all ranks' entries.
std::vector<Operation::Start> sum_sparse(Staging& staging, const at::Tensor& tensor,
                                         const c10d::ReduceOp& op, int ranks);

}  // namespace weft_torch
