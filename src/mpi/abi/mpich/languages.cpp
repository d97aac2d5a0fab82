#include "mpi/abi/mpich/languages.hpp"

#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/generalized_request.hpp"
#include "mpi/operator.hpp"
#include "mpi/window.hpp"

namespace weft::mpi {
namespace {

AttributeFlavour to_flavour(int flavour) {
  if (flavour == 0) return AttributeFlavour::pointer;
  return flavour == 1 ? AttributeFlavour::fortran_address : AttributeFlavour::fortran_int;
}

std::shared_ptr<void> own_state(void* extra_state, MPIX_Destructor_function* destructor) {
  return {extra_state, destructor != nullptr ? destructor : [](void*) {}};
}

MPI_Errhandler create_errhandler_with_state(abi::Kind owner_kind,
                                            MPIX_Comm_errhandler_function_x* function,
                                            MPIX_Destructor_function* destructor,
                                            void* extra_state) {
  not_null(function, "function");
  const std::shared_ptr<void> state = own_state(extra_state, destructor);
  const auto call = [function, state](const abi::AnyHandle* owner, const int* code) {
    function(*owner, *code, state.get());
  };
  return Errhandler::table.add(std::make_shared<Errhandler>(Errhandler{owner_kind, call}));
}

}  // namespace

WEFT_MPI(MPII_Comm_get_attr, const Comm& comm, int keyval, void* value, int& flag, int flavour) {
  flag = comm.get_attribute(keyval, value, to_flavour(flavour));
}

WEFT_MPI(MPII_Comm_set_attr, Comm& comm, int keyval, void* value, int flavour) {
  comm.attributes.set(comm.handle(), keyval, value, to_flavour(flavour));
}

WEFT_MPI_OLD_NAME(MPII_Comm_get_attr_fort, MPII_Comm_get_attr);

WEFT_MPI(MPII_Type_set_attr, Type& datatype, int keyval, void* value, int flavour) {
  datatype.attributes.set(abi::any_handle(datatype.handle()), keyval, value, to_flavour(flavour));
}

WEFT_MPI(MPII_Type_get_attr, const Type& datatype, int keyval, void* value, int& flag,
         int flavour) {
  flag = datatype.attributes.get(keyval, value, to_flavour(flavour));
}

WEFT_MPI(MPII_Win_get_attr, Win& win, int keyval, void* value, int& flag, int flavour) {
  flag = win.get_attribute(keyval, value, to_flavour(flavour));
}

WEFT_MPI(MPII_Win_set_attr, Win& win, int keyval, void* value, int flavour) {
  win.attributes.set(win.any_handle(), keyval, value, to_flavour(flavour));
}

WEFT_MPI(MPII_Keyval_set_proxy, Keyval& keyval, Keyval::CopyProxy* copy,
         Keyval::DeleteProxy* erase) {
  keyval.copy_proxy = copy;
  keyval.delete_proxy = erase;
}

WEFT_MPI(MPII_Grequest_set_lang_f77, MPI_Request request) {
  GeneralizedRequest::from(request)->callbacks.are_fortran = true;
}

WEFT_MPI_ANY_TIME(MPIX_Comm_create_errhandler_x, MPIX_Comm_errhandler_function_x* function,
                  MPIX_Destructor_function* destructor, void* extra_state,
                  MPI_Errhandler& errhandler) {
  errhandler =
      create_errhandler_with_state(abi::Kind::communicator, function, destructor, extra_state);
}

WEFT_MPI_ANY_TIME(MPIX_Win_create_errhandler_x, MPIX_Win_errhandler_function_x* function,
                  MPIX_Destructor_function* destructor, void* extra_state,
                  MPI_Errhandler& errhandler) {
  errhandler = create_errhandler_with_state(abi::Kind::window, function, destructor, extra_state);
}

WEFT_MPI_ANY_TIME(MPIX_Session_create_errhandler_x, MPIX_Session_errhandler_function_x* function,
                  MPIX_Destructor_function* destructor, void* extra_state,
                  MPI_Errhandler& errhandler) {
  errhandler = create_errhandler_with_state(abi::Kind::session, function, destructor, extra_state);
}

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
  const int kind = errhandler.owner_kind == abi::Kind::window ? 2 : 0;
  errhandler.function = [call = not_null(proxy, "proxy"), kind, given = errhandler.given](
                            abi::AnyHandle* owner, int* code) { call(kind, owner, code, given); };
}

}  // namespace weft::mpi
