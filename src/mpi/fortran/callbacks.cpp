// Fortran's callbacks take all by reference, have integers for handles, and give their error code
// in one more argument.
#include <memory>
#include <tuple>

#include "mpi/fortran/by_hand.hpp"

extern "C" {
// Only their addresses count.
WEFT_EXPORT void mpi_conversion_fn_null_() {}
WEFT_EXPORT void mpi_conversion_fn_null_c_() {}
}

namespace weft::mpi::fortran {
namespace {

template <class Count>
void reduce(void* in, void* inout, MPI_Count count, MPI_Datatype datatype, void* function) {
  auto length = static_cast<Count>(count);
  int type = abi::to_integer(datatype);
  reinterpret_cast<void (*)(void*, void*, Count*, int*)>(function)(in, inout, &length, &type);
}

template <class Handle>
void handle_error(Handle owner, int code, void* function) {
  int number = abi::to_integer(owner);
  reinterpret_cast<void (*)(int*, int*)>(function)(&number, &code);
}

void* as_state(Procedure* function) { return reinterpret_cast<void*>(function); }

/// MPI has no call that ends a representation.
struct Representation {
  Procedure* read;
  Procedure* write;
  Procedure* extent;
  MPI_Aint extra_state;
};

template <class Count, Procedure* Representation::* which>
int convert_data(void* user, MPI_Datatype datatype, Count count, void* file, MPI_Offset position,
                 void* state) {
  auto& own = *static_cast<Representation*>(state);
  int type = abi::to_integer(datatype);
  int code = MPI_SUCCESS;
  reinterpret_cast<void (*)(void*, int*, Count*, void*, MPI_Offset*, MPI_Aint*, int*)>(own.*which)(
      user, &type, &count, file, &position, &own.extra_state, &code);
  return code;
}

int measure_extent(MPI_Datatype datatype, MPI_Aint* extent, void* state) {
  auto& own = *static_cast<Representation*>(state);
  int type = abi::to_integer(datatype);
  int code = MPI_SUCCESS;
  reinterpret_cast<void (*)(int*, MPI_Aint*, MPI_Aint*, int*)>(own.extent)(&type, extent,
                                                                           &own.extra_state, &code);
  return code;
}

template <class Count>
int register_with(auto* function, const char* name, const Representation& given) {
  const auto is_null = [](Procedure* one) {
    return one == mpi_conversion_fn_null_ || one == mpi_conversion_fn_null_c_;
  };
  auto state = std::make_unique<Representation>(given);
  const int code =
      function(name, is_null(given.read) ? nullptr : &convert_data<Count, &Representation::read>,
               is_null(given.write) ? nullptr : &convert_data<Count, &Representation::write>,
               measure_extent, state.get());
  if (code == MPI_SUCCESS) std::ignore = state.release();
  return code;
}

}  // namespace

int op_create(Procedure* function, int commute, MPI_Op* op) {
  return MPIX_Op_create_x(reduce<int>, nullptr, commute, as_state(function), op);
}
int op_create_c(Procedure* function, int commute, MPI_Op* op) {
  return MPIX_Op_create_x(reduce<MPI_Count>, nullptr, commute, as_state(function), op);
}

int comm_create_errhandler(Procedure* function, MPI_Errhandler* errhandler) {
  return MPIX_Comm_create_errhandler_x(handle_error, nullptr, as_state(function), errhandler);
}
int errhandler_create(Procedure* function, MPI_Errhandler* errhandler) {
  return comm_create_errhandler(function, errhandler);
}
int file_create_errhandler(Procedure* function, MPI_Errhandler* errhandler) {
  return MPIX_File_create_errhandler_x(handle_error, nullptr, as_state(function), errhandler);
}
int session_create_errhandler(Procedure* function, MPI_Errhandler* errhandler) {
  return MPIX_Session_create_errhandler_x(handle_error, nullptr, as_state(function), errhandler);
}
int win_create_errhandler(Procedure* function, MPI_Errhandler* errhandler) {
  return MPIX_Win_create_errhandler_x(handle_error, nullptr, as_state(function), errhandler);
}

int grequest_start(Procedure* query, Procedure* free, Procedure* cancel, MPI_Aint* extra_state,
                   MPI_Request* request) {
  const int code = PMPI_Grequest_start(reinterpret_cast<MPI_Grequest_query_function*>(query),
                                       reinterpret_cast<MPI_Grequest_free_function*>(free),
                                       reinterpret_cast<MPI_Grequest_cancel_function*>(cancel),
                                       extra_state, request);
  return code == MPI_SUCCESS ? MPII_Grequest_set_lang_f77(*request) : code;
}

int register_datarep(const char* name, Procedure* read, Procedure* write, Procedure* extent,
                     MPI_Aint extra_state) {
  return register_with<int>(PMPI_Register_datarep, name, {read, write, extent, extra_state});
}
int register_datarep_c(const char* name, Procedure* read, Procedure* write, Procedure* extent,
                       MPI_Aint extra_state) {
  return register_with<MPI_Count>(PMPI_Register_datarep_c, name,
                                  {read, write, extent, extra_state});
}

}  // namespace weft::mpi::fortran
