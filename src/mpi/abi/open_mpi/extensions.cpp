// What Open MPI adds to MPI for its C++ bindings, which programs bring along.
#include "mpi/entry.hpp"
#include "mpi/language_hooks.hpp"
#include "mpi/operator.hpp"

OpenMpiSymbols weft_open_mpi_symbols;

namespace weft::mpi {

WEFT_MPI(MPII_Op_set_cxx_callback, Op& op, Procedure* callback) {
  using Intercept = void(void* in, void* inout, int* count, MPI_Datatype* datatype, Procedure*);
  if (op.function == nullptr) fail(MPI_ERR_OP, "op was not made by MPI_Op_create");
  auto* const intercept = reinterpret_cast<Intercept*>(reinterpret_cast<Procedure*>(op.function));
  const auto call = [=](void* in, void* inout, int count, MPI_Datatype datatype) {
    intercept(in, inout, &count, &datatype, callback);
  };
  op.core = user_operator(call, op.core->is_commutative());
}

}  // namespace weft::mpi
