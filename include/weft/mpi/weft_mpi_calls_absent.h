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

/* Files */
WEFT_MPI_CALL(MPI_File_open,
              (MPI_Comm comm, const char* filename, int amode, MPI_Info info, MPI_File* file));
WEFT_MPI_CALL(MPI_File_close, (MPI_File * file));
WEFT_MPI_CALL(MPI_File_delete, (const char* filename, MPI_Info info));
WEFT_MPI_CALL(MPI_File_set_size, (MPI_File file, MPI_Offset size));
WEFT_MPI_CALL(MPI_File_preallocate, (MPI_File file, MPI_Offset size));
WEFT_MPI_CALL(MPI_File_get_size, (MPI_File file, MPI_Offset* size));
WEFT_MPI_CALL(MPI_File_get_group, (MPI_File file, MPI_Group* group));
WEFT_MPI_CALL(MPI_File_get_amode, (MPI_File file, int* amode));
WEFT_MPI_CALL(MPI_File_set_info, (MPI_File file, MPI_Info info));
WEFT_MPI_CALL(MPI_File_get_info, (MPI_File file, MPI_Info* info));
WEFT_MPI_CALL(MPI_File_set_view, (MPI_File file, MPI_Offset disp, MPI_Datatype etype,
                                  MPI_Datatype filetype, const char* datarep, MPI_Info info));
WEFT_MPI_CALL(MPI_File_get_view, (MPI_File file, MPI_Offset* disp, MPI_Datatype* etype,
                                  MPI_Datatype* filetype, char* datarep));
WEFT_MPI_CALL(MPI_File_seek, (MPI_File file, MPI_Offset offset, int whence));
WEFT_MPI_CALL(MPI_File_seek_shared, (MPI_File file, MPI_Offset offset, int whence));
WEFT_MPI_CALL(MPI_File_get_position, (MPI_File file, MPI_Offset* offset));
WEFT_MPI_CALL(MPI_File_get_position_shared, (MPI_File file, MPI_Offset* offset));
WEFT_MPI_CALL(MPI_File_get_byte_offset, (MPI_File file, MPI_Offset offset, MPI_Offset* disp));
WEFT_MPI_CALL(MPI_File_read_all_end, (MPI_File file, void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_read_at_all_end, (MPI_File file, void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_read_ordered_end, (MPI_File file, void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_write_all_end, (MPI_File file, const void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_write_at_all_end, (MPI_File file, const void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_write_ordered_end, (MPI_File file, const void* buf, MPI_Status* status));
WEFT_MPI_CALL(MPI_File_set_atomicity, (MPI_File file, int flag));
WEFT_MPI_CALL(MPI_File_get_atomicity, (MPI_File file, int* flag));
WEFT_MPI_CALL(MPI_File_sync, (MPI_File file));
WEFT_MPI_CALL(MPI_File_create_errhandler,
              (MPI_File_errhandler_function * function, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_File_set_errhandler, (MPI_File file, MPI_Errhandler errhandler));
WEFT_MPI_CALL(MPI_File_get_errhandler, (MPI_File file, MPI_Errhandler* errhandler));
WEFT_MPI_CALL(MPI_File_call_errhandler, (MPI_File file, int errorcode));
WEFT_MPI_CALL(MPI_Register_datarep, (const char* datarep, MPI_Datarep_conversion_function* read_fn,
                                     MPI_Datarep_conversion_function* write_fn,
                                     MPI_Datarep_extent_function* extent_fn, void* extra_state));
WEFT_MPI_CALL(MPI_Register_datarep_c,
              (const char* datarep, MPI_Datarep_conversion_function_c* read_fn,
               MPI_Datarep_conversion_function_c* write_fn, MPI_Datarep_extent_function* extent_fn,
               void* extra_state));
