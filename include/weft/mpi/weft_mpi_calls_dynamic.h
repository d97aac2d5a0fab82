/* Part of mpi.h: the calls of a job that loses processes, or gains some. */

/* Fault tolerance */
WEFT_MPI_CALL(MPIX_Comm_revoke, (MPI_Comm comm));
WEFT_MPI_CALL(MPIX_Comm_is_revoked, (MPI_Comm comm, int* flag));
WEFT_MPI_CALL(MPIX_Comm_shrink, (MPI_Comm comm, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPIX_Comm_ishrink, (MPI_Comm comm, MPI_Comm* newcomm, MPI_Request* request));
WEFT_MPI_CALL(MPIX_Comm_agree, (MPI_Comm comm, int* flag));
WEFT_MPI_CALL(MPIX_Comm_iagree, (MPI_Comm comm, int* flag, MPI_Request* request));
WEFT_MPI_CALL(MPIX_Comm_get_failed, (MPI_Comm comm, MPI_Group* failedgrp));
WEFT_MPI_CALL(MPIX_Comm_ack_failed, (MPI_Comm comm, int num_to_ack, int* num_acked));
WEFT_MPI_CALL(MPIX_Comm_failure_ack, (MPI_Comm comm));
WEFT_MPI_CALL(MPIX_Comm_failure_get_acked, (MPI_Comm comm, MPI_Group* failedgrp));

/* Spawning and ports */
WEFT_MPI_CALL(MPI_Comm_spawn,
              (const char* command, char* argv[], int maxprocs, MPI_Info info, int root,
               MPI_Comm comm, MPI_Comm* intercomm, int array_of_errcodes[]));
WEFT_MPI_CALL(MPI_Comm_spawn_multiple,
              (int count, char* array_of_commands[], char** array_of_argv[],
               const int array_of_maxprocs[], const MPI_Info array_of_info[], int root,
               MPI_Comm comm, MPI_Comm* intercomm, int array_of_errcodes[]));
WEFT_MPI_CALL(MPI_Open_port, (MPI_Info info, char* port_name));
WEFT_MPI_CALL(MPI_Close_port, (const char* port_name));
WEFT_MPI_CALL(MPI_Comm_accept,
              (const char* port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_connect,
              (const char* port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_join, (int fd, MPI_Comm* intercomm));
WEFT_MPI_CALL(MPI_Publish_name, (const char* service_name, MPI_Info info, const char* port_name));
WEFT_MPI_CALL(MPI_Unpublish_name, (const char* service_name, MPI_Info info, const char* port_name));
WEFT_MPI_CALL(MPI_Lookup_name, (const char* service_name, MPI_Info info, char* port_name));
