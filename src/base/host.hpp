#pragma once

#include <sys/utsname.h>

#include <array>
#include <fstream>
#include <string>

namespace weft::impl {

inline utsname this_system() {
  utsname system{};
  ::uname(&system);  // it fails only for a bad pointer
  return system;
}

inline std::string host_name() { return this_system().nodename; }

/// It differs between any two running kernels.
inline std::string boot_id() {
  // A stream that could not grow a string would cut it short, and so name another host.
  std::array<char, 64> id{};
  std::ifstream{"/proc/sys/kernel/random/boot_id"}.getline(id.data(), id.size());
  return id.data();
}

}  // namespace weft::impl
