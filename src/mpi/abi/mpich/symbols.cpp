// The variables and small functions that programs built against MPICH take from the library.
#include <mpi.h>

#include <weft/export.hpp>

#include "mpi/entry.hpp"

namespace {
int unweighted;
int no_weights;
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

WEFT_EXPORT void* MPI_T_PVAR_ALL_HANDLES = nullptr;

int MPIR_Dup_fn(MPI_Comm, int, void*, void* in, void* out, int* flag) {
  *static_cast<void**>(out) = in;
  *flag = 1;
  return MPI_SUCCESS;
}

int MPIX_GPU_query_support(int gpu_type, int* is_supported);
}

namespace weft::mpi {

// Buffers must be in host memory. These return the answer, so an error code would read as "yes".
WEFT_MPI_PLAIN(int, MPIX_Query_cuda_support, void) { return 0; }
WEFT_MPI_PLAIN(int, MPIX_Query_hip_support, void) { return 0; }
WEFT_MPI_PLAIN(int, MPIX_Query_ze_support, void) { return 0; }
WEFT_MPI_ANY_TIME(MPIX_GPU_query_support, int, int& is_supported) { is_supported = 0; }

}  // namespace weft::mpi
