/* Part of mpi.h: functions that link, but raise MPI_ERR_UNSUPPORTED_OPERATION when called. */

/* Spawning and ports */
WEFT_MPI_CALL(MPI_Comm_spawn, (const char* command, char* argv[], int maxprocs, MPI_Info info,
                               int root, MPI_Comm comm, MPI_Comm* newcomm, int errcodes[]));
WEFT_MPI_CALL(MPI_Comm_spawn_multiple,
              (int count, char* commands[], char** argvs[], const int maxprocs[],
               const MPI_Info infos[], int root, MPI_Comm comm, MPI_Comm* newcomm, int errcodes[]));
WEFT_MPI_CALL(MPI_Open_port, (MPI_Info info, char* port_name));
WEFT_MPI_CALL(MPI_Close_port, (const char* port_name));
WEFT_MPI_CALL(MPI_Comm_accept,
              (const char* port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_connect,
              (const char* port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Comm_join, (int fd, MPI_Comm* newcomm));
WEFT_MPI_CALL(MPI_Publish_name, (const char* service_name, MPI_Info info, const char* port_name));
WEFT_MPI_CALL(MPI_Unpublish_name, (const char* service_name, MPI_Info info, const char* port_name));
WEFT_MPI_CALL(MPI_Lookup_name, (const char* service_name, MPI_Info info, char* port_name));
