/* Part of mpi.h: applies WEFT_MPI_CALL or WEFT_MPI_RETURNS to every function. */

#include "weft_mpi_calls.h"
#include "weft_mpi_calls_dynamic.h"
#include "weft_mpi_calls_tools.h"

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
