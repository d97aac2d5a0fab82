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
  // These end the job.
  mismatch,  ///< ranks have called different collectives
  deadlock,
  timeout,  ///< a rank has waited for longer than `WEFT_TIMEOUT`
};

/// What every Weft call throws. `what()` names the call, the rank and the cause.
class WEFT_EXPORT Error : public std::runtime_error {
 public:
  Error(Errc code, const std::string& message) : std::runtime_error{message}, code_{code} {}
  [[nodiscard]] Errc code() const noexcept { return code_; }

 private:
  Errc code_;
};

}  // namespace weft
