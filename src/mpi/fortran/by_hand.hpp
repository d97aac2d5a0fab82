// The calls that differ in Fortran by more than their arguments' types. An entry calls the function
// here that has its name, if there is one, in place of MPI's own.
#pragma once

#include "mpi/fortran/arguments.hpp"
#include "mpi/language_hooks.hpp"

namespace weft::mpi::fortran {

// In callbacks.cpp.
int op_create(Procedure* function, int commute, MPI_Op* op);
int op_create_c(Procedure* function, int commute, MPI_Op* op);
int comm_create_errhandler(Procedure* function, MPI_Errhandler* errhandler);
int errhandler_create(Procedure* function, MPI_Errhandler* errhandler);
int file_create_errhandler(Procedure* function, MPI_Errhandler* errhandler);
int session_create_errhandler(Procedure* function, MPI_Errhandler* errhandler);
int win_create_errhandler(Procedure* function, MPI_Errhandler* errhandler);
int grequest_start(Procedure* query, Procedure* free, Procedure* cancel, MPI_Aint* extra_state,
                   MPI_Request* request);
int register_datarep(const char* name, Procedure* read, Procedure* write, Procedure* extent,
                     MPI_Aint extra_state);
int register_datarep_c(const char* name, Procedure* read, Procedure* write, Procedure* extent,
                       MPI_Aint extra_state);

// In attributes.cpp.
int comm_create_keyval(Procedure* copy, Procedure* erase, int* keyval, MPI_Aint extra_state);
int keyval_create(Procedure* copy, Procedure* erase, int* keyval, int extra_state);
int type_create_keyval(Procedure* copy, Procedure* erase, int* keyval, MPI_Aint extra_state);
int win_create_keyval(Procedure* copy, Procedure* erase, int* keyval, MPI_Aint extra_state);
int comm_set_attr(MPI_Comm comm, int keyval, MPI_Aint value);
int attr_put(MPI_Comm comm, int keyval, int value);
int type_set_attr(MPI_Datatype datatype, int keyval, MPI_Aint value);
int win_set_attr(MPI_Win win, int keyval, MPI_Aint value);
int comm_get_attr(MPI_Comm comm, int keyval, MPI_Aint* value, int* flag);
int attr_get(MPI_Comm comm, int keyval, int* value, int* flag);
int type_get_attr(MPI_Datatype datatype, int keyval, MPI_Aint* value, int* flag);
int win_get_attr(MPI_Win win, int keyval, MPI_Aint* value, int* flag);

// In by_hand.cpp.
int init();
int init_thread(int required, int* provided);
int info_create_env(MPI_Info* info);
int info_get_string(MPI_Info info, const char* key, int* length, char* value, int* flag);
int session_get_nth_pset(MPI_Session session, MPI_Info info, int n, int* length, char* name);
int status_f2f08(const int* from, MPI_Status* to);
int status_f082f(const MPI_Status* from, int* to);
int f_sync_reg(void* buffer);
int comm_spawn(const char* command, Texts arguments, int maxprocs, MPI_Info info, int root,
               MPI_Comm comm, MPI_Comm* intercomm, int* errcodes);
int comm_spawn_multiple(int count, Texts commands, Texts arguments, const int* maxprocs,
                        const MPI_Info* infos, int root, MPI_Comm comm, MPI_Comm* intercomm,
                        int* errcodes);

}  // namespace weft::mpi::fortran
