// What MPICH's ABI and Open MPI's both have, and the standard one leaves out.
#include <cstring>

#include "mpi/entry.hpp"

extern "C" int MPIX_GPU_query_support(int gpu_type, int* is_supported);

namespace weft::mpi {
namespace {

void copy_status(const void* from, void* to) {
  static_assert(sizeof(MPI_Status) == sizeof(MPI_F08_status) &&
                sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint));
  for (const void* const status : {from, static_cast<const void*>(to)}) {
    if (not_null(status, "a status") == MPI_STATUS_IGNORE || abi::is_ignored_in_fortran(status)) {
      fail(MPI_ERR_ARG, "a status is MPI_STATUS_IGNORE, which cannot be converted");
    }
  }
  std::memmove(to, from, sizeof(MPI_Status));
}

}  // namespace

// Fortran has statuses just as C has them.
WEFT_MPI_ENTRY(When::any_time, MPI_Status_c2f, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_f2c, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_c2f08, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_f082c, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_f2f08, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_f082f, copy_status, from, to)
WEFT_MPI_HANDLES_AS_INTEGERS(_c2f, _f2c)

// Buffers must be in host memory. These return the answer, so an error code would read as "yes".
WEFT_MPI_PLAIN(int, MPIX_Query_cuda_support, void) { return 0; }
WEFT_MPI_PLAIN(int, MPIX_Query_hip_support, void) { return 0; }
WEFT_MPI_PLAIN(int, MPIX_Query_rocm_support, void) { return 0; }
WEFT_MPI_PLAIN(int, MPIX_Query_ze_support, void) { return 0; }
WEFT_MPI_ANY_TIME(MPIX_GPU_query_support, int, int& is_supported) { is_supported = 0; }

}  // namespace weft::mpi
