/* Weft's MPI interface, for C and C++. Its binary interface is that of MPICH. With
 * WEFT_STANDARD_ABI defined it is the standard one of MPI 5, and with WEFT_OPEN_MPI_ABI Open MPI's.
 */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#define WEFT_VERSION_MAJOR 0
#define WEFT_VERSION_MINOR 1
#define WEFT_VERSION_PATCH 0

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#ifdef WEFT_STANDARD_ABI
#include "weft_mpi_abi_standard.h"
#elif defined(WEFT_OPEN_MPI_ABI)
#include "weft_mpi_abi_open_mpi.h"
#else
#include "weft_mpi_abi_mpich.h"
#endif
#include "weft_mpi_callbacks.h"

/* Declares a function and its profiling name. */
#define WEFT_MPI_RETURNS(type, name, parameters) \
  type name parameters;                          \
  type P##name parameters
#define WEFT_MPI_CALL(name, parameters) WEFT_MPI_RETURNS(int, name, parameters)
#include "weft_mpi_all_calls.h"
#undef WEFT_MPI_CALL
#undef WEFT_MPI_RETURNS

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
