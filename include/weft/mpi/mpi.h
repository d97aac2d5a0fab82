/* Weft's MPI interface, for C and C++. Its binary interface is that of MPICH or, with
 * WEFT_STANDARD_ABI defined, the standard one of MPI 5. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#ifdef WEFT_STANDARD_ABI
#include "weft_mpi_abi_standard.h"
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
