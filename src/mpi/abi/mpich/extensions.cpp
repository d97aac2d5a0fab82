// What MPICH adds to MPI for its C++ bindings, which programs bring along.
#include "mpi/entry.hpp"
#include "mpi/errhandler.hpp"
#include "mpi/operator.hpp"

extern "C" {

using MPII_Op_proxy = void(void* in, void* inout, int count, MPI_Datatype datatype,
                           MPI_User_function* function);
int MPII_Op_set_cxx(MPI_Op op, MPII_Op_proxy* proxy);

/// `kind` is 0 for a communicator, 2 for a window, and 1 for a file, whose handle is an `MPI_File`.
using MPII_Errhandler_proxy = void(int kind, int* handle, int* errorcode, void (*function)());
int MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, MPII_Errhandler_proxy* proxy);
}

MpichSymbols weft_mpich_symbols;

namespace weft::mpi {

WEFT_MPI(MPII_Op_set_cxx, Op& op, MPII_Op_proxy* proxy) {
  if (op.function == nullptr) fail(MPI_ERR_OP, "op was not made by MPI_Op_create");
  not_null(proxy, "proxy");
  const auto call = [proxy, function = op.function](void* in, void* inout, int count,
                                                    MPI_Datatype datatype) {
    proxy(in, inout, count, datatype, function);
  };
  op.core = user_operator(call, op.core->is_commutative());
}

WEFT_MPI_ANY_TIME(MPII_Errhandler_set_cxx, Errhandler& errhandler, MPII_Errhandler_proxy* proxy) {
  const bool is_file = errhandler.owner_kind == abi::Kind::file;
  const int kind = errhandler.owner_kind == abi::Kind::window ? 2 : int{is_file};
  errhandler.function = [call = not_null(proxy, "proxy"), kind, given = errhandler.given](
                            abi::AnyHandle* owner, int* code) {
    auto* file = abi::handle_from<MPI_File>(abi::bits_of(*owner));
    call(kind, kind == 1 ? reinterpret_cast<int*>(&file) : owner, code, given);
  };
}

}  // namespace weft::mpi
