// What MPICH's own Fortran and C++ bindings, which programs bring along, expect of the C library.
#pragma once

#include "mpi/attributes.hpp"

extern "C" {

// To define one of these, use WEFT_MPI as for any other function.
int MPII_Comm_get_attr(MPI_Comm comm, int keyval, void* value, int* flag, int flavour);
int MPII_Comm_get_attr_fort(MPI_Comm comm, int keyval, void* value, int* flag, int flavour);
int MPII_Comm_set_attr(MPI_Comm comm, int keyval, void* value, int flavour);
int MPII_Type_get_attr(MPI_Datatype datatype, int keyval, void* value, int* flag, int flavour);
int MPII_Type_set_attr(MPI_Datatype datatype, int keyval, void* value, int flavour);
int MPII_Win_get_attr(MPI_Win win, int keyval, void* value, int* flag, int flavour);
int MPII_Win_set_attr(MPI_Win win, int keyval, void* value, int flavour);
int MPII_Keyval_set_proxy(int keyval, weft::mpi::Keyval::CopyProxy* copy,
                          weft::mpi::Keyval::DeleteProxy* erase);
int MPII_Grequest_set_lang_f77(MPI_Request request);

using MPIX_Destructor_function = void(void* extra_state);
using MPIX_Comm_errhandler_function_x = void(MPI_Comm comm, int errorcode, void* extra_state);
int MPIX_Comm_create_errhandler_x(MPIX_Comm_errhandler_function_x* function,
                                  MPIX_Destructor_function* destructor, void* extra_state,
                                  MPI_Errhandler* errhandler);
using MPIX_Win_errhandler_function_x = void(MPI_Win win, int errorcode, void* extra_state);
int MPIX_Win_create_errhandler_x(MPIX_Win_errhandler_function_x* function,
                                 MPIX_Destructor_function* destructor, void* extra_state,
                                 MPI_Errhandler* errhandler);
using MPIX_Session_errhandler_function_x = void(MPI_Session session, int errorcode,
                                                void* extra_state);
int MPIX_Session_create_errhandler_x(MPIX_Session_errhandler_function_x* function,
                                     MPIX_Destructor_function* destructor, void* extra_state,
                                     MPI_Errhandler* errhandler);

using MPIX_User_function_x = void(void* in, void* inout, MPI_Count count, MPI_Datatype datatype,
                                  void* extra_state);
int MPIX_Op_create_x(MPIX_User_function_x* function, MPIX_Destructor_function* destructor,
                     int commute, void* extra_state, MPI_Op* op);

using MPII_Op_proxy = void(void* in, void* inout, int count, MPI_Datatype datatype,
                           MPI_User_function* function);
int MPII_Op_set_cxx(MPI_Op op, MPII_Op_proxy* proxy);

/// `kind` is 0 for a communicator, and 2 for a window.
using MPII_Errhandler_proxy = void(int kind, int* handle, int* errorcode, void (*function)());
int MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, MPII_Errhandler_proxy* proxy);
}
