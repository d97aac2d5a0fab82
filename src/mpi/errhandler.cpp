#include "mpi/errhandler.hpp"

#include <mutex>
#include <utility>

#include "base/if_memory_allows.hpp"
#include "base/log.hpp"
#include "comm/job.hpp"
#include "mpi/communicator.hpp"
#include "mpi/entry.hpp"
#include "mpi/file.hpp"
#include "mpi/window.hpp"
#include "process/abort.hpp"

namespace weft::mpi {
namespace {

/// Guards the counts of all handlers, and which one each object has.
constinit std::mutex handlers_mutex;

bool is_predefined(MPI_Errhandler handle) {
  return abi::means_return(handle) || handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_ABORT;
}

void check_errhandler(abi::Kind owner_kind, MPI_Errhandler errhandler) {
  if (is_predefined(errhandler)) return;
  if (Errhandler::table.at(errhandler, "errhandler").owner_kind != owner_kind) {
    fail(MPI_ERR_ERRHANDLER, "errhandler {:#x} was made for another kind of object",
         abi::bits_of(errhandler));
  }
}

/// Gives the handler if that was its last use, to be destroyed once the lock is free.
[[nodiscard]] std::shared_ptr<Errhandler> release(MPI_Errhandler handle,
                                                  std::size_t Errhandler::* count) {
  Errhandler* const handler = Errhandler::table.find(handle);
  if (handler == nullptr) return nullptr;
  --(handler->*count);
  if (handler->copies + handler->users != 0) return nullptr;
  return Errhandler::table.remove(handle, "errhandler");
}

void retain(MPI_Errhandler handle, std::size_t Errhandler::* count) {
  if (Errhandler* const handler = Errhandler::table.find(handle)) ++(handler->*count);
}

[[noreturn]] void end_job(int code, std::string_view text) {
  int error_class = MPI_ERR_NO_MEM;
  impl::if_memory_allows(
      [&] { error_class = describe(code).value_or(Described{MPI_ERR_UNKNOWN}).error_class; });
  constexpr int last_plain_status = 125;  // shells give those above a meaning
  const int status = error_class > 0 && error_class <= last_plain_status ? error_class : 1;
  impl::start_abort_deadline(status);
  impl::if_memory_allows([&] {
    const std::string rank = impl::is_in_job() ? fmt::format("rank {}: ", impl::own_process()) : "";
    // The job's own report has said it all.
    if (!impl::has_verdict()) impl::log_line("{}{} ({})", rank, text, name_of_class(error_class));
  });
  impl::abort_job(status);
}

/// MPI 4 gives errors that concern no object to MPI_COMM_SELF, and MPI 3 to MPI_COMM_WORLD.
/// Programs of both ages work if the first has them once it has been given a handler.
const ErrorTarget& default_target() {
  const Comm& self = Comm::table.at(MPI_COMM_SELF, "comm");
  return self.has_errhandler() ? self : Comm::table.at(MPI_COMM_WORLD, "comm");
}

template <class Handle>
MPI_Errhandler create_errhandler(abi::Kind owner_kind, void (*function)(Handle*, int*, ...)) {
  const auto call = [given = not_null(function, "function")](const abi::AnyHandle* owner,
                                                             int* code) {
    auto handle = abi::handle_from<Handle>(abi::bits_of(*owner));
    given(&handle, code);
  };
  return Errhandler::table.add(std::make_shared<Errhandler>(
      Errhandler{owner_kind, call, reinterpret_cast<void (*)()>(function)}));
}

void call_errhandler(const char* call, const ErrorTarget& target, int code) {
  target.raise(code, fmt::format("{}: error code {}: {}", call, code,
                                 describe(code).value_or(Described{}).text));
}

}  // namespace

ErrorTarget::~ErrorTarget() {
  std::shared_ptr<Errhandler> ended;
  const std::lock_guard lock{handlers_mutex};
  ended = release(errhandler_, &Errhandler::users);
}

void ErrorTarget::set_errhandler(MPI_Errhandler errhandler) {
  std::shared_ptr<Errhandler> ended;
  const std::lock_guard lock{handlers_mutex};
  check_errhandler(kind_, errhandler);
  retain(errhandler, &Errhandler::users);
  ended = release(std::exchange(errhandler_, errhandler), &Errhandler::users);
}

void ErrorTarget::inherit_errhandler(const ErrorTarget& parent) {
  const std::lock_guard lock{handlers_mutex};
  errhandler_ = parent.errhandler_;
  retain(errhandler_, &Errhandler::users);
}

bool ErrorTarget::has_errhandler() const {
  const std::lock_guard lock{handlers_mutex};
  return errhandler_ != MPI_ERRHANDLER_NULL;
}

MPI_Errhandler ErrorTarget::copy_errhandler() const {
  const std::lock_guard lock{handlers_mutex};
  retain(errhandler_, &Errhandler::copies);
  return errhandler_ == MPI_ERRHANDLER_NULL ? MPI_ERRORS_ARE_FATAL : errhandler_;
}

int ErrorTarget::raise(int code, std::string_view text) const {
  std::unique_lock lock{handlers_mutex};
  const MPI_Errhandler handle = errhandler_;
  if (abi::means_return(handle)) return code;
  const bool is_fatal = Errhandler::table.find(handle) == nullptr;
  const auto handler = is_fatal ? nullptr : Errhandler::table.share(handle, "errhandler");
  lock.unlock();
  if (is_fatal) end_job(code, text);
  abi::AnyHandle owner = handle_;
  handler->function(&owner, &code);
  return code;
}

void fail_not_running() {
  fail(MPI_ERR_OTHER, "called {}",
       phase == Phase::before_init ? "before MPI_Init" : "after MPI_Finalize");
}

int report_error(const char* call, ErrorTarget* target) {
  int code = MPI_ERR_NO_MEM;
  std::string cause;
  std::shared_ptr<ErrorTarget> named;
  impl::if_memory_allows([&] {
    const Failure failure = current_failure();
    named = failure.target;
    std::string text = fmt::format("{}: {}", call, failure.what());
    code = failure.is_verbatim ? failure.code : code_with_text(failure.code, text);
    cause = std::move(text);
  });
  const std::string_view text = cause.empty() ? std::string_view{call} : cause;
  if (named || !is_running()) target = named.get();
  if (target == nullptr && phase != Phase::running) end_job(code, text);
  const int left = (target != nullptr ? *target : default_target()).raise(code, text);
  impl::settle_after_halt();
  return left;
}

/// Defines the four functions on the error handlers of one class of object.
// NOLINTBEGIN(bugprone-macro-parentheses): `Object` and `object` declare a parameter
#define WEFT_MPI_ERRHANDLERS(Name, Object, object, kind)                                        \
  WEFT_MPI_ANY_TIME(MPI_##Name##_create_errhandler, MPI_##Name##_errhandler_function* function, \
                    MPI_Errhandler& errhandler) {                                               \
    errhandler = create_errhandler(kind, function);                                             \
  }                                                                                             \
  WEFT_MPI(MPI_##Name##_set_errhandler, Object& object, MPI_Errhandler errhandler) {            \
    object.set_errhandler(errhandler);                                                          \
  }                                                                                             \
  WEFT_MPI(MPI_##Name##_get_errhandler, Object& object, MPI_Errhandler& errhandler) {           \
    errhandler = object.copy_errhandler();                                                      \
  }                                                                                             \
  WEFT_MPI(MPI_##Name##_call_errhandler, Object& object, int errorcode) {                       \
    call_errhandler("MPI_" #Name "_call_errhandler", object, errorcode);                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_MPI_ERRHANDLERS(Comm, Comm, comm, abi::Kind::communicator)
WEFT_MPI_ERRHANDLERS(Win, Win, win, abi::Kind::window)
WEFT_MPI_ERRHANDLERS(Session, Session, session, abi::Kind::session)
WEFT_MPI_ERRHANDLERS(File, FileOrNull, file, abi::Kind::file)

WEFT_MPI_ANY_TIME(MPI_Errhandler_free, MPI_Errhandler& errhandler) {
  std::shared_ptr<Errhandler> ended;
  const std::lock_guard lock{handlers_mutex};
  if (!is_predefined(errhandler) && Errhandler::table.at(errhandler, "errhandler").copies == 0) {
    fail(MPI_ERR_ERRHANDLER, "errhandler {:#x} has been freed already", abi::bits_of(errhandler));
  }
  ended = release(std::exchange(errhandler, MPI_ERRHANDLER_NULL), &Errhandler::copies);
}

WEFT_MPI_OLD_NAME(MPI_Errhandler_create, MPI_Comm_create_errhandler);
WEFT_MPI_OLD_NAME(MPI_Errhandler_set, MPI_Comm_set_errhandler);
WEFT_MPI_OLD_NAME(MPI_Errhandler_get, MPI_Comm_get_errhandler);

}  // namespace weft::mpi
