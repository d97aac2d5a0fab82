#include "mpi/fortran/sentinels.hpp"

namespace weft::mpi::fortran::sentinel {

// For a program that has none of its own. A compiler may align a common block as a vector.
#define WEFT_DEFINE_BLOCK(name) alignas(64) Block_##name name##_;
WEFT_COMMON_BLOCKS(WEFT_DEFINE_BLOCK)

#ifndef WEFT_STANDARD_ABI
[[gnu::constructor]] static void tell_c() {
  MPI_F_STATUS_IGNORE = status_ignore().data();
  MPI_F_STATUSES_IGNORE = statuses_ignore().data();
  MPI_F08_STATUS_IGNORE = reinterpret_cast<MPI_F08_status*>(MPI_F_STATUS_IGNORE);
  MPI_F08_STATUSES_IGNORE = reinterpret_cast<MPI_F08_status*>(MPI_F_STATUSES_IGNORE);
}
#endif

}  // namespace weft::mpi::fortran::sentinel
