// What MPICH's own Fortran and C++ bindings, which programs bring along, expect of the C library.
#pragma once

#include <optional>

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

/// `kind` is 0 for a communicator, and 2 for a window.
using MPII_Errhandler_proxy = void(int kind, int* handle, int* errorcode, void (*function)());
int MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, MPII_Errhandler_proxy* proxy);
}

namespace weft::mpi::abi {

constexpr AttributeFlavour to_flavour(int flavour) {
  if (flavour == 0) return AttributeFlavour::pointer;
  return flavour == 1 ? AttributeFlavour::fortran_address : AttributeFlavour::fortran_int;
}

constexpr int from_flavour(AttributeFlavour flavour) {
  return flavour == AttributeFlavour::fortran_int ? 3 : static_cast<int>(flavour);
}

struct PredefinedKey {
  int keyval;
  /// Fortran has a key of its own, one above C's, and reads the integer rather than its address.
  bool by_value;
};

constexpr std::optional<PredefinedKey> predefined_key_among(int first, int last, int keyval) {
  if (keyval < first || keyval > last + 1) return std::nullopt;
  const bool is_fortran = keyval % 2 == 0;
  return PredefinedKey{keyval - int{is_fortran}, is_fortran};
}

/// For the attributes that every communicator has.
constexpr std::optional<PredefinedKey> predefined_key(int keyval) {
  return predefined_key_among(MPI_TAG_UB, MPI_APPNUM, keyval);
}

constexpr std::optional<PredefinedKey> predefined_window_key(int keyval) {
  return predefined_key_among(MPI_WIN_BASE, MPI_WIN_MODEL, keyval);
}

}  // namespace weft::mpi::abi
