// Fault tolerance as in ULFM, under the names that MPICH and Open MPI give it.
#include "comm/recovery.hpp"

#include <climits>

#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/group.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {

WEFT_MPI(MPIX_Comm_revoke, const Comm& comm) { impl::revoke(comm.core()); }

WEFT_MPI(MPIX_Comm_is_revoked, const Comm& comm, int& flag) {
  flag = comm.core().failure.is_revoked();
}

WEFT_MPI(MPIX_Comm_get_failed, const Comm& comm, MPI_Group& failed) {
  failed = create_group(impl::lost_in(comm.core()), comm.session);
}

WEFT_MPI(MPIX_Comm_ack_failed, const Comm& comm, int num_to_ack, int& num_acked) {
  not_negative(num_to_ack, "num_to_ack", MPI_ERR_ARG);
  num_acked = impl::acknowledge_losses(comm.core(), num_to_ack);
}

WEFT_MPI(MPIX_Comm_failure_ack, const Comm& comm) {
  impl::acknowledge_losses(comm.core(), INT_MAX);
}

WEFT_MPI(MPIX_Comm_failure_get_acked, const Comm& comm, MPI_Group& failed) {
  failed = create_group(impl::acknowledged_in(comm.core()), comm.session);
}

WEFT_MPI(MPIX_Comm_agree, const Comm& comm, int& flag) {
  impl::wait_and_finish(impl::start_agreement(comm.core(), flag));
}

WEFT_MPI(MPIX_Comm_iagree, const Comm& comm, int& flag, MPI_Request& request) {
  impl::Request& started = impl::start_agreement(comm.core(), flag);
  impl::leave_to_engine(started);
  request = handle_of(&started);
}

WEFT_MPI(MPIX_Comm_shrink, const Comm& comm, MPI_Comm& newcomm) {
  newcomm = comm.adopt_child(impl::shrink(comm.core()));
}

WEFT_MPI(MPIX_Comm_ishrink, const Comm& comm, MPI_Comm& newcomm, MPI_Request& request) {
  const impl::PendingCommunicator pending = impl::start_shrink(comm.core());
  newcomm = comm.adopt_child(pending.communicator);
  impl::leave_to_engine(*pending.request);
  request = handle_of(pending.request);
}

}  // namespace weft::mpi
