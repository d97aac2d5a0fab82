// The arguments of every collective. `Communicator` offers each in three forms, as in `allreduce`,
// `iallreduce` and `persistent_allreduce`. An overload with one buffer works in place.
#pragma once

#include <weft/detail/arguments.hpp>
#include <weft/detail/collective_record.hpp>
#include <weft/detail/combiner.hpp>
#include <weft/export.hpp>
#include <weft/request.hpp>
#include <weft/types.hpp>

#include <type_traits>

namespace weft {
class Communicator;
}

namespace weft::detail {

using Kind = impl::Collective;

/// Whether a buffer of so many blocks comes with their sizes.
constexpr Parts parts_of(Kind kind, impl::CollectiveRecord::Blocks blocks) {
  return Parts{!impl::has_equal_blocks(kind) && blocks != impl::CollectiveRecord::Blocks::one};
}
constexpr Parts input_parts(Kind kind) { return parts_of(kind, impl::record_of(kind).input); }
constexpr Parts output_parts(Kind kind) { return parts_of(kind, impl::record_of(kind).output); }

struct CollectiveArguments {
  const char* call;
  Kind kind;
  Rank root;
  /// Null in place.
  const Operand* input;
  const Operand& output;
  const Combiner* combiner;
};

WEFT_EXPORT void run_collective(const Communicator& among, const CollectiveArguments& arguments);
WEFT_EXPORT Request request_collective(const Communicator& among,
                                       const CollectiveArguments& arguments, Form form);

/// The one rank that says it is the root. Fails on every rank unless there is exactly one.
WEFT_EXPORT Rank find_root(const Communicator& among, const char* call, bool is_root);

template <Form form>
class Collectives {
 public:
  using Result = std::conditional_t<form == Form::blocking, void, Request>;

  Collectives(const Communicator& among, const char* call) : among_{among}, call_{call} {}

  Result barrier() const { return issue(Kind::barrier, {}, nullptr, {}); }
  Result fanin(Rank root) const { return issue(Kind::fanin, root, nullptr, {}); }
  Result fanout(Rank root) const { return issue(Kind::fanout, root, nullptr, {}); }

  template <class Data>
  Result bcast(Data&& data, Rank root) const {
    return issue(Kind::bcast, root, nullptr, output<form, Data>(data));
  }

  template <class In, class Out, class Op>
  Result reduce(In&& in, Out&& out, const Op& op, Rank root) const {
    return combine<Kind::reduce, In, Out, Op>(in, out, op, root);
  }
  template <class Data, class Op>
  Result reduce(Data&& data, const Op& op, Rank root) const {
    return combine_in_place<Kind::reduce, Data, Op>(data, op, root);
  }

