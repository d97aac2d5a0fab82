#pragma once

#include <string>
#include <string_view>

namespace weft::impl {

/// The folder that holds this copy of Weft's bin/, lib/, include/ and etc/. It is found from the
/// file that this code was loaded from, so an installation can be moved.
std::string installation_prefix();

/// Within it, what stands in for an installed MPI: bin/ with mpiexec and lib/ with libmpi_abi.
inline constexpr std::string_view mpi_home = "/lib/weft";

}  // namespace weft::impl
