// Memory that a program gets from MPI.
#include "mpi/entry.hpp"
#include "mpi/info.hpp"
#include "zero_copy/memory_pool.hpp"

namespace weft::mpi {

WEFT_MPI(MPI_Alloc_mem, MPI_Aint size, const Info* info, void* baseptr) {
  const std::size_t bytes = not_negative(size, "size", MPI_ERR_ARG);
  void*& base = *static_cast<void**>(not_null(baseptr, "baseptr"));
  base = impl::pool_allocate(bytes, wanted_alignment(info));
}

WEFT_MPI(MPI_Free_mem, void* base) {
  if (base != nullptr && !impl::pool_release(base)) {
    fail(MPI_ERR_BASE, "base {} is not from MPI_Alloc_mem, or has been freed", base);
  }
}

}  // namespace weft::mpi
