// Handles and statuses as Fortran has them, which in this ABI is just as C has them.
#include <cstring>

#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

template <class From, class To>
void copy_status(const From* from, To* to) {
  static_assert(sizeof(MPI_Status) == sizeof(MPI_F08_status) &&
                sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint));
  for (const void* const status : {static_cast<const void*>(from), static_cast<const void*>(to)}) {
    if (not_null(status, "a status") == MPI_STATUS_IGNORE || status == MPI_F_STATUS_IGNORE ||
        status == MPI_F_STATUSES_IGNORE || status == MPI_F08_STATUS_IGNORE ||
        status == MPI_F08_STATUSES_IGNORE) {
      fail(MPI_ERR_ARG, "a status is MPI_STATUS_IGNORE, which cannot be converted");
    }
  }
  std::memmove(to, from, sizeof(MPI_Status));
}

}  // namespace

WEFT_MPI_ANY_TIME(MPI_Status_c2f, const MPI_Status* from, MPI_Fint* to) { copy_status(from, to); }
WEFT_MPI_ANY_TIME(MPI_Status_f2c, const MPI_Fint* from, MPI_Status* to) { copy_status(from, to); }
WEFT_MPI_ANY_TIME(MPI_Status_c2f08, const MPI_Status* from, MPI_F08_status* to) {
  copy_status(from, to);
}
WEFT_MPI_ANY_TIME(MPI_Status_f082c, const MPI_F08_status* from, MPI_Status* to) {
  copy_status(from, to);
}
WEFT_MPI_ANY_TIME(MPI_Status_f2f08, const MPI_Fint* from, MPI_F08_status* to) {
  copy_status(from, to);
}
WEFT_MPI_ANY_TIME(MPI_Status_f082f, const MPI_F08_status* from, MPI_Fint* to) {
  copy_status(from, to);
}

#define WEFT_MPI_FORTRAN_HANDLE(prefix, Handle)            \
  WEFT_MPI_PLAIN(MPI_Fint, prefix##_c2f, Handle handle) {  \
    return static_cast<MPI_Fint>(abi::bits_of(handle));    \
  }                                                        \
  WEFT_MPI_PLAIN(Handle, prefix##_f2c, MPI_Fint handle) {  \
    return abi::handle_from<Handle>(abi::bits_of(handle)); \
  }

WEFT_MPI_FORTRAN_HANDLE(MPI_Comm, MPI_Comm)
WEFT_MPI_FORTRAN_HANDLE(MPI_Errhandler, MPI_Errhandler)
WEFT_MPI_FORTRAN_HANDLE(MPI_File, MPI_File)
WEFT_MPI_FORTRAN_HANDLE(MPI_Group, MPI_Group)
WEFT_MPI_FORTRAN_HANDLE(MPI_Info, MPI_Info)
WEFT_MPI_FORTRAN_HANDLE(MPI_Message, MPI_Message)
WEFT_MPI_FORTRAN_HANDLE(MPI_Op, MPI_Op)
WEFT_MPI_FORTRAN_HANDLE(MPI_Request, MPI_Request)
WEFT_MPI_FORTRAN_HANDLE(MPI_Session, MPI_Session)
WEFT_MPI_FORTRAN_HANDLE(MPI_Type, MPI_Datatype)
WEFT_MPI_FORTRAN_HANDLE(MPI_Win, MPI_Win)

}  // namespace weft::mpi
