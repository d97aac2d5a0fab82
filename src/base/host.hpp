#pragma once

#include <sys/utsname.h>

#include <string>

namespace weft::impl {

inline utsname this_system() {
  utsname system{};
  ::uname(&system);  // it fails only for a bad pointer
  return system;
}

inline std::string host_name() { return this_system().nodename; }

}  // namespace weft::impl
