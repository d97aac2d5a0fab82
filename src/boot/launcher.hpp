// Whoever started this process, as the source of who it is and of a way to reach the others.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "boot/process.hpp"

namespace weft::impl {

class Launcher {
 public:
  virtual ~Launcher() = default;

  [[nodiscard]] virtual Process self() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// The number of the host that a process runs on.
  [[nodiscard]] virtual int host_of(Process process) const = 0;
  /// Which of the job's programs this process runs, from 0.
  [[nodiscard]] virtual int program_number() const = 0;

  /// Offers any bytes under a short name. Others can read them after the next `fence`.
  virtual void publish(std::string_view name, std::string_view bytes) = 0;
  /// Returns when every process of the job has called it.
  virtual void fence() = 0;
  [[nodiscard]] virtual std::string lookup(Process owner, std::string_view name) = 0;

  /// Tells the launcher that this process may now exit without harm to the others.
  virtual void leave() = 0;
  /// Ends the whole job with this exit status.
  [[noreturn]] virtual void abort(int status) = 0;
};

/// Joins the launcher that the environment shows. Without one the process is a job of one.
std::unique_ptr<Launcher> join_launcher();

}  // namespace weft::impl
