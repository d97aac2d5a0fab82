#include "mpi/abi/languages.hpp"

#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/generalized_request.hpp"
#include "mpi/window.hpp"

namespace weft::mpi {
namespace {

MPI_Errhandler create_errhandler_with_state(abi::Kind owner_kind,
                                            MPIX_Comm_errhandler_function_x* function,
                                            MPIX_Destructor_function* destructor,
                                            void* extra_state) {
  not_null(function, "function");
  const std::shared_ptr<void> state{extra_state, [destructor](void* ended) {
                                      if (destructor != nullptr) destructor(ended);
                                    }};
  const auto call = [function, state](const abi::AnyHandle* owner, const int* code) {
    function(*owner, *code, state.get());
  };
  return Errhandler::table.add(std::make_shared<Errhandler>(Errhandler{owner_kind, call}));
}

}  // namespace

WEFT_MPI(MPII_Comm_get_attr, const Comm& comm, int keyval, void* value, int& flag, int flavour) {
  flag = comm.get_attribute(keyval, value, abi::to_flavour(flavour));
}

WEFT_MPI(MPII_Comm_set_attr, Comm& comm, int keyval, void* value, int flavour) {
  comm.attributes.set(comm.handle(), keyval, value, abi::to_flavour(flavour));
}

WEFT_MPI_OLD_NAME(MPII_Comm_get_attr_fort, MPII_Comm_get_attr);

WEFT_MPI(MPII_Win_get_attr, Win& win, int keyval, void* value, int& flag, int flavour) {
  flag = win.get_attribute(keyval, value, abi::to_flavour(flavour));
}

WEFT_MPI(MPII_Win_set_attr, Win& win, int keyval, void* value, int flavour) {
  win.attributes.set(win.handle(), keyval, value, abi::to_flavour(flavour));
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

WEFT_MPI_ANY_TIME(MPII_Errhandler_set_cxx, Errhandler& errhandler, MPII_Errhandler_proxy* proxy) {
  const int kind = errhandler.owner_kind == abi::Kind::window ? 2 : 0;
  errhandler.function = [call = not_null(proxy, "proxy"), kind, given = errhandler.given](
                            abi::AnyHandle* owner, int* code) { call(kind, owner, code, given); };
}

}  // namespace weft::mpi
