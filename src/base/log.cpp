#include "base/log.hpp"

#include <unistd.h>

#include <string>

#include "base/write_all.hpp"

namespace weft::impl {

void write_log_line(fmt::string_view format, fmt::format_args args) {
  std::string line = "weft: ";
  // A message may quote the user's text, which must not start a new line or steer the terminal.
  for (const char letter : fmt::vformat(format, args)) {
    if (static_cast<unsigned char>(letter) < ' ') {
      line += fmt::format("\\x{:02x}", static_cast<int>(letter));
    } else {
      line += letter;
    }
  }
  write_all(STDERR_FILENO, line + '\n');
}

}  // namespace weft::impl
