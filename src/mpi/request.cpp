// Starting, cancelling and freeing requests, and the fields of their statuses.
#include "mpi/request.hpp"

#include "comm/job.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"

namespace weft::mpi {

Failure Request::failure() const {
  Failure failure = current_failure();
  if (core_ != nullptr) failure.target = Comm::error_target_of(impl::communicator_of(*core_));
  return failure;
}

void Request::refuse_null() const {
  if (handle_ == MPI_REQUEST_NULL) fail(MPI_ERR_REQUEST, "request is MPI_REQUEST_NULL");
}

void Request::wait_for_special() const {
  impl::wait_until([&] { return special_->is_complete(); });
}

void Request::refuse_interrupted() const {
  if (core_ == nullptr || impl::is_complete(*core_)) return;
  throw Failure{
      process_failed_pending,
      "a rank that might have sent is lost; the receive goes on after MPIX_Comm_ack_failed",
      Comm::error_target_of(impl::communicator_of(*core_))};
}

void Request::inspect(StatusOut status) const try {
  if (!is_active()) return status.set_empty();
  if (special_ != nullptr) return special_->inspect(status);
  refuse_interrupted();
  status.fill([&](Status& found) {
    if (core_ != nullptr) impl::inspect(*core_, found);
  });
} catch (const std::exception&) {
  throw failure();
}

void Request::finish_unusual(MPI_Request& handle, StatusOut status) const {
  if (!is_active()) return status.set_empty();
  refuse_interrupted();
  if (core_ != nullptr && !is_persistent()) handle = MPI_REQUEST_NULL;
  if (core_ != nullptr) return finish_core(status);
  if (special_->is_persistent()) return special_->finish(status);
  handle = MPI_REQUEST_NULL;
  SpecialRequest::table.remove(handle_, "request")->finish(status);
}

void Request::finish_failed(StatusOut status) const {
  const Failure error = failure();
  try {
    status.fill([&](Status& found) { impl::finish(*core_, found); });
  } catch (const std::exception&) {
    throw Failure{error};
  }
  throw Failure{error};
}

void Request::start() const try {
  if (core_ != nullptr) return impl::start(*core_);
  refuse_null();
  if (is_active()) fail(MPI_ERR_REQUEST, "the request is not persistent, or is active already");
  special_->start();
} catch (const std::exception&) {
  throw failure();
}

void Request::cancel() const try {
  refuse_null();
  if (core_ != nullptr) impl::cancel(*core_);
  if (special_ != nullptr) special_->cancel();
} catch (const std::exception&) {
  throw failure();
}

void Request::free(MPI_Request& handle) const {
  refuse_null();
  handle = MPI_REQUEST_NULL;
  if (core_ != nullptr) impl::abandon(*core_);
  if (special_ != nullptr) special_->free(handle_);
}

WEFT_MPI(MPI_Start, const MPI_Request& request) { Request{request}.start(); }

WEFT_MPI(MPI_Startall, int count, MPI_Request* requests) {
  for (const MPI_Request handle : array_of(requests, not_negative(count, "count"), "requests")) {
    Request{handle}.start();
  }
}

WEFT_MPI(MPI_Cancel, const MPI_Request& request) { Request{request}.cancel(); }

WEFT_MPI(MPI_Request_free, MPI_Request& request) { Request{request}.free(request); }

WEFT_MPI(MPI_Test_cancelled, const MPI_Status* status, int& flag) {
  flag = abi::is_cancelled(given_status(status));
}

WEFT_MPI(MPI_Status_set_cancelled, MPI_Status* status, int flag) {
  MPI_Status& given = given_status(status);
  abi::set_outcome(given, abi::bytes_in(given), flag != 0);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `name` declares a parameter
#define WEFT_MPI_STATUS_FIELD(name, field)                               \
  WEFT_MPI(MPI_Status_get_##name, const MPI_Status* status, int& name) { \
    name = given_status(status).field;                                   \
  }                                                                      \
  WEFT_MPI(MPI_Status_set_##name, MPI_Status* status, int name) {        \
    given_status(status).field = name;                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_MPI_STATUS_FIELD(source, MPI_SOURCE)
WEFT_MPI_STATUS_FIELD(tag, MPI_TAG)
WEFT_MPI_STATUS_FIELD(error, MPI_ERROR)

}  // namespace weft::mpi
