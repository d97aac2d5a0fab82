// Fortran has no special addresses. It passes variables in common blocks, which every program
// defines anew, for MPI_IN_PLACE and its kin.
#pragma once

#include <weft/export.hpp>

#include <array>

#include "mpi/abi/abi.hpp"

namespace weft::mpi::fortran {
namespace sentinel {

using Bottom = int;
using InPlace = int;
using BufferAutomatic = int;
using Unweighted = int;
using WeightsEmpty = int;
using ErrcodesIgnore = int;
using StatusIgnore = std::array<int, MPI_F_STATUS_SIZE>;
using StatusesIgnore = StatusIgnore;
using ArgvNull = char;
using ArgvsNull = char;

#include "common_blocks.hpp"

}  // namespace sentinel

inline void* buffer_at(void* address) {
  if (address == &sentinel::in_place()) return MPI_IN_PLACE;
  if (address == &sentinel::bottom()) return MPI_BOTTOM;
  return address == &sentinel::buffer_automatic() ? MPI_BUFFER_AUTOMATIC : address;
}

template <class Integer>
Integer* weights_at(Integer* address) {
  if (address == &sentinel::unweighted()) return MPI_UNWEIGHTED;
  return address == &sentinel::weights_empty() ? MPI_WEIGHTS_EMPTY : address;
}

#ifdef MPICH
// Those of MPICH's own mpi_f08, which another library of the program may have been built with.
extern "C" WEFT_EXPORT MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ,
    MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
#endif

inline bool is_ignored(const void* status) {
#ifdef MPICH
  if (status == &MPIR_F08_MPI_STATUS_IGNORE_OBJ || status == &MPIR_F08_MPI_STATUSES_IGNORE_OBJ)
    return true;
#endif
  return status == &sentinel::status_ignore() || status == &sentinel::statuses_ignore();
}

}  // namespace weft::mpi::fortran
