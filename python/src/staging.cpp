#include "staging.hpp"

#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <ranges>

namespace weft_torch {
namespace {

bool serves_as(const at::Tensor& tensor, Staging::Type type) {
  require_dense(tensor);
  return tensor.is_contiguous() && !tensor.is_conj() && !tensor.is_neg() &&
         type.value_or(tensor.scalar_type()) == tensor.scalar_type();
}

at::Tensor room_for(at::IntArrayRef sizes, const at::Tensor& like, Staging::Type type) {
  return at::empty(sizes, at::TensorOptions{}.dtype(type.value_or(like.scalar_type())));
}

/// Communication is no part of autograd's history, and may write to a parameter.
const at::Tensor& copy(const at::Tensor& target, const at::Tensor& source) {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  return target.copy_(source);
}

bool overlap(ByteSpan a, ByteSpan b) {
  return a.data() < b.data() + b.size() && b.data() < a.data() + a.size();
}

std::int64_t count_elements(const Tensors& blocks, const at::Tensor& like, bool may_differ) {
  std::int64_t count = 0;
  for (const at::Tensor& block : blocks) {
    require_dense(block);
    TORCH_CHECK_TYPE(block.scalar_type() == like.scalar_type(), "weft: the list has a tensor of ",
                     block.scalar_type(), ", but the call is on ", like.scalar_type());
    TORCH_CHECK_VALUE(may_differ || block.numel() == like.numel(),
                      "weft: the list has a tensor of ", block.numel(),
                      " elements, but each block has ", like.numel());
    count += block.numel();
  }
  return count;
}

void for_each_part(const at::Tensor& flat, const Tensors& blocks, const auto& visit) {
  for (std::int64_t start = 0; const at::Tensor& block : blocks) {
    visit(flat.narrow(0, start, block.numel()).view(block.sizes()), block);
    start += block.numel();
  }
}

}  // namespace

void require_same_type(const at::Tensor& output, const at::Tensor& input) {
  TORCH_CHECK_TYPE(input.scalar_type() == output.scalar_type(), "weft: the input is of ",
                   input.scalar_type(), ", but the output of ", output.scalar_type());
}

void require_dense(const at::Tensor& tensor) {
  TORCH_CHECK_VALUE(tensor.is_cpu(), "weft: a tensor is on ", tensor.device(),
                    ", but Weft takes only CPU tensors; for GPUs, ask for \"cpu:weft,cuda:nccl\"");
  TORCH_CHECK_VALUE(tensor.layout() == at::kStrided, "weft: this call takes no tensor of layout ",
                    tensor.layout());
}

at::Tensor Staging::input(const at::Tensor& tensor, Type as) {
  const auto is_written = [&](ByteSpan bytes) { return overlap(bytes, bytes_of(tensor)); };
  if (serves_as(tensor, as) && std::ranges::none_of(written_, is_written)) return keep(tensor);
  return keep(copy(room_for(tensor.sizes(), tensor, as), tensor));
}

at::Tensor Staging::output(const at::Tensor& tensor, Type as) {
  return written(tensor, serves_as(tensor, as) ? tensor : room_for(tensor.sizes(), tensor, as));
}

at::Tensor Staging::in_place(const at::Tensor& tensor, Type as) {
  const at::Tensor staged = output(tensor, as);
  return staged.is_same(tensor) ? staged : copy(staged, tensor);
}

at::Tensor Staging::written(const at::Tensor& tensor, const at::Tensor& staged) {
  results.push_back(tensor);
  written_.push_back(bytes_of(staged));
  if (!staged.is_same(tensor)) afterwards([=] { copy(tensor, staged); });
  return staged;
}

at::Tensor Staging::inputs(const Tensors& blocks, const at::Tensor& like, Type as,
                           bool may_differ) {
  const at::Tensor flat = room_for({count_elements(blocks, like, may_differ)}, like, as);
  for_each_part(flat, blocks, copy);
  return keep(flat);
}

at::Tensor Staging::outputs(const Tensors& blocks, const at::Tensor& like) {
  at::Tensor flat = room_for({count_elements(blocks, like, false)}, like, {});
  results.insert(results.end(), blocks.begin(), blocks.end());
  afterwards([=] {
    for_each_part(flat, blocks, [](const auto& part, const auto& block) { copy(block, part); });
  });
  return flat;
}

void Staging::finish() {
  const at::AutoDispatchBelowADInplaceOrView below_autograd;
  for (const std::function<void()>& step : steps_ | std::views::reverse) step();
}

}  // namespace weft_torch
