#include "base/write_all.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

namespace weft::impl {

bool write_all(int descriptor, std::string_view bytes, void (*on_progress)()) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
      if (on_progress != nullptr) on_progress();
    } else if (errno == EAGAIN) {  // whoever shares the descriptor may have made it nonblocking
      pollfd room{.fd = descriptor, .events = POLLOUT};
      ::poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace weft::impl
