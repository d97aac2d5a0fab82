#include "base/installation.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "base/version.hpp"

namespace weft::impl {

std::string installation_prefix() {
  Dl_info symbol{};
  void* map = nullptr;
  ::dladdr1(&version, &symbol, &map, RTLD_DL_LINKMAP);
  // The loader has no name for the main program.
  const bool in_library = map != nullptr && *static_cast<link_map*>(map)->l_name != '\0';
  const char* const file = in_library ? static_cast<link_map*>(map)->l_name : "/proc/self/exe";
  std::string prefix = std::filesystem::weakly_canonical(file).parent_path().parent_path();
  // The library of the standard ABI lies deeper than the rest.
  if (std::string_view{file}.find("/libmpi_abi.so") != std::string_view::npos &&
      prefix.ends_with(mpi_home)) {
    prefix.resize(prefix.size() - mpi_home.size());
  }
  return prefix;
}

}  // namespace weft::impl
