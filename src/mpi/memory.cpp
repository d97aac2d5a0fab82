// Memory that a program gets from MPI.
#include <bit>

#include "base/text.hpp"
#include "core/memory_pool.hpp"
#include "mpi/entry.hpp"
#include "mpi/info.hpp"

namespace weft::mpi {
namespace {

std::size_t alignment_for(const Info* info) {
  const auto hint = info != nullptr ? info->get("mpi_minimum_memory_alignment") : std::nullopt;
  if (!hint) return 1;
  const std::size_t wanted = impl::parse_integer<std::size_t>(*hint).value_or(0);
  if (!std::has_single_bit(wanted)) {
    fail(MPI_ERR_INFO_VALUE, "mpi_minimum_memory_alignment is \"{}\", not a power of two", *hint);
  }
  return wanted;
}

}  // namespace

WEFT_MPI(MPI_Alloc_mem, MPI_Aint size, const Info* info, void* baseptr) {
  const std::size_t bytes = not_negative(size, "size", MPI_ERR_ARG);
  void*& base = *static_cast<void**>(not_null(baseptr, "baseptr"));
  base = impl::pool_allocate(bytes, alignment_for(info));
}

WEFT_MPI(MPI_Free_mem, void* base) {
  if (base != nullptr && !impl::pool_release(base)) {
    fail(MPI_ERR_BASE, "base {} is not from MPI_Alloc_mem, or has been freed", base);
  }
}

}  // namespace weft::mpi