  template <class In, class Out, class Op>
  Result allreduce(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::allreduce, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  Result allreduce(Data&& data, const Op& op) const {
    return combine_in_place<Kind::allreduce, Data, Op>(data, op);
  }

  template <class In, class Out, class Op>
  Result scan(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::scan, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  Result scan(Data&& data, const Op& op) const {
    return combine_in_place<Kind::scan, Data, Op>(data, op);
  }

  template <class In, class Out, class Op>
  Result exscan(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::exscan, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  Result exscan(Data&& data, const Op& op) const {
    return combine_in_place<Kind::exscan, Data, Op>(data, op);
  }

  template <class In, class Out, class Op>
  Result reduce_scatter(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::reduce_scatter_block, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  Result reduce_scatter(Data&& data, const Op& op) const {
    return combine_in_place<Kind::reduce_scatter_block, Data, Op>(data, op);
  }

  template <class In, class Out, class Op>
  Result reduce_scatterv(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::reduce_scatter, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  Result reduce_scatterv(Data&& data, const Op& op) const {
    return combine_in_place<Kind::reduce_scatter, Data, Op>(data, op);
  }

  template <class In, class Out>
  Result gather(In&& in, Out&& out, Rank root) const {
    return transfer<Kind::gather, In, Out>(in, out, root);
  }
  template <class Data>
  Result gather(Data&& data, Rank root) const {
    return transfer_in_place<Kind::gather, Data>(data, root);
  }

  template <class In, class Out>
  Result gatherv(In&& in, Out&& out, Rank root) const {
    return transfer<Kind::gatherv, In, Out>(in, out, root);
  }
  template <class Data>
  Result gatherv(Data&& data, Rank root) const {
    return transfer_in_place<Kind::gatherv, Data>(data, root);
  }

  template <class In, class Out>
  Result scatter(In&& in, Out&& out, Rank root) const {
    return transfer<Kind::scatter, In, Out>(in, out, root);
  }
  template <class Data>
  Result scatter(Data&& data, Rank root) const {
    return transfer_in_place<Kind::scatter, Data>(data, root);
  }

  template <class In, class Out>
  Result scatterv(In&& in, Out&& out, Rank root) const {
    return transfer<Kind::scatterv, In, Out>(in, out, root);
  }
  template <class Data>
  Result scatterv(Data&& data, Rank root) const {
    return transfer_in_place<Kind::scatterv, Data>(data, root);
  }

  template <class In, class Out>
  Result allgather(In&& in, Out&& out) const {
    return transfer<Kind::allgather, In, Out>(in, out);
  }
  template <class Data>
  Result allgather(Data&& data) const {
    return transfer_in_place<Kind::allgather, Data>(data);
  }

  template <class In, class Out>
  Result allgatherv(In&& in, Out&& out) const {
    return transfer<Kind::allgatherv, In, Out>(in, out);
  }
  template <class Data>
  Result allgatherv(Data&& data) const {
    return transfer_in_place<Kind::allgatherv, Data>(data);
  }

  template <class In, class Out>
  Result alltoall(In&& in, Out&& out) const {
    return transfer<Kind::alltoall, In, Out>(in, out);
  }
  template <class Data>
  Result alltoall(Data&& data) const {
    return transfer_in_place<Kind::alltoall, Data>(data);
  }

  template <class In, class Out>
  Result alltoallv(In&& in, Out&& out) const {
    return transfer<Kind::alltoallv, In, Out>(in, out);
  }
  template <class Data>
  Result alltoallv(Data&& data) const {
    return transfer_in_place<Kind::alltoallv, Data>(data);
  }

  template <class In, class Out>
  Result neighbor_allgather(In&& in, Out&& out) const {
    return transfer<Kind::neighbor_allgather, In, Out>(in, out);
  }

  template <class In, class Out>
  Result neighbor_allgatherv(In&& in, Out&& out) const {
    return transfer<Kind::neighbor_allgatherv, In, Out>(in, out);
  }

  template <class In, class Out>
  Result neighbor_alltoall(In&& in, Out&& out) const {
    return transfer<Kind::neighbor_alltoall, In, Out>(in, out);
  }

  template <class In, class Out>
  Result neighbor_alltoallv(In&& in, Out&& out) const {
    return transfer<Kind::neighbor_alltoallv, In, Out>(in, out);
  }

 private:
  template <Kind kind, class In, class Out>
  Result transfer(In& in, Out& out, Rank root = {}, const Combiner* combiner = nullptr) const {
    require_same_values<In, Out>();
    const Operand from = input<form, In, input_parts(kind)>(in);
    return issue(kind, root, &from, output<form, Out, output_parts(kind)>(out), combiner);
  }

  template <Kind kind, class Data>
  Result transfer_in_place(Data& data, Rank root = {}, const Combiner* combiner = nullptr) const {
    constexpr Parts parts = impl::has_equal_blocks(kind) ? Parts::whole : Parts::blocks;
    return issue(kind, root, nullptr, in_place<form, Data, parts>(data), combiner);
  }

  template <Kind kind, class In, class Out, class Op>
  Result combine(In& in, Out& out, Held<Op> op, Rank root = {}) const {
    const Combiner& combiner = combiner_of<form, ValueOf<Out>>(op);
    return transfer<kind, In, Out>(in, out, root, &combiner);
  }

  template <Kind kind, class Data, class Op>
  Result combine_in_place(Data& data, Held<Op> op, Rank root = {}) const {
    const Combiner& combiner = combiner_of<form, ValueOf<Data>>(op);
    return transfer_in_place<kind, Data>(data, root, &combiner);
  }

  Result issue(Kind kind, Rank root, const Operand* in, const Operand& out,
               const Combiner* combiner = nullptr) const {
    const CollectiveArguments arguments{call_, kind, root, in, out, combiner};
    if constexpr (form == Form::blocking) {
      run_collective(among_, arguments);
    } else {
      return request_collective(among_, arguments, form);
    }
  }

  const Communicator& among_;
  const char* call_;
};

}  // namespace weft::detail
