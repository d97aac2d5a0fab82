#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <initializer_list>

namespace weft::impl {

/// If the program has closed stdout, Weft's next file would get its number, and the program's
/// output would go there. So this fills each gap with a descriptor that fails as a closed one does.
inline void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/", O_PATH | O_CLOEXEC);
  }
}

}  // namespace weft::impl
