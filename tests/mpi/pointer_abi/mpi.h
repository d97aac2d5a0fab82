// An ABI in the manner of Open MPI's, as far as codec_test.cpp needs one: predefined handles are
// the addresses of objects, and a status has other hidden fields. The rest is the standard ABI's.
#pragma once

#include <cstddef>
#include <cstdint>

#define MPI_Status StandardStatus
#include <weft/mpi/weft_mpi_abi_standard.h>
#undef MPI_Status

struct MPI_Status {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  int cancelled;
  std::size_t count;
};

struct PredefinedObject {
  std::uint32_t bits;
};
inline PredefinedObject comm_null{1};
inline PredefinedObject comm_world{2};

#undef MPI_COMM_NULL
#undef MPI_COMM_WORLD
#define MPI_COMM_NULL reinterpret_cast<MPI_Comm>(&comm_null)
#define MPI_COMM_WORLD reinterpret_cast<MPI_Comm>(&comm_world)
