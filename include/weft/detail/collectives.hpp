// The arguments of every collective. `Communicator` offers each in three forms, as in `allreduce`,
// `iallreduce` and `persistent_allreduce`. An overload with one buffer works in place if it can,
// and else gives its result as a value.
#pragma once

#include <weft/detail/arguments.hpp>
#include <weft/detail/collective_record.hpp>
#include <weft/detail/combiner.hpp>
#include <weft/detail/results.hpp>
#include <weft/export.hpp>
#include <weft/request.hpp>
#include <weft/types.hpp>

#include <type_traits>
#include <utility>
#include <vector>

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

/// Whether the result has as many values as the input.
constexpr bool keeps_shape(Kind kind) {
  return impl::record_of(kind).input == impl::CollectiveRecord::Blocks::one &&
         impl::record_of(kind).output == impl::CollectiveRecord::Blocks::one;
}

struct Reducer {
  const Combiner* combiner = nullptr;
  /// The result is then divided by the number of ranks.
  bool averages = false;
};

struct CollectiveArguments {
  const char* call;
  Kind kind;
  Rank root;
  /// Null in place.
  const Operand* input;
  const Operand& output;
  Reducer reducer;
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

  [[nodiscard]] const char* call() const { return call_; }

  WEFT_INLINE Result barrier() const { return issue(Kind::barrier, {}, nullptr, {}); }
  WEFT_INLINE Result fanin(RankArgument root) const {
    return issue(Kind::fanin, root, nullptr, {});
  }
  WEFT_INLINE Result fanout(RankArgument root) const {
    return issue(Kind::fanout, root, nullptr, {});
  }

  template <class Data>
  WEFT_INLINE auto bcast(Data&& data, RankArgument root) const {
    if constexpr (is_serialized<Data> && form != Form::persistent) {
      return SerializedCalls<form>::bcast(*this, among_, data, root);
    } else if constexpr (is_writable<Data> || form == Form::persistent) {
      return issue(Kind::bcast, root, nullptr, output<form, Data>(data));
    } else {
      return giving<form, Owned<Data>>(std::forward<Data>(data), [&](const auto& in, auto& result) {
        if constexpr (std::is_same_v<Owned<Data>, std::remove_cvref_t<Data>>) {
          result = in;
        } else {
          result.assign(std::ranges::begin(in), std::ranges::end(in));
        }
        return bcast(as_output(result), root);
      });
    }
  }

  template <class In, class Out, class Op>
  WEFT_INLINE auto reduce(In&& in, Out&& out, const Op& op, RankArgument root) const {
    return combine<Kind::reduce, In, Out, Op>(in, out, op, root);
  }
  template <class Data, class Op>
  WEFT_INLINE decltype(auto) reduce(Data&& data, const Op& op, RankArgument root) const {
    return combine_one<Kind::reduce, Op>(std::forward<Data>(data), op, root);
  }

