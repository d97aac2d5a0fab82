#pragma once

#include <sys/utsname.h>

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
  std::string id;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> id;
  return id;
}

}  // namespace weft::impl
