// The variables and private functions that programs built against Open MPI take from libmpi.so.40.
#include "mpi/abi/open_mpi/symbols.hpp"

#include <cstdio>

namespace {

using weft::mpi::abi::HandleBits;
using weft::mpi::abi::slots_of;

/// A program reserves this much for its copy of an object.
template <class Handle>
constexpr std::size_t size_of = 256;
template <>
constexpr std::size_t size_of<MPI_Comm> = 512;
template <>
constexpr std::size_t size_of<MPI_Datatype> = 512;
template <>
constexpr std::size_t size_of<MPI_Session> = 512;
template <>
constexpr std::size_t size_of<MPI_Win> = 512;
template <>
constexpr std::size_t size_of<MPI_Errhandler> = 1024;
template <>
constexpr std::size_t size_of<MPI_File> = 1536;
template <>
constexpr std::size_t size_of<MPI_Op> = 2048;

bool is_ignored(const void* status) {
  return status == MPI_F_STATUS_IGNORE || status == MPI_F_STATUSES_IGNORE;
}

/// For parts of the C++ bindings that would look inside Open MPI's own objects.
[[noreturn]] void refuse(const char* function, const char* purpose) {
  std::fprintf(stderr,
               "weft: Open MPI's C++ bindings call %s for %s, which Weft does not provide\n",
               function, purpose);
  MPI_Abort(nullptr, 1);
  __builtin_unreachable();
}

}  // namespace

// mpi.h declares these names with another type.
#define OBJECT(Handle, name, number)                                                   \
  alignas(16) WEFT_EXPORT std::array<HandleBits, size_of<Handle> / sizeof(HandleBits)> \
      name##_object asm(#name){slots_of<Handle>.first + (number)};

// Objects that mpi.h has no name for. The pairs of complex numbers are no datatypes of Weft's.
OBJECT(MPI_Datatype, ompi_mpi_c_complex, 69)
OBJECT(MPI_Datatype, ompi_mpi_2cplex, 26)
OBJECT(MPI_Datatype, ompi_mpi_2dblcplex, 27)
OBJECT(MPI_Datatype, ompi_mpi_c_short_float_complex, 73)
OBJECT(MPI_Datatype, ompi_mpi_cxx_sfltcplex, 73)
OBJECT(MPI_Datatype, ompi_mpi_ldblcplex, 71)
OBJECT(MPI_Errhandler, ompi_mpi_errors_throw_exceptions, weft::mpi::abi::throwing_handler)
#include "open_mpi_objects.def"
#undef OBJECT

/// Runs before the constructor that loads the bindings.
[[gnu::constructor(101)]] static void give_symbols() {
  weft_open_mpi_symbols.is_ignored = is_ignored;
#define OBJECT(Handle, name, number) \
  weft_open_mpi_symbols.objects[slots_of<Handle>.first + (number)] = &name##_object;
  OBJECT(MPI_Errhandler, ompi_mpi_errors_throw_exceptions, weft::mpi::abi::throwing_handler)
#include "open_mpi_objects.def"
}

// NOLINTBEGIN(bugprone-macro-parentheses): `Handle` declares a parameter
#define WEFT_ATTRIBUTE_CALLBACKS(prefix, Handle)                           \
  int prefix##DUP_FN(Handle, int, void*, void* in, void* out, int* flag) { \
    *static_cast<void**>(out) = in;                                        \
    *flag = 1;                                                             \
    return MPI_SUCCESS;                                                    \
  }                                                                        \
  int prefix##NULL_COPY_FN(Handle, int, void*, void*, void*, int* flag) {  \
    *flag = 0;                                                             \
    return MPI_SUCCESS;                                                    \
  }                                                                        \
  int prefix##NULL_DELETE_FN(Handle, int, void*, void*) { return MPI_SUCCESS; }
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
extern "C" {

// The Fortran bindings point these at their own common blocks.
MPI_Fint* MPI_F_STATUS_IGNORE = nullptr;
MPI_Fint* MPI_F_STATUSES_IGNORE = nullptr;
MPI_F08_status* MPI_F08_STATUS_IGNORE = nullptr;
MPI_F08_status* MPI_F08_STATUSES_IGNORE = nullptr;

WEFT_ATTRIBUTE_CALLBACKS(OMPI_C_MPI_, MPI_Comm)
WEFT_ATTRIBUTE_CALLBACKS(OMPI_C_MPI_COMM_, MPI_Comm)
WEFT_ATTRIBUTE_CALLBACKS(OMPI_C_MPI_TYPE_, MPI_Datatype)
WEFT_ATTRIBUTE_CALLBACKS(OMPI_C_MPI_WIN_, MPI_Win)

// The C++ bindings load only if they find all of these.
int ompi_errcode_intern_lastused = 0;
std::array<void*, 16> ompi_errcodes_intern{};
std::array<void*, 16> ompi_registered_datareps{};

void ompi_op_set_cxx_callback(MPI_Op op, void (*callback)()) {
  MPII_Op_set_cxx_callback(op, callback);
}
void ompi_attr_create_keyval() { refuse(__func__, "Create_keyval"); }
void ompi_errhandler_create() { refuse(__func__, "Create_errhandler"); }
void ompi_errhandler_invoke() { refuse(__func__, "an error of their own"); }
}
#pragma GCC visibility pop