  template <class In, class Out, class Op>
  WEFT_INLINE auto allreduce(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::allreduce, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  WEFT_INLINE decltype(auto) allreduce(Data&& data, const Op& op) const {
    return combine_one<Kind::allreduce, Op>(std::forward<Data>(data), op);
  }

  template <class In, class Out, class Op>
  WEFT_INLINE auto scan(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::scan, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  WEFT_INLINE decltype(auto) scan(Data&& data, const Op& op) const {
    return combine_one<Kind::scan, Op>(std::forward<Data>(data), op);
  }

  template <class In, class Out, class Op>
  WEFT_INLINE auto exscan(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::exscan, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  WEFT_INLINE decltype(auto) exscan(Data&& data, const Op& op) const {
    return combine_one<Kind::exscan, Op>(std::forward<Data>(data), op);
  }

  template <class In, class Out, class Op>
  WEFT_INLINE auto reduce_scatter(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::reduce_scatter_block, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  WEFT_INLINE decltype(auto) reduce_scatter(Data&& data, const Op& op) const {
    return combine_one<Kind::reduce_scatter_block, Op>(std::forward<Data>(data), op);
  }

  template <class In, class Out, class Op>
  WEFT_INLINE auto reduce_scatterv(In&& in, Out&& out, const Op& op) const {
    return combine<Kind::reduce_scatter, In, Out, Op>(in, out, op);
  }
  template <class Data, class Op>
  WEFT_INLINE decltype(auto) reduce_scatterv(Data&& data, const Op& op) const {
    return combine_one<Kind::reduce_scatter, Op>(std::forward<Data>(data), op);
  }

  template <class In, class Out>
  WEFT_INLINE auto gather(In&& in, Out&& out, RankArgument root) const {
    return transfer<Kind::gather, In, Out>(in, out, root);
  }
  template <class Data>
  WEFT_INLINE auto gather(Data&& data, RankArgument root) const {
    return transfer_one<Kind::gather>(std::forward<Data>(data), root);
  }

  template <class In, class Out>
  WEFT_INLINE auto gatherv(In&& in, Out&& out, RankArgument root) const {
    return transfer<Kind::gatherv, In, Out>(in, out, root);
  }
  template <class Data>
  WEFT_INLINE auto gatherv(Data&& data, RankArgument root) const {
    return transfer_one<Kind::gatherv>(std::forward<Data>(data), root);
  }

  template <class In, class Out>
  WEFT_INLINE auto scatter(In&& in, Out&& out, RankArgument root) const {
    return transfer<Kind::scatter, In, Out>(in, out, root);
  }
  template <class Data>
  WEFT_INLINE auto scatter(Data&& data, RankArgument root) const {
    return transfer_one<Kind::scatter>(std::forward<Data>(data), root);
  }

  template <class In, class Out>
  WEFT_INLINE auto scatterv(In&& in, Out&& out, RankArgument root) const {
    return transfer<Kind::scatterv, In, Out>(in, out, root);
  }
  template <class Data>
  WEFT_INLINE auto scatterv(Data&& data, RankArgument root) const {
    return transfer_one<Kind::scatterv>(std::forward<Data>(data), root);
  }

  template <class In, class Out>
  WEFT_INLINE auto allgather(In&& in, Out&& out) const {
    return transfer<Kind::allgather, In, Out>(in, out);
  }
  template <class Data>
  WEFT_INLINE auto allgather(Data&& data) const {
    return transfer_one<Kind::allgather>(std::forward<Data>(data));
  }

  template <class In, class Out>
  WEFT_INLINE auto allgatherv(In&& in, Out&& out) const {
    return transfer<Kind::allgatherv, In, Out>(in, out);
  }
  template <class Data>
  WEFT_INLINE auto allgatherv(Data&& data) const {
    return transfer_one<Kind::allgatherv>(std::forward<Data>(data));
  }

  template <class In, class Out>
  WEFT_INLINE auto alltoall(In&& in, Out&& out) const {
    return transfer<Kind::alltoall, In, Out>(in, out);
  }
  template <class Data>
  WEFT_INLINE auto alltoall(Data&& data) const {
    return transfer_one<Kind::alltoall>(std::forward<Data>(data));
  }

  template <class In, class Out>
  WEFT_INLINE auto alltoallv(In&& in, Out&& out) const {
    return transfer<Kind::alltoallv, In, Out>(in, out);
  }
  template <class Data>
  WEFT_INLINE auto alltoallv(Data&& data) const {
    return transfer_one<Kind::alltoallv>(std::forward<Data>(data));
  }

  template <class In, class Out>
  WEFT_INLINE auto neighbor_allgather(In&& in, Out&& out) const {
    return transfer<Kind::neighbor_allgather, In, Out>(in, out);
  }

  template <class In, class Out>
  WEFT_INLINE auto neighbor_allgatherv(In&& in, Out&& out) const {
    return transfer<Kind::neighbor_allgatherv, In, Out>(in, out);
  }

  template <class In, class Out>
  WEFT_INLINE auto neighbor_alltoall(In&& in, Out&& out) const {
    return transfer<Kind::neighbor_alltoall, In, Out>(in, out);
  }

  template <class In, class Out>
  WEFT_INLINE auto neighbor_alltoallv(In&& in, Out&& out) const {
    return transfer<Kind::neighbor_alltoallv, In, Out>(in, out);
  }

  template <Kind kind, class In, class Out>
  WEFT_INLINE Result transfer(In& in, Out& out, Rank root = {}, Reducer reducer = {}) const {
    if constexpr (is_serialized<In> && is_serialized<Out> && form != Form::persistent &&
                  !impl::is_reduction(kind)) {
      return SerializedCalls<form>::template transfer<kind>(*this, among_, in, out, root);
    } else {
      require_same_values<In, Out>();
      const Operand from = input<form, In, input_parts(kind)>(in);
      return issue(kind, root, &from, output<form, Out, output_parts(kind)>(out), reducer);
    }
  }

 private:
  template <Kind kind, class Data>
  static constexpr bool is_in_place() {
    constexpr bool gathers = impl::record_of(kind).input != impl::record_of(kind).output &&
                             impl::record_of(kind).input == impl::CollectiveRecord::Blocks::one;
    if (form == Form::persistent || is_serialized<Data>) return true;
    if (!impl::has_equal_blocks(kind) && wrapper_of<Data> != Wrapper::blocks) return false;
    return is_writable<Data> && !(gathers && SingleValue<Data>);
  }

  template <Kind kind, class Data>
  WEFT_INLINE auto transfer_one(Data&& data, Rank root = {}, Reducer reducer = {}) const {
    if constexpr (is_in_place<kind, Data>()) {
      constexpr Parts parts = impl::has_equal_blocks(kind) ? Parts::whole : Parts::blocks;
      return issue(kind, root, nullptr, in_place<form, Data, parts>(data), reducer);
    } else if constexpr (wrapper_of<Data> == Wrapper::buckets && kind == Kind::alltoallv) {
      using All = std::vector<std::vector<ValueOf<Data>>>;
      return giving<form, All>(std::forward<Data>(data), [&](const auto& in, All& result) {
        const auto out = buckets(result);
        return transfer<kind, decltype(in), decltype((out))>(in, out);
      });
    } else if constexpr (Resizable<Owned<Data>> && keeps_shape(kind) && kind != Kind::reduce) {
      return giving<form, Owned<Data>>(std::forward<Data>(data), [&](const auto& in, auto& result) {
        result.resize(std::size(in));
        return transfer<kind, decltype(in), decltype(result)>(in, result, root, reducer);
      });
    } else {
      using Value = std::conditional_t<keeps_shape(kind), Owned<Data>, std::vector<ValueOf<Data>>>;
      return giving<form, Value>(std::forward<Data>(data), [&](const auto& in, Value& result) {
        auto&& out = as_output(result);
        return transfer<kind, decltype(in), decltype((out))>(in, out, root, reducer);
      });
    }
  }

  template <Kind kind, class Op>
  static Reducer reducer_of(const Combiner& combiner) {
    if constexpr (impl::record_of(kind).reduces != impl::CollectiveRecord::Reduces::all_ranks) {
      require_no_average<Op>();
    }
    return {&combiner, std::is_same_v<Op, Average>};
  }

  template <Kind kind, class In, class Out, class Op>
  WEFT_INLINE Result combine(In& in, Out& out, Held<Op> op, Rank root = {}) const {
    const Combiner& combiner = combiner_of<form, ValueOf<Out>>(op);
    return transfer<kind, In, Out>(in, out, root, reducer_of<kind, Op>(combiner));
  }

  /// In place, a blocking call on a single value also returns it.
  template <Kind kind, class Op, class Data>
  WEFT_INLINE decltype(auto) combine_one(Data&& data, Held<Op> op, Rank root = {}) const {
    const Combiner& combiner = combiner_of<form, ValueOf<Data>>(op);
    const Reducer reducer = reducer_of<kind, Op>(combiner);
    if constexpr (form == Form::blocking && keeps_shape(kind) && is_in_place<kind, Data>() &&
                  SingleValue<Data>) {
      transfer_one<kind>(data, root, reducer);
      return data;
    } else {
      return transfer_one<kind>(std::forward<Data>(data), root, reducer);
    }
  }

  WEFT_INLINE Result issue(Kind kind, Rank root, const Operand* in, const Operand& out,
                           Reducer reducer = {}) const {
    const CollectiveArguments arguments{call_, kind, root, in, out, reducer};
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
