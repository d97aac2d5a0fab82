/* Weft's MPI 4.1 interface, for C and C++. Its binary interface is that of MPICH. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <stdint.h>

#define MPI_VERSION 4
#define MPI_SUBVERSION 1

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#include "weft_mpi_abi.h"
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
