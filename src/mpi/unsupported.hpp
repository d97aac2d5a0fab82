// This header keeps clear of mpi.h, so that one plain signature can serve every absent function.
#pragma once

#include <cstdint>

namespace weft::mpi {

/// Raises MPI_ERR_UNSUPPORTED_OPERATION. `comm` is the register that held a communicator, or 0.
int raise_unsupported(const char* call, std::uintptr_t comm);

/// The same code, past all error handlers.
int unsupported_code(const char* call);

}  // namespace weft::mpi
