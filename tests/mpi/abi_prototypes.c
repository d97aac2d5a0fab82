/* Declares Weft's functions after another library's, so that a prototype which differs does not
 * compile. */
#include <mpi.h>

/* These leave the `const` off its array. */
#if !IS_RECENT || defined(OPEN_MPI)
#define MPI_Pready_list not_compared
#endif

/* What Open MPI lacks. */
#ifdef OPEN_MPI
typedef void MPI_User_function_c(void), MPI_Datarep_conversion_function_c(void);
#if !IS_RECENT
typedef void *MPI_Session, *MPI_F08_status, MPI_Session_errhandler_function(void);
#endif
#ifndef MPI_T_ERR_NOT_SUPPORTED
typedef void *MPI_T_event_registration, *MPI_T_event_instance, *MPI_T_cb_safety,
    *MPI_T_source_order;
typedef void MPI_T_event_cb_function(void), MPI_T_event_free_cb_function(void),
    MPI_T_event_dropped_cb_function(void);
#endif
#endif

#define WEFT_MPI_RETURNS(type, name, parameters) type(name) parameters
#define WEFT_MPI_CALL(name, parameters) int(name) parameters
#include <weft/mpi/weft_mpi_all_calls.h>
