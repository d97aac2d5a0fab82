// What MPICH adds to MPI, most of it for its Fortran and C++ bindings, which programs bring along.
#include <cstring>

#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/operator.hpp"
#include "mpi/request.hpp"
#include "mpi/window.hpp"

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
/// All handles but a file's are `int` here, so one type serves the other kinds of object.
using MPIX_Errhandler_function_x = void(int handle, int errorcode, void* extra_state);
using MPIX_Errhandler_creator = int(MPIX_Errhandler_function_x* function,
                                    MPIX_Destructor_function* destructor, void* extra_state,
                                    MPI_Errhandler* errhandler);
MPIX_Errhandler_creator MPIX_Comm_create_errhandler_x, MPIX_Win_create_errhandler_x,
    MPIX_Session_create_errhandler_x;
int MPIX_File_create_errhandler_x(void (*function)(MPI_File file, int errorcode, void* extra_state),
                                  MPIX_Destructor_function* destructor, void* extra_state,
                                  MPI_Errhandler* errhandler);

using MPIX_User_function_x = void(void* in, void* inout, MPI_Count count, MPI_Datatype datatype,
                                  void* extra_state);
int MPIX_Op_create_x(MPIX_User_function_x* function, MPIX_Destructor_function* destructor,
                     int commute, void* extra_state, MPI_Op* op);

using MPII_Op_proxy = void(void* in, void* inout, int count, MPI_Datatype datatype,
                           MPI_User_function* function);
int MPII_Op_set_cxx(MPI_Op op, MPII_Op_proxy* proxy);

/// `kind` is 0 for a communicator, 2 for a window, and 1 for a file, whose handle is an `MPI_File`.
using MPII_Errhandler_proxy = void(int kind, int* handle, int* errorcode, void (*function)());
int MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, MPII_Errhandler_proxy* proxy);

int MPIX_GPU_query_support(int gpu_type, int* is_supported);
}

MpichSymbols weft_mpich_symbols;

