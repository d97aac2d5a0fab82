/* Declares Weft's functions after MPICH's, so that a prototype which differs does not compile. */
#include <mpi.h>

/* MPICH 4.0 leaves the `const` off its array. */
#if REFERENCE_VERSION < 5
#define MPI_Pready_list not_compared
#endif

#define WEFT_MPI_RETURNS(type, name, parameters) type(name) parameters
#define WEFT_MPI_CALL(name, parameters) int(name) parameters
#include <weft/mpi/weft_mpi_all_calls.h>
