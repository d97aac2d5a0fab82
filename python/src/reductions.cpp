#include "reductions.hpp"

#include <ATen/ATen.h>

#include <weft/float16.hpp>

#include <complex>
#include <cstdint>

namespace weft_torch {
namespace {

using c10d::ReduceOp;
using Start = Operation::Start;

/// Weft has no arithmetic on the narrowest types, and a sum of integers could wrap before it is
/// divided.
at::ScalarType working_type(at::ScalarType type, const ReduceOp& op) {
  if (at::isFloat8Type(type)) return at::kFloat;
  if (type == at::kComplexHalf) return at::kComplexFloat;
  return op.op_ == ReduceOp::AVG && at::isIntegralType(type, true) ? at::kLong : type;
}

template <class T>
std::span<T> values_of(const at::Tensor& dense) {
  return {static_cast<T*>(dense.data_ptr()), static_cast<std::size_t>(dense.numel())};
}

/// Gives `make(T{}, weft_op)`, or nothing if the operator is not defined for the type.
template <class T>
Start with_operator(const ReduceOp& op, const auto& make) {
  constexpr bool is_complex = requires(T value) { value.imag(); };
  const ReduceOp::RedOpType kind = op.op_;
  if constexpr (std::is_same_v<T, bool>) {
    if (kind == ReduceOp::BXOR) return make(T{}, weft::logical_xor);
    const bool is_and =
        kind == ReduceOp::PRODUCT || kind == ReduceOp::MIN || kind == ReduceOp::BAND;
    return is_and ? make(T{}, weft::logical_and) : make(T{}, weft::logical_or);
  } else {
    if (kind == ReduceOp::SUM || kind == ReduceOp::PREMUL_SUM) return make(T{}, weft::sum);
    if (kind == ReduceOp::PRODUCT) return make(T{}, weft::product);
    if constexpr (!is_complex) {
      if (kind == ReduceOp::MIN) return make(T{}, weft::min);
      if (kind == ReduceOp::MAX) return make(T{}, weft::max);
    }
    if constexpr (std::is_integral_v<T>) {
      if (kind == ReduceOp::AVG) return make(T{}, weft::sum);
      if (kind == ReduceOp::BAND) return make(T{}, weft::bit_and);
      if (kind == ReduceOp::BOR) return make(T{}, weft::bit_or);
      if (kind == ReduceOp::BXOR) return make(T{}, weft::bit_xor);
    } else {
      if (kind == ReduceOp::AVG) return make(T{}, weft::average);
    }
    return {};
  }
}

Start with_type(at::ScalarType type, const ReduceOp& op, const auto& make) {
  switch (type) {
#define WEFT_TYPE(name, T)   \
  case at::ScalarType::name: \
    return with_operator<T>(op, make);
    WEFT_TYPE(Bool, bool)
    WEFT_TYPE(Char, std::int8_t)
    WEFT_TYPE(Short, std::int16_t)
    WEFT_TYPE(Int, std::int32_t)
    WEFT_TYPE(Long, std::int64_t)
    WEFT_TYPE(Byte, std::uint8_t)
    WEFT_TYPE(UInt16, std::uint16_t)
    WEFT_TYPE(UInt32, std::uint32_t)
    WEFT_TYPE(UInt64, std::uint64_t)
    WEFT_TYPE(Half, weft::float16)
    WEFT_TYPE(BFloat16, weft::bfloat16)
    WEFT_TYPE(Float, float)
    WEFT_TYPE(Double, double)
    WEFT_TYPE(ComplexFloat, std::complex<float>)
    WEFT_TYPE(ComplexDouble, std::complex<double>)
#undef WEFT_TYPE
    default:
      return {};
  }
}

Start with_reduction(at::ScalarType type, const ReduceOp& op, const auto& make) {
  constexpr std::array names{"SUM",  "AVG", "PRODUCT", "MIN",        "MAX",
                             "BAND", "BOR", "BXOR",    "PREMUL_SUM", "UNUSED"};
  Start start = with_type(type, op, make);
  TORCH_CHECK_TYPE(start, "weft: ReduceOp.", names.at(op.op_), " is not defined for ", type);
  return start;
}

at::Tensor premultiplied(const at::Tensor& tensor, const ReduceOp& op) {
  if (op.op_ != ReduceOp::PREMUL_SUM) return tensor;
  const auto& given = dynamic_cast<const c10d::NCCLPreMulSumSupplement&>(*op.supplement_);
  return tensor.detach() * (given.tensor_factor.defined() ? given.tensor_factor.item()
                                                          : at::Scalar{given.double_factor});
}

void finish_average(Staging& staging, const at::Tensor& sums, const ReduceOp& op, int ranks) {
  if (op.op_ != ReduceOp::AVG || !at::isIntegralType(sums.scalar_type(), true)) return;
  staging.afterwards([=] { sums.div_(ranks, "trunc"); });
}

}  // namespace

Start reduce(Staging& staging, const at::Tensor& tensor, const ReduceOp& op, int ranks,
             std::optional<weft::Rank> root, weft::Rank self) {
  const at::ScalarType type = working_type(tensor.scalar_type(), op);
  const bool has_result = root.value_or(self) == self;
  const at::Tensor operand = premultiplied(tensor, op);
  const at::Tensor data =
      has_result ? staging.in_place(tensor, type) : staging.input(operand, type);
  if (!has_result) staging.results.push_back(tensor);
  if (has_result && !operand.is_same(tensor)) data.detach().copy_(operand);
  if (has_result) finish_average(staging, data, op, ranks);
  return with_reduction(type, op, [&]<class T>(T, auto weft_op) -> Start {
    return [values = values_of<T>(data), weft_op, root](const weft::Communicator& among) {
      return root ? among.ireduce(values, weft_op, *root) : among.iallreduce(values, weft_op);
    };
  });
}

Start reduce_scatter(Staging& staging, const at::Tensor& output, const Tensors& input,
                     const ReduceOp& op, int ranks) {
  require_same_type(output, input.front());
  const at::ScalarType type = working_type(output.scalar_type(), op);
  const at::Tensor out = staging.output(output, type);
  const at::Tensor whole =
      input.size() == 1 ? input.front() : staging.inputs(input, output, type, true);
  const at::Tensor in = staging.input(premultiplied(whole, op), type);
  finish_average(staging, out, op, ranks);
  std::vector<std::size_t> counts;
  for (const at::Tensor& block : input) counts.push_back(block.numel());
  if (std::ranges::count(counts, counts.front()) == std::ssize(counts)) counts.clear();
  return with_reduction(type, op, [&]<class T>(T, auto weft_op) -> Start {
    return [from = values_of<const T>(in), to = values_of<T>(out), weft_op,
            counts](const weft::Communicator& among) {
      return counts.empty() ? among.ireduce_scatter(from, to, weft_op)
                            : among.ireduce_scatterv(weft::blocks(from, counts), to, weft_op);
    };
  });
}

std::vector<Start> sum_sparse(Staging& staging, const at::Tensor& tensor, const ReduceOp& op,
                              int ranks) {
  TORCH_CHECK_VALUE(op.op_ == ReduceOp::SUM || op.op_ == ReduceOp::AVG,
                    "weft: a sparse tensor takes only ReduceOp.SUM and ReduceOp.AVG");
  struct Entries {
    std::vector<std::int64_t> indices;
    std::vector<std::byte> values;
  };
  const auto all = std::make_shared<Entries>();
  const at::Tensor own = tensor.detach().coalesce();
  const at::Tensor indices = staging.input(own.indices().t());
  const at::Tensor values = staging.input(own.values());
  staging.results.push_back(tensor);
  staging.afterwards([=, divisor = op.op_ == ReduceOp::AVG ? ranks : 1] {
    std::vector<std::int64_t> shape = values.sizes().vec();
    shape[0] = std::ssize(all->indices) / own.sparse_dim();
    const at::Tensor gathered = at::empty(shape, values.options());
    TORCH_CHECK(gathered.nbytes() == all->values.size(),
                "weft: the ranks' sparse tensors differ in shape");
    std::ranges::copy(all->values, bytes_of(gathered).begin());
    const at::Tensor places = at::tensor(all->indices).view({shape[0], own.sparse_dim()}).t();
    at::_validate_sparse_coo_tensor_args(places, gathered, own.sizes());
    const at::Tensor sum = at::sparse_coo_tensor(places, gathered, own.sizes()).coalesce();
    tensor.copy_(divisor == 1 ? sum : sum / divisor);
  });
  return {[=](const weft::Communicator& among) {
            return among.iallgatherv(values_of<std::int64_t>(indices),
                                     weft::resizing(all->indices));
          },
          [=](const weft::Communicator& among) {
            return among.iallgatherv(bytes_of(values), weft::resizing(all->values));
          }};
}

}  // namespace weft_torch
