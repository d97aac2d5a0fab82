#include "mpi/abi/languages.hpp"

#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/generalized_request.hpp"

namespace weft::mpi {

WEFT_MPI(MPII_Comm_get_attr, const Comm& comm, int keyval, void* value, int& flag, int flavour) {
  flag = comm.get_attribute(keyval, value, abi::to_flavour(flavour));
}

WEFT_MPI(MPII_Comm_set_attr, Comm& comm, int keyval, void* value, int flavour) {
  comm.attributes.set(comm.handle(), keyval, value, abi::to_flavour(flavour));
}

WEFT_MPI_OLD_NAME(MPII_Comm_get_attr_fort, MPII_Comm_get_attr);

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
  not_null(function, "function");
  const std::shared_ptr<void> state{extra_state, [destructor](void* ended) {
                                      if (destructor != nullptr) destructor(ended);
                                    }};
  errhandler = Errhandler::table.add(std::make_shared<Errhandler>(
      Errhandler{abi::Kind::communicator, [function, state](const MPI_Comm* comm, const int* code) {
                   function(*comm, *code, state.get());
                 }}));
}

WEFT_MPI_ANY_TIME(MPII_Errhandler_set_cxx, Errhandler& errhandler, MPII_Errhandler_proxy* proxy) {
  errhandler.function = [call = not_null(proxy, "proxy"), given = errhandler.given](
                            MPI_Comm* comm, int* code) { call(0, comm, code, given); };
}

}  // namespace weft::mpi
