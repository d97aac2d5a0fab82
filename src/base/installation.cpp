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
  return std::filesystem::weakly_canonical(file).parent_path().parent_path();
}

}  // namespace weft::impl
