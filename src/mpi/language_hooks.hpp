// What the bindings of other languages need beyond MPI. All but the last two have MPICH's names and
// meanings, since its own bindings call them too.
#pragma once

#include <mpi.h>

namespace weft::languages {

/// A function of a type that only its caller knows.
using Procedure = void();

/// The language that sets or reads a value. C reads a Fortran integer through a pointer to it.
enum class AttributeFlavour { pointer = 0, fortran_address = 1, fortran_int = 3 };

/// The bindings of another language call an attribute's callbacks through these. `owner` is a
/// handle of any kind.
using CopyProxy = int(MPI_Comm_copy_attr_function* copy, MPI_Comm owner, int keyval,
                      void* extra_state, int flavour, void* in, void** out, int* flag);
using DeleteProxy = int(MPI_Comm_delete_attr_function* erase, MPI_Comm owner, int keyval,
                        int flavour, void* value, void* extra_state);

template <class Handle>
using ErrhandlerWithState = void(Handle handle, int errorcode, void* extra_state);
using OperatorWithState = void(void* in, void* inout, MPI_Count count, MPI_Datatype datatype,
                               void* extra_state);
using StateDestructor = void(void* extra_state);

/// Hears of what becomes of a request, on the thread that starts, finishes or frees it.
class RequestObserver {
 public:
  virtual ~RequestObserver() = default;
  /// Only for a persistent one.
  virtual void before_start() = 0;
  virtual void after_completion() = 0;
};

}  // namespace weft::languages

namespace weft::mpi {
using namespace languages;
}  // namespace weft::mpi

extern "C" {

int MPII_Comm_get_attr(MPI_Comm comm, int keyval, void* value, int* flag, int flavour);
int MPII_Comm_get_attr_fort(MPI_Comm comm, int keyval, void* value, int* flag, int flavour);
int MPII_Comm_set_attr(MPI_Comm comm, int keyval, void* value, int flavour);
int MPII_Type_get_attr(MPI_Datatype datatype, int keyval, void* value, int* flag, int flavour);
int MPII_Type_set_attr(MPI_Datatype datatype, int keyval, void* value, int flavour);
int MPII_Win_get_attr(MPI_Win win, int keyval, void* value, int* flag, int flavour);
int MPII_Win_set_attr(MPI_Win win, int keyval, void* value, int flavour);
int MPII_Keyval_set_proxy(int keyval, weft::languages::CopyProxy* copy,
                          weft::languages::DeleteProxy* erase);
int MPII_Grequest_set_lang_f77(MPI_Request request);

int MPIX_Comm_create_errhandler_x(weft::languages::ErrhandlerWithState<MPI_Comm>* function,
                                  weft::languages::StateDestructor* destructor, void* extra_state,
                                  MPI_Errhandler* errhandler);
int MPIX_File_create_errhandler_x(weft::languages::ErrhandlerWithState<MPI_File>* function,
                                  weft::languages::StateDestructor* destructor, void* extra_state,
                                  MPI_Errhandler* errhandler);
int MPIX_Session_create_errhandler_x(weft::languages::ErrhandlerWithState<MPI_Session>* function,
                                     weft::languages::StateDestructor* destructor,
                                     void* extra_state, MPI_Errhandler* errhandler);
int MPIX_Win_create_errhandler_x(weft::languages::ErrhandlerWithState<MPI_Win>* function,
                                 weft::languages::StateDestructor* destructor, void* extra_state,
                                 MPI_Errhandler* errhandler);
int MPIX_Op_create_x(weft::languages::OperatorWithState* function,
                     weft::languages::StateDestructor* destructor, int commute, void* extra_state,
                     MPI_Op* op);

/// Gives the request another handle. The observer is deleted once the request is over and freed.
int MPII_Request_observe(MPI_Request* request, weft::languages::RequestObserver* observer);
/// Raises an error that concerns no object, as if `call` had.
int MPII_Raise(const char* call, int error_class, const char* cause);
}
