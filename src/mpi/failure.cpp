#include "mpi/failure.hpp"

#include <algorithm>
#include <cerrno>
#include <new>

#include "base/error.hpp"
#include "base/text.hpp"
#include "comm/job.hpp"
#include "window/fault.hpp"

namespace weft::mpi {
namespace {

// NOLINTNEXTLINE(readability-function-size): a table, whose switch has the compiler find gaps
int class_for(Errc code) {
  switch (code) {
    case Errc::argument:
      return MPI_ERR_ARG;
    case Errc::buffer:
      return MPI_ERR_BUFFER;
    case Errc::communicator:
      return MPI_ERR_COMM;
    case Errc::count:
      return MPI_ERR_COUNT;
    case Errc::dimensions:
      return MPI_ERR_DIMS;
    case Errc::group:
      return MPI_ERR_GROUP;
    case Errc::operation:
      return MPI_ERR_OP;
    case Errc::rank:
      return MPI_ERR_RANK;
    case Errc::request:
      return MPI_ERR_REQUEST;
    case Errc::root:
      return MPI_ERR_ROOT;
    case Errc::tag:
      return MPI_ERR_TAG;
    case Errc::topology:
      return MPI_ERR_TOPOLOGY;
    case Errc::type:
      return MPI_ERR_TYPE;
    case Errc::truncated:
      return MPI_ERR_TRUNCATE;
    case Errc::memory:
      return MPI_ERR_NO_MEM;
    case Errc::unsupported:
      return MPI_ERR_UNSUPPORTED_OPERATION;
    case Errc::lost:
      return impl::is_in_job() && impl::keeps_going() ? process_failed : MPI_ERR_PROC_ABORTED;
    case Errc::revoked:
      return communicator_revoked;
    case Errc::spawn:
      return MPI_ERR_SPAWN;
    case Errc::port:
      return MPI_ERR_PORT;
    case Errc::name:
      return MPI_ERR_NAME;
    case Errc::service:
      return MPI_ERR_SERVICE;
    case Errc::mismatch:
      return MPI_ERR_NOT_SAME;
    case Errc::no_such_file:
      return MPI_ERR_NO_SUCH_FILE;
    case Errc::file_exists:
      return MPI_ERR_FILE_EXISTS;
    case Errc::file_in_use:
      return MPI_ERR_FILE_IN_USE;
    case Errc::bad_file:
      return MPI_ERR_BAD_FILE;
    case Errc::access:
      return MPI_ERR_ACCESS;
    case Errc::read_only:
      return MPI_ERR_READ_ONLY;
    case Errc::no_space:
      return MPI_ERR_NO_SPACE;
    case Errc::quota:
      return MPI_ERR_QUOTA;
    case Errc::io:
      return MPI_ERR_IO;
    case Errc::deadlock:
    case Errc::timeout:
    case Errc::setting:
    case Errc::system:
      return MPI_ERR_OTHER;
    case Errc::none:
    case Errc::internal:
      break;
  }
  return MPI_ERR_INTERN;
}

int class_for(impl::window::Fault fault) {
  using enum impl::window::Fault;
  switch (fault) {
    case synchronization:
      return MPI_ERR_RMA_SYNC;
    case range:
      return MPI_ERR_RMA_RANGE;
    case displacement:
      return MPI_ERR_DISP;
    case attachment:
      return MPI_ERR_RMA_ATTACH;
    case flavor:
      return MPI_ERR_RMA_FLAVOR;
    case sharing:
      return MPI_ERR_RMA_SHARED;
  }
  return MPI_ERR_INTERN;
}

}  // namespace

void throw_failure(int error_class, const std::string& cause) { throw Failure{error_class, cause}; }

void check_callback(int code, const char* callback) {
  if (code == MPI_SUCCESS) return;
  Failure failure{code, fmt::format("the program's {} returned error code {}", callback, code)};
  failure.is_verbatim = true;
  throw failure;
}

Failure current_failure() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure;
  } catch (const impl::window::WindowError& error) {
    return {class_for(error.fault), error.what()};
  } catch (const Error& error) {
    return {class_for(error.code()), error.what()};
  } catch (const std::bad_alloc&) {
    return {MPI_ERR_NO_MEM, impl::current_cause() + impl::advice_for(ENOMEM)};
  } catch (const std::length_error&) {
    return {MPI_ERR_NO_MEM, "out of memory"};
  } catch (const std::exception& error) {
    return {MPI_ERR_OTHER, error.what()};
  }
}

std::string_view Argument::name() const {
  return impl::split(impl::split(parameters_, ",").at(index_), " *&").back();
}

void fail_null(Argument argument) { fail(MPI_ERR_ARG, "{} is a null pointer", argument); }

void fail_negative(int error_class, Argument argument, MPI_Count value) {
  fail(error_class, "{} is {}, but must not be negative", argument, value);
}

int write_text(std::string_view text, char* to, std::size_t room, Argument argument) {
  if (room == 0) return 0;
  const std::size_t length = text.copy(not_null(to, argument), room - 1);
  to[length] = '\0';
  return static_cast<int>(length);
}

}  // namespace weft::mpi
