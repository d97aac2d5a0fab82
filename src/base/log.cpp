#include "base/log.hpp"

#include <unistd.h>

#include <string>

#include "base/file_descriptor.hpp"

namespace weft::impl {

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    if (static_cast<unsigned char>(letter) < ' ') {
      shown += fmt::format("\\x{:02x}", static_cast<int>(letter));
    } else {
      shown += letter;
    }
  }
  return shown;
}

void log_lines(std::span<const std::string> lines) {
  std::string text = "weft: ";
  for (const std::string& line : lines) text += printable(line) + '\n';
  write_all(STDERR_FILENO, text);
}

}  // namespace weft::impl
