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

#include "weft_mpi_calls.h"
#include "weft_mpi_calls_absent.h"

/* The functions that take counts, first with `int`... */
#define WEFT_COUNT int
#define WEFT_DISPLACEMENT int
#define WEFT_BYTES MPI_Aint
#define WEFT_MPI_COUNTING(name, parameters) WEFT_MPI_CALL(name, parameters)
#include "weft_mpi_calls_counted.h"

/* ...and then in their large-count form, such as MPI_Send_c. */
#define WEFT_COUNT MPI_Count
#define WEFT_DISPLACEMENT MPI_Aint
#define WEFT_BYTES MPI_Count
#define WEFT_MPI_COUNTING(name, parameters) WEFT_MPI_CALL(name##_c, parameters)
#include "weft_mpi_calls_counted.h"

#undef WEFT_MPI_CALL
#undef WEFT_MPI_RETURNS

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
