// The variables that programs built against MPICH take from libweft.so.
#include "mpi/abi/mpich/symbols.hpp"

namespace {

int unweighted;
int no_weights;

bool is_ignored(const void* status) {
  return status == MPI_F_STATUS_IGNORE || status == MPI_F_STATUSES_IGNORE ||
         status == MPI_F08_STATUS_IGNORE || status == MPI_F08_STATUSES_IGNORE;
}

/// Runs before the constructor that loads the bindings.
[[gnu::constructor(101)]] void give_symbols() {
  weft_mpich_symbols = {&unweighted, &no_weights, MPIR_Dup_fn, is_ignored};
}

}  // namespace

extern "C" {

int* const MPI_UNWEIGHTED = &unweighted;
int* const MPI_WEIGHTS_EMPTY = &no_weights;

// The Fortran bindings point these at their own common blocks.
MPI_Fint* MPI_F_STATUS_IGNORE = nullptr;
MPI_Fint* MPI_F_STATUSES_IGNORE = nullptr;

WEFT_EXPORT MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ;
WEFT_EXPORT MPI_F08_status MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
MPI_F08_status* MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
MPI_F08_status* MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

WEFT_EXPORT MPI_Fint MPIR_fortran_true = 1;
WEFT_EXPORT MPI_Fint MPIR_fortran_false = 0;

// No handle has this value, and it is not the null handle.
MPIR_T_pvar_handle_s* const MPI_T_PVAR_ALL_HANDLES = reinterpret_cast<MPI_T_pvar_handle>(-1);

int MPIR_Dup_fn(MPI_Comm, int, void*, void* in, void* out, int* flag) {
  *static_cast<void**>(out) = in;
  *flag = 1;
  return MPI_SUCCESS;
}
}
