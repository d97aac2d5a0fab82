// The arguments of a collective that the program defines. See <weft/plan.hpp>.
#pragma once

#include <weft/detail/arguments.hpp>
#include <weft/detail/combiner.hpp>
#include <weft/export.hpp>
#include <weft/request.hpp>

#include <functional>
#include <type_traits>

namespace weft {

class Communicator;
class PlanBuilder;

/// Writes down one rank's steps. It is called once, before the call that takes it returns.
using Algorithm = std::function<void(PlanBuilder&)>;

}  // namespace weft

namespace weft::detail {

struct OwnArguments {
  const char* call;
  const Algorithm& algorithm;
  /// Null in place.
  const Operand* input;
  const Operand& output;
  const Combiner* combiner;
};

/// The request of a blocking call is empty.
WEFT_EXPORT Request issue_own(const Communicator& among, const OwnArguments& arguments, Form form);

template <Form form>
class OwnCollective {
 public:
  using Result = std::conditional_t<form == Form::blocking, void, Request>;

  OwnCollective(const Communicator& among, const char* call) : among_{among}, call_{call} {}

  WEFT_INLINE Result run(const Algorithm& algorithm) const {
    return issue(algorithm, nullptr, {}, nullptr);
  }
  template <class In, class Out>
  WEFT_INLINE Result run(const Algorithm& algorithm, In&& in, Out&& out) const {
    return transfer<In, Out>(algorithm, in, out, nullptr);
  }
  template <class In, class Out, class Op>
  WEFT_INLINE Result run(const Algorithm& algorithm, In&& in, Out&& out, const Op& op) const {
    require_no_average<Op>();
    const Held<Op> held = op;
    const Combiner& combiner = combiner_of<form, ValueOf<Out>>(held);
    return transfer<In, Out>(algorithm, in, out, &combiner);
  }

  template <class Data>
  WEFT_INLINE Result run_in_place(const Algorithm& algorithm, Data&& data) const {
    return issue(algorithm, nullptr, in_place<form, Data>(data), nullptr);
  }
  template <class Data, class Op>
  WEFT_INLINE Result run_in_place(const Algorithm& algorithm, Data&& data, const Op& op) const {
    require_no_average<Op>();
    const Held<Op> held = op;
    const Combiner& combiner = combiner_of<form, ValueOf<Data>>(held);
    return issue(algorithm, nullptr, in_place<form, Data>(data), &combiner);
  }

 private:
  template <class In, class Out>
  WEFT_INLINE Result transfer(const Algorithm& algorithm, In& in, Out& out,
                              const Combiner* combiner) const {
    require_same_values<In, Out>();
    static_assert(!resizes<Out>, "weft: a plan cannot resize its output");
    const Operand from = input<form, In>(in);
    return issue(algorithm, &from, output<form, Out>(out), combiner);
  }

  WEFT_INLINE Result issue(const Algorithm& algorithm, const Operand* in, const Operand& out,
                           const Combiner* combiner) const {
    return static_cast<Result>(issue_own(among_, {call_, algorithm, in, out, combiner}, form));
  }

  const Communicator& among_;
  const char* call_;
};

}  // namespace weft::detail
