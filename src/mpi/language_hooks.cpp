#include "mpi/language_hooks.hpp"

#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/operator.hpp"
#include "mpi/request.hpp"
#include "mpi/window.hpp"

namespace weft::mpi {
namespace {

AttributeFlavour to_flavour(int flavour) {
  if (flavour == 0) return AttributeFlavour::pointer;
  return flavour == 1 ? AttributeFlavour::fortran_address : AttributeFlavour::fortran_int;
}

std::shared_ptr<void> own_state(void* extra_state, StateDestructor* destructor) {
  return {extra_state, destructor != nullptr ? destructor : [](void*) {}};
}

template <abi::Kind owner_kind, class Handle>
void create_errhandler_with_state(ErrhandlerWithState<Handle>* function,
                                  StateDestructor* destructor, void* extra_state,
                                  MPI_Errhandler& errhandler) {
  not_null(function, "function");
  const std::shared_ptr<void> state = own_state(extra_state, destructor);
  const auto call = [function, state](const abi::AnyHandle* owner, const int* code) {
    function(abi::handle_from<Handle>(abi::bits_of(*owner)), *code, state.get());
  };
  errhandler = Errhandler::table.add(std::make_shared<Errhandler>(Errhandler{owner_kind, call}));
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

WEFT_MPI(MPII_Keyval_set_proxy, Keyval& keyval, CopyProxy* copy, DeleteProxy* erase) {
  keyval.copy_proxy = copy;
  keyval.delete_proxy = erase;
}

WEFT_MPI(MPII_Grequest_set_lang_f77, MPI_Request request) { use_fortran_callbacks(request); }

#define WEFT_MPIX_ERRHANDLER(name, ...)                                                       \
  WEFT_MPI_ENTRY(When::any_time, name, (create_errhandler_with_state<__VA_ARGS__>), function, \
                 destructor, extra_state, errhandler)

WEFT_MPIX_ERRHANDLER(MPIX_Comm_create_errhandler_x, abi::Kind::communicator, MPI_Comm)
WEFT_MPIX_ERRHANDLER(MPIX_Win_create_errhandler_x, abi::Kind::window, MPI_Win)
WEFT_MPIX_ERRHANDLER(MPIX_Session_create_errhandler_x, abi::Kind::session, MPI_Session)
WEFT_MPIX_ERRHANDLER(MPIX_File_create_errhandler_x, abi::Kind::file, MPI_File)

WEFT_MPI(MPIX_Op_create_x, OperatorWithState* function, StateDestructor* destructor, int commute,
         void* extra_state, MPI_Op& op) {
  not_null(function, "function");
  const std::shared_ptr<void> state = own_state(extra_state, destructor);
  const auto call = [function, state](void* in, void* inout, int count, MPI_Datatype datatype) {
    function(in, inout, count, datatype, state.get());
  };
  op = Op::table.add(std::make_shared<Op>(Op{user_operator(call, commute != 0)}));
}

WEFT_MPI_PLAIN(int, MPII_Raise, const char* call, int error_class, const char* cause) {
  return guard<When::any_time>(call, [&] { throw_failure(error_class, cause); });
}

}  // namespace weft::mpi
