// Operations that the program carries out itself, and completes from any thread.
#include <atomic>

#include "comm/job.hpp"
#include "mpi/entry.hpp"
#include "mpi/request.hpp"

namespace weft::mpi {
namespace {

class GeneralizedRequest : public SpecialRequest {
 public:
  GeneralizedRequest(MPI_Grequest_query_function* query_fn, MPI_Grequest_free_function* free_fn,
                     MPI_Grequest_cancel_function* cancel_fn, void* extra_state)
      : query_{query_fn}, free_{free_fn}, cancel_{cancel_fn}, extra_state_{extra_state} {}

  /// Fails for a request of another kind.
  static std::shared_ptr<GeneralizedRequest> from(MPI_Request handle) {
    if (dynamic_cast<GeneralizedRequest*>(table.find(handle)) == nullptr) {
      fail(MPI_ERR_REQUEST, "request is {:#x}, which is no generalised request",
           abi::bits_of(handle));
    }
    return std::static_pointer_cast<GeneralizedRequest>(table.share(handle, "request"));
  }

  [[nodiscard]] bool is_complete() const override { return (state_ & completed) != 0; }

  void cancel() override {
    int is_over = is_complete();
    check_callback(is_fortran ? call(cancel_, &is_over) : call(cancel_, is_over), "cancel_fn");
  }

  void inspect(StatusOut status) override { check_callback(run_query(status), "query_fn"); }

  void finish(StatusOut status) override {
    const int query_code = run_query(status);
    check_callback(call(free_), "free_fn");
    check_callback(query_code, "query_fn");
  }

  void free(MPI_Request handle) override { note(freed, handle); }

  void complete(MPI_Request handle) {
    note(completed, handle);
    impl::wake_waiters();
  }

  /// Fortran's callbacks take all by reference, and give their error code in one more argument.
  bool is_fortran = false;

 private:
  enum Event { completed = 1, freed = 2 };

  /// Gives the error code of a callback, which may be null.
  template <class Function, class... Arguments>
  int call(Function* function, Arguments... arguments) const {
    if (function == nullptr) return MPI_SUCCESS;
    const auto untyped = reinterpret_cast<void (*)()>(function);
    if (!is_fortran)
      return reinterpret_cast<int (*)(void*, Arguments...)>(untyped)(extra_state_, arguments...);
    int error = MPI_SUCCESS;
    reinterpret_cast<void (*)(void*, Arguments..., int*)>(untyped)(extra_state_, arguments...,
                                                                   &error);
    return error;
  }

  [[nodiscard]] int run_query(StatusOut status) const {
    MPI_Status answer{};
    abi::store(answer, {});
    const int code = call(query_, &answer);
    status.set(abi::load(answer));
    return code;
  }

  /// The later of the two events ends a request that nobody waits for.
  void note(Event event, MPI_Request handle) {
    const int before = state_.fetch_or(event);
    if ((before & event) != 0) {
      fail(MPI_ERR_REQUEST, "the request has been {} already",
           event == freed ? "freed" : "completed");
    }
    if (before == 0) return;
    const auto last_owner = table.remove(handle, "request");
    check_callback(call(free_), "free_fn");
  }

  MPI_Grequest_query_function* query_;
  MPI_Grequest_free_function* free_;
  MPI_Grequest_cancel_function* cancel_;
  void* extra_state_;
  std::atomic<int> state_ = 0;
};

}  // namespace

void use_fortran_callbacks(MPI_Request request) {
  GeneralizedRequest::from(request)->is_fortran = true;
}

WEFT_MPI(MPI_Grequest_start, MPI_Grequest_query_function* query_fn,
         MPI_Grequest_free_function* free_fn, MPI_Grequest_cancel_function* cancel_fn,
         void* extra_state, MPI_Request& request) {
  request = SpecialRequest::table.add(
      std::make_shared<GeneralizedRequest>(query_fn, free_fn, cancel_fn, extra_state));
}

WEFT_MPI(MPI_Grequest_complete, MPI_Request request) {
  GeneralizedRequest::from(request)->complete(request);
}

}  // namespace weft::mpi
