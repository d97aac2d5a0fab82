// Memory that a program gets from MPI.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <unordered_set>

#include "base/text.hpp"
#include "mpi/entry.hpp"
#include "mpi/info.hpp"

namespace weft::mpi {
namespace {

constinit std::mutex mutex;

std::unordered_set<void*>& allocations() {
  static auto* const all = new std::unordered_set<void*>;
  return *all;
}

std::size_t alignment_for(std::size_t size, const Info* info) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t page = 4096;
  const std::size_t natural = size >= page ? page : cache_line;
  const auto hint = info != nullptr ? info->get("mpi_minimum_memory_alignment") : std::nullopt;
  if (!hint) return natural;
  const std::size_t wanted = impl::parse_integer<std::size_t>(*hint).value_or(0);
  if (!std::has_single_bit(wanted)) {
    fail(MPI_ERR_INFO_VALUE, "mpi_minimum_memory_alignment is \"{}\", not a power of two", *hint);
  }
  return std::max(natural, wanted);
}

}  // namespace

WEFT_MPI(MPI_Alloc_mem, MPI_Aint size, const Info* info, void* baseptr) {
  const std::size_t bytes = std::max<std::size_t>(not_negative(size, "size", MPI_ERR_ARG), 1);
  void*& base = *static_cast<void**>(not_null(baseptr, "baseptr"));
  if (::posix_memalign(&base, alignment_for(bytes, info), bytes) != 0) {
    fail(MPI_ERR_NO_MEM, "size is {}, and that much memory is not available", size);
  }
  const std::lock_guard lock{mutex};
  allocations().insert(base);
}

WEFT_MPI(MPI_Free_mem, void* base) {
  const std::lock_guard lock{mutex};
  if (base != nullptr && allocations().erase(base) == 0) {
    fail(MPI_ERR_BASE, "base {} is not from MPI_Alloc_mem, or has been freed", base);
  }
  std::free(base);
}

}  // namespace weft::mpi
