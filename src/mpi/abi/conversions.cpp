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

/// The last two are the names that MPI 5 gives to the same conversions.
#define WEFT_MPI_CONVERSIONS(prefix, Handle, to_integer, from_integer)           \
  WEFT_MPI_PLAIN(MPI_Fint, prefix##_c2f, Handle handle) { return to_integer; }   \
  WEFT_MPI_PLAIN(Handle, prefix##_f2c, MPI_Fint handle) { return from_integer; } \
  WEFT_MPI_PLAIN(int, prefix##_toint, Handle handle) { return to_integer; }      \
  WEFT_MPI_PLAIN(Handle, prefix##_fromint, int handle) { return from_integer; }

WEFT_MPI_CONVERSIONS(MPI_Comm, MPI_Comm, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Errhandler, MPI_Errhandler, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Group, MPI_Group, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Info, MPI_Info, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Message, MPI_Message, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Op, MPI_Op, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Request, MPI_Request, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Session, MPI_Session, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Type, MPI_Datatype, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_Win, MPI_Win, handle, handle)
WEFT_MPI_CONVERSIONS(MPI_File, MPI_File, static_cast<int>(reinterpret_cast<MPI_Aint>(handle)),
                     reinterpret_cast<MPI_File>(MPI_Aint{handle}))

}  // namespace weft::mpi
