// Handles of reduction operators.
#pragma once

#include "data/reduction.hpp"
#include "mpi/datatype.hpp"
#include "mpi/handle_table.hpp"

namespace weft::mpi {

struct Op {
  static inline constinit HandleTable<Op, MPI_Op, abi::Kind::op> table;

  impl::Ref<const impl::Operator> core;
  /// What MPI_Op_create was given, which the C++ bindings want back.
  MPI_User_function* function = nullptr;
};

void predefine_operators();

/// An operator that calls `function(in, inout, int count, MPI_Datatype)`.
template <class Function>
impl::Ref<const impl::Operator> user_operator(const Function& function, bool commutative) {
  return impl::make_ref<impl::Operator>(
      [function](const void* in, void* inout, std::size_t count, std::intptr_t cookie) {
        function(const_cast<void*>(in), inout, static_cast<int>(count),
                 abi::handle_from<MPI_Datatype>(static_cast<abi::HandleBits>(cookie)));
      },
      commutative);
}

[[noreturn, gnu::cold]] void fail_one_sided_only(MPI_Op op);

/// Fails unless both handles are valid, and the operator can reduce that datatype.
[[gnu::always_inline]] inline impl::Reduction reduction_of(MPI_Op op, MPI_Datatype datatype) {
  const impl::Datatype& type = committed_type(datatype);
  if (op == MPI_REPLACE || op == MPI_NO_OP) [[unlikely]] {
    fail_one_sided_only(op);
  }
  return {*Op::table.at(op, "op").core, type, abi::bits_of(datatype)};
}

}  // namespace weft::mpi
