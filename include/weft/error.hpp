#pragma once

#include <weft/export.hpp>

#include <stdexcept>
#include <string>

namespace weft {

/// The kind of an error. Each is one MPI error class.
enum class Errc {
  none,
  argument,
  buffer,
  communicator,
  count,
  dimensions,
  group,
  operation,  ///< a reduction operator that is invalid, or not defined for the type
  rank,
  request,
  root,
  tag,
  topology,
  type,
  truncated,  ///< a message was longer than its receive buffer
  memory,
  setting,
  system,  ///< the operating system or the launcher refused something
  unsupported,
  internal,
  lost,  ///< a rank has been killed, or cannot be reached
  // The watchdog ends the job with these.
  mismatch,  ///< ranks have called different collectives
  deadlock,
  timeout,  ///< a rank has waited for longer than `WEFT_TIMEOUT`
  // Of files.
  no_such_file,
  file_exists,
  file_in_use,
  bad_file,  ///< a path that cannot name a file
  access,    ///< no permission, or a read of a file that was opened only for writing
  read_only,
  no_space,
  quota,
  io,       ///< any other failure of a file
  revoked,  ///< a rank has revoked the communicator
  // Of MPI's calls that start or meet other jobs.
  spawn,
  port,
  name,     ///< nobody has published it
  service,  ///< a name that cannot be published or unpublished
};

/// What every Weft call throws. `what()` names the call, the rank and the cause.
class WEFT_EXPORT Error : public std::runtime_error {
 public:
  Error(Errc code, const std::string& message) : std::runtime_error{message}, code_{code} {}
  [[nodiscard]] Errc code() const noexcept { return code_; }

 private:
  Errc code_;
};

namespace detail {

/// Throws an `Error` that names the call and the rank.
[[noreturn]] WEFT_EXPORT void refuse(const char* call, Errc code, const std::string& cause);

}  // namespace detail
}  // namespace weft
