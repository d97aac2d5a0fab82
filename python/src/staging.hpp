// Gives Weft the bytes of tensors: their own where they lie in a row, and else those of a copy.
#pragma once

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace weft_torch {

using Tensors = std::vector<at::Tensor>;
using ByteSpan = std::span<std::byte>;

inline ByteSpan bytes_of(const at::Tensor& dense) {
  return {static_cast<std::byte*>(dense.data_ptr()), dense.nbytes()};
}

/// Refuses a tensor that is not in this process's memory, or is not strided.
void require_dense(const at::Tensor& tensor);
void require_same_type(const at::Tensor& output, const at::Tensor& input);

/// What one call keeps until it has ended. Each function gives a contiguous tensor, of type `as` if
/// that is given.
class Staging {
 public:
  using Type = std::optional<at::ScalarType>;

  /// It overlaps none of the outputs that were staged before.
  at::Tensor input(const at::Tensor& tensor, Type as = {});
  at::Tensor output(const at::Tensor& tensor, Type as = {});
  at::Tensor in_place(const at::Tensor& tensor, Type as = {});
  /// One after another in a flat copy. All have the type and the number of elements of `like`, or
  /// with `may_differ` only the type.
  at::Tensor inputs(const Tensors& blocks, const at::Tensor& like, Type as = {},
                    bool may_differ = false);
  at::Tensor outputs(const Tensors& blocks, const at::Tensor& like);

  /// Steps run once the call has succeeded, the last first.
  void afterwards(std::function<void()> step) { steps_.push_back(std::move(step)); }
  void finish();

  /// What the program gets of the call.
  Tensors results;

 private:
  at::Tensor keep(at::Tensor tensor) { return kept_.emplace_back(std::move(tensor)); }
  at::Tensor written(const at::Tensor& tensor, const at::Tensor& staged);

  Tensors kept_;
  std::vector<ByteSpan> written_;
  std::vector<std::function<void()>> steps_;
};

}  // namespace weft_torch
