#pragma once

#include <mutex>
#include <string>
#include <string_view>

#include "mpi/failure.hpp"

namespace weft::mpi {

/// The name that a program gives to a communicator, a datatype or a window.
class ObjectName {
 public:
  /// As MPI has it, a long name is cut and trailing blanks do not count.
  void set(std::string_view name) {
    name = name.substr(0, MPI_MAX_OBJECT_NAME - 1);
    const std::lock_guard lock{mutex_};
    text_ = name.substr(0, name.find_last_not_of(' ') + 1);
  }

  /// Gives the length.
  int write(char* name) const {
    const std::lock_guard lock{mutex_};
    return write_text(text_, name, MPI_MAX_OBJECT_NAME, "name");
  }

 private:
  static inline constinit std::mutex mutex_;
  std::string text_;
};

}  // namespace weft::mpi
