#include "mpi/generalized_request.hpp"

#include "comm/job.hpp"
#include "mpi/entry.hpp"

namespace weft::mpi {
namespace {

template <class Function, class... Arguments>
int call_fortran(Function* function, Arguments*... arguments) {
  int error = MPI_SUCCESS;
  const auto untyped = reinterpret_cast<void (*)()>(function);
  reinterpret_cast<void (*)(Arguments*..., int*)>(untyped)(arguments..., &error);
  return error;
}

}  // namespace

std::shared_ptr<GeneralizedRequest> GeneralizedRequest::from(MPI_Request handle) {
  if (dynamic_cast<GeneralizedRequest*>(table.find(handle)) == nullptr) {
    fail(MPI_ERR_REQUEST, "request is {:#x}, which is no generalised request",
         abi::bits_of(handle));
  }
  return std::static_pointer_cast<GeneralizedRequest>(table.share(handle, "request"));
}

int GeneralizedRequest::run_query(StatusOut status) const {
  MPI_Status answer{};
  abi::store(answer, {});
  int code = MPI_SUCCESS;
  if (callbacks.query != nullptr) {
    code = callbacks.are_fortran ? call_fortran(callbacks.query, callbacks.extra_state, &answer)
                                 : callbacks.query(callbacks.extra_state, &answer);
  }
  status.set(abi::load(answer));
  return code;
}

void GeneralizedRequest::run_free() const {
  if (callbacks.free == nullptr) return;
  check_callback(callbacks.are_fortran ? call_fortran(callbacks.free, callbacks.extra_state)
                                       : callbacks.free(callbacks.extra_state),
                 "free_fn");
}

void GeneralizedRequest::cancel() {
  if (callbacks.cancel == nullptr) return;
  int is_over = is_complete();
  check_callback(callbacks.are_fortran
                     ? call_fortran(callbacks.cancel, callbacks.extra_state, &is_over)
                     : callbacks.cancel(callbacks.extra_state, is_over),
                 "cancel_fn");
}

void GeneralizedRequest::inspect(StatusOut status) {
  check_callback(run_query(status), "query_fn");
}

void GeneralizedRequest::finish(StatusOut status) {
  const int query_code = run_query(status);
  run_free();
  check_callback(query_code, "query_fn");
}

void GeneralizedRequest::note(Event event, MPI_Request handle) {
  const int before = state_.fetch_or(event);
  if ((before & event) != 0) {
    fail(MPI_ERR_REQUEST, "the request has been {} already",
         event == freed ? "freed" : "completed");
  }
  if (before == 0) return;
  const auto last_owner = table.remove(handle, "request");
  run_free();
}

void GeneralizedRequest::free(MPI_Request handle) { note(freed, handle); }

void GeneralizedRequest::complete(MPI_Request handle) {
  note(completed, handle);
  impl::wake_waiters();
}

WEFT_MPI(MPI_Grequest_start, MPI_Grequest_query_function* query_fn,
         MPI_Grequest_free_function* free_fn, MPI_Grequest_cancel_function* cancel_fn,
         void* extra_state, MPI_Request& request) {
  request = SpecialRequest::table.add(std::make_shared<GeneralizedRequest>(
      GeneralizedRequest::Callbacks{query_fn, free_fn, cancel_fn, extra_state}));
}

WEFT_MPI(MPI_Grequest_complete, MPI_Request request) {
  GeneralizedRequest::from(request)->complete(request);
}

}  // namespace weft::mpi
