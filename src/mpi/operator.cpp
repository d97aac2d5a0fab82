// Predefined and user-defined reduction operators.
#include "mpi/operator.hpp"

#include <array>
#include <memory>
#include <utility>

#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

template <class Count>
std::shared_ptr<Op> make_op(void (*function)(void*, void*, Count*, MPI_Datatype*), int commute) {
  not_null(function, "function");
  const auto call = [function](void* in, void* inout, Count count, MPI_Datatype datatype) {
    function(in, inout, &count, &datatype);
  };
  return std::make_shared<Op>(Op{user_operator(call, commute != 0)});
}

}  // namespace

void predefine_operators() {
  using enum impl::OperatorKind;
  const auto all = std::to_array<std::pair<MPI_Op, impl::OperatorKind>>({
      {MPI_SUM, sum},
      {MPI_PROD, prod},
      {MPI_MIN, min},
      {MPI_MAX, max},
      {MPI_LAND, logical_and},
      {MPI_LOR, logical_or},
      {MPI_LXOR, logical_xor},
      {MPI_BAND, bit_and},
      {MPI_BOR, bit_or},
      {MPI_BXOR, bit_xor},
      {MPI_MINLOC, minloc},
      {MPI_MAXLOC, maxloc},
      {MPI_REPLACE, replace},
      {MPI_NO_OP, no_op},
  });
  for (const auto& [handle, kind] : all) {
    Op::table.predefine(handle, std::make_shared<Op>(Op{&impl::predefined(kind)}));
  }
}

void fail_one_sided_only(MPI_Op op) {
  fail(MPI_ERR_OP, "op is {}, which is only for one-sided operations",
       op == MPI_REPLACE ? "MPI_REPLACE" : "MPI_NO_OP");
}

WEFT_MPI(MPI_Op_create, MPI_User_function* function, int commute, MPI_Op& op) {
  const std::shared_ptr<Op> made = make_op(function, commute);
  made->function = function;
  op = Op::table.add(made);
}

WEFT_MPI(MPI_Op_create_c, MPI_User_function_c* function, int commute, MPI_Op& op) {
  op = Op::table.add(make_op(function, commute));
}

WEFT_MPI(MPI_Op_free, MPI_Op& op) {
  const impl::OperatorKind kind = Op::table.at(op, "op").core->kind();
  if (kind != impl::OperatorKind::user) {
    fail(MPI_ERR_OP, "op is the predefined operator {}, which cannot be freed", name(kind));
  }
  Op::table.remove(op, "op");
  op = MPI_OP_NULL;
}

WEFT_MPI(MPI_Op_commutative, const Op& op, int& commute) { commute = op.core->is_commutative(); }

WEFT_MPI_COUNTED(MPI_Reduce_local, const void* inbuf, void* inoutbuf, Count count,
                 MPI_Datatype datatype, MPI_Op op) {
  const impl::Reduction reduction = reduction_of(op, datatype);
  const impl::View in = checked_view(inbuf, count, *reduction.type(), "inbuf");
  const impl::View inout = checked_view(inoutbuf, count, *reduction.type(), "inoutbuf");
  if (inbuf == inoutbuf && in.size != 0) fail(MPI_ERR_BUFFER, "inbuf and inoutbuf are the same");
  reduction.apply(inout, in, inout);
}

}  // namespace weft::mpi