namespace weft::mpi {
namespace {

AttributeFlavour to_flavour(int flavour) {
  if (flavour == 0) return AttributeFlavour::pointer;
  return flavour == 1 ? AttributeFlavour::fortran_address : AttributeFlavour::fortran_int;
}

std::shared_ptr<void> own_state(void* extra_state, MPIX_Destructor_function* destructor) {
  return {extra_state, destructor != nullptr ? destructor : [](void*) {}};
}

template <abi::Kind owner_kind, class Handle = int>
void create_errhandler_with_state(void (*function)(Handle, int, void*),
                                  MPIX_Destructor_function* destructor, void* extra_state,
                                  MPI_Errhandler& errhandler) {
  not_null(function, "function");
  const std::shared_ptr<void> state = own_state(extra_state, destructor);
  const auto call = [function, state](const abi::AnyHandle* owner, const int* code) {
    function(abi::handle_from<Handle>(abi::bits_of(*owner)), *code, state.get());
  };
  errhandler = Errhandler::table.add(std::make_shared<Errhandler>(Errhandler{owner_kind, call}));
}

void copy_status(const void* from, void* to) {
  static_assert(sizeof(MPI_Status) == sizeof(MPI_F08_status) &&
                sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint));
  for (const void* const status : {from, static_cast<const void*>(to)}) {
    if (not_null(status, "a status") == MPI_STATUS_IGNORE ||
        weft_mpich_symbols.is_ignored(status)) {
      fail(MPI_ERR_ARG, "a status is MPI_STATUS_IGNORE, which cannot be converted");
    }
  }
  std::memmove(to, from, sizeof(MPI_Status));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `Object` and `object` declare a parameter
#define WEFT_MPII_ATTRIBUTES(Object, object)                                                   \
  WEFT_MPI(MPII_##Object##_get_attr, const Object& object, int keyval, void* value, int& flag, \
           int flavour) {                                                                      \
    flag = object.get_attribute(keyval, value, to_flavour(flavour));                           \
  }                                                                                            \
  WEFT_MPI(MPII_##Object##_set_attr, Object& object, int keyval, void* value, int flavour) {   \
    object.attributes.set(object.any_handle(), keyval, value, to_flavour(flavour));            \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_MPII_ATTRIBUTES(Comm, comm)
WEFT_MPII_ATTRIBUTES(Type, datatype)
WEFT_MPII_ATTRIBUTES(Win, win)
WEFT_MPI_OLD_NAME(MPII_Comm_get_attr_fort, MPII_Comm_get_attr);

WEFT_MPI(MPII_Keyval_set_proxy, Keyval& keyval, Keyval::CopyProxy* copy,
         Keyval::DeleteProxy* erase) {
  keyval.copy_proxy = copy;
  keyval.delete_proxy = erase;
}

WEFT_MPI(MPII_Grequest_set_lang_f77, MPI_Request request) { use_fortran_callbacks(request); }

#define WEFT_MPIX_ERRHANDLER(name, ...)                                                       \
  WEFT_MPI_ENTRY(When::any_time, name, (create_errhandler_with_state<__VA_ARGS__>), function, \
                 destructor, extra_state, errhandler)

WEFT_MPIX_ERRHANDLER(MPIX_Comm_create_errhandler_x, abi::Kind::communicator)
WEFT_MPIX_ERRHANDLER(MPIX_Win_create_errhandler_x, abi::Kind::window)
WEFT_MPIX_ERRHANDLER(MPIX_Session_create_errhandler_x, abi::Kind::session)
WEFT_MPIX_ERRHANDLER(MPIX_File_create_errhandler_x, abi::Kind::file, MPI_File)

WEFT_MPI(MPIX_Op_create_x, MPIX_User_function_x* function, MPIX_Destructor_function* destructor,
         int commute, void* extra_state, MPI_Op& op) {
  not_null(function, "function");
  const std::shared_ptr<void> state = own_state(extra_state, destructor);
  const auto call = [function, state](void* in, void* inout, int count, MPI_Datatype datatype) {
    function(in, inout, count, datatype, state.get());
  };
  op = Op::table.add(std::make_shared<Op>(Op{user_operator(call, commute != 0)}));
}

WEFT_MPI(MPII_Op_set_cxx, Op& op, MPII_Op_proxy* proxy) {
  if (op.function == nullptr) fail(MPI_ERR_OP, "op was not made by MPI_Op_create");
  not_null(proxy, "proxy");
  const auto call = [proxy, function = op.function](void* in, void* inout, int count,
                                                    MPI_Datatype datatype) {
    proxy(in, inout, count, datatype, function);
  };
  op.core = user_operator(call, op.core->is_commutative());
}

WEFT_MPI_ANY_TIME(MPII_Errhandler_set_cxx, Errhandler& errhandler, MPII_Errhandler_proxy* proxy) {
  const bool is_file = errhandler.owner_kind == abi::Kind::file;
  const int kind = errhandler.owner_kind == abi::Kind::window ? 2 : int{is_file};
  errhandler.function = [call = not_null(proxy, "proxy"), kind, given = errhandler.given](
                            abi::AnyHandle* owner, int* code) {
    auto* file = abi::handle_from<MPI_File>(abi::bits_of(*owner));
    call(kind, kind == 1 ? reinterpret_cast<int*>(&file) : owner, code, given);
  };
}

// Fortran has handles and statuses just as C has them.
WEFT_MPI_ENTRY(When::any_time, MPI_Status_c2f, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_f2c, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_c2f08, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_f082c, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_f2f08, copy_status, from, to)
WEFT_MPI_ENTRY(When::any_time, MPI_Status_f082f, copy_status, from, to)
WEFT_MPI_HANDLES_AS_INTEGERS(_c2f, _f2c)

// Buffers must be in host memory. These return the answer, so an error code would read as "yes".
WEFT_MPI_PLAIN(int, MPIX_Query_cuda_support, void) { return 0; }
WEFT_MPI_PLAIN(int, MPIX_Query_hip_support, void) { return 0; }
WEFT_MPI_PLAIN(int, MPIX_Query_ze_support, void) { return 0; }
WEFT_MPI_ANY_TIME(MPIX_GPU_query_support, int, int& is_supported) { is_supported = 0; }

}  // namespace weft::mpi
