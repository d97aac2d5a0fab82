// Converts communicators between the two APIs, so that a program can move over call by call. The
// result is the same communicator: a message sent through one API is received through either.
// Both functions are local, and need MPI to be initialised.
#pragma once

#include <mpi.h>

#include <weft/communicator.hpp>
#include <weft/export.hpp>

#include <type_traits>

namespace weft {

// The names of the symbols say which ABI the handles are of.
#ifdef MPI_ABI_VERSION
inline namespace standard_abi {
#elif defined(OPEN_MPI)
inline namespace open_mpi_abi {
#else
static_assert(std::is_same_v<MPI_Comm, int>,
              "weft: <mpi.h> must be Weft's, or of MPICH's, Open MPI's or the standard ABI");
inline namespace mpich_abi {
#endif

/// Stays valid after `MPI_Comm_free`. Empty for `MPI_COMM_NULL`; an intercommunicator is refused.
[[nodiscard]] WEFT_EXPORT Communicator from_mpi(MPI_Comm handle);

/// The handle that the communicator has, or else a new one that lasts as long as `communicator`.
/// Do not free a handle because it came from here. `MPI_COMM_NULL` for an empty communicator.
[[nodiscard]] WEFT_EXPORT MPI_Comm to_mpi(const Communicator& communicator);

}  // namespace of the ABI
}  // namespace weft
