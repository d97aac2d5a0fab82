#include "cli/bench/issue.hpp"

#include <weft/weft.hpp>

namespace weft::cli {
namespace {

#define WEFT_ISSUE(name, ...)                                             \
  (form == CallForm::blocking      ? (among.name(__VA_ARGS__), Request{}) \
   : form == CallForm::nonblocking ? among.i##name(__VA_ARGS__)           \
                                   : among.persistent_##name(__VA_ARGS__))

template <class Number>
std::span<Number> numbers_in(Workload::Buffer& buffer) {
  return {reinterpret_cast<Number*>(buffer.bytes.data()), buffer.bytes.size() / sizeof(Number)};
}

template <class Number>
Request issue_sum(const Communicator& among, Workload& workload, CallForm form) {
  const std::span<Number> in = numbers_in<Number>(workload.input());
  const std::span<Number> out = numbers_in<Number>(workload.output());
  switch (workload.shape().collective) {
    case impl::Collective::reduce:
      return WEFT_ISSUE(reduce, in, out, sum, workload.shape().root);
    case impl::Collective::allreduce:
      return WEFT_ISSUE(allreduce, in, out, sum);
    case impl::Collective::scan:
      return WEFT_ISSUE(scan, in, out, sum);
    case impl::Collective::exscan:
      return WEFT_ISSUE(exscan, in, out, sum);
    case impl::Collective::reduce_scatter_block:
      return WEFT_ISSUE(reduce_scatter, in, out, sum);
    default:
      return WEFT_ISSUE(reduce_scatterv, blocks(in, workload.input().counts), out, sum);
  }
}

Request issue_reduction(const Communicator& among, Workload& workload, CallForm form) {
  switch (workload.shape().type->id) {
    case NumberType::Id::int32:
      return issue_sum<std::int32_t>(among, workload, form);
    case NumberType::Id::int64:
      return issue_sum<std::int64_t>(among, workload, form);
    case NumberType::Id::float16:
      return issue_sum<float16>(among, workload, form);
    case NumberType::Id::bfloat16:
      return issue_sum<bfloat16>(among, workload, form);
    case NumberType::Id::float32:
      return issue_sum<float>(among, workload, form);
    case NumberType::Id::float64:
      return issue_sum<double>(among, workload, form);
  }
  __builtin_unreachable();
}

}  // namespace

Request issue(const Communicator& among, Workload& workload, CallForm form) {
  using enum impl::Collective;
  auto& [in, in_counts] = workload.input();
  auto& [out, out_counts] = workload.output();
  const Rank root = workload.shape().root;
  switch (workload.shape().collective) {
    case barrier:
      return WEFT_ISSUE(barrier, );
    case fanin:
      return WEFT_ISSUE(fanin, root);
    case fanout:
      return WEFT_ISSUE(fanout, root);
    case bcast:
      return WEFT_ISSUE(bcast, out, root);
    case gather:
      return WEFT_ISSUE(gather, in, out, root);
    case scatter:
      return WEFT_ISSUE(scatter, in, out, root);
    case allgather:
      return WEFT_ISSUE(allgather, in, out);
    case alltoall:
      return WEFT_ISSUE(alltoall, in, out);
    case neighbor_allgather:
      return WEFT_ISSUE(neighbor_allgather, in, out);
    case neighbor_alltoall:
      return WEFT_ISSUE(neighbor_alltoall, in, out);
    case gatherv:
      return WEFT_ISSUE(gatherv, in, blocks(out, out_counts), root);
    case scatterv:
      return WEFT_ISSUE(scatterv, blocks(in, in_counts), out, root);
    case allgatherv:
      return WEFT_ISSUE(allgatherv, in, blocks(out, out_counts));
    case alltoallv:
      return WEFT_ISSUE(alltoallv, blocks(in, in_counts), blocks(out, out_counts));
    case neighbor_allgatherv:
      return WEFT_ISSUE(neighbor_allgatherv, in, blocks(out, out_counts));
    case neighbor_alltoallv:
      return WEFT_ISSUE(neighbor_alltoallv, blocks(in, in_counts), blocks(out, out_counts));
    default:
      return issue_reduction(among, workload, form);
  }
}

#undef WEFT_ISSUE

}  // namespace weft::cli
