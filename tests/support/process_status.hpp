// What the kernel says of this process's memory.
#pragma once

#include <fstream>
#include <stdexcept>
#include <string>

namespace weft::test {

/// A line such as "VmHWM: 12 kB", in bytes.
inline std::size_t status_bytes(const std::string& name, const char* file = "/proc/self/status") {
  std::ifstream lines{file};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(name + ":")) return std::stoull(line.substr(name.size() + 1)) << 10;
  }
  throw std::runtime_error{name + " is not in " + file};
}

}  // namespace weft::test
