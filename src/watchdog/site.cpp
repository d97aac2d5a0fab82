#include "watchdog/site.hpp"

#include <fmt/core.h>
#include <link.h>

#include <cerrno>
#include <cstdint>
#include <span>
#include <string_view>

namespace weft::impl::watchdog {
namespace {

struct Module {
  std::uintptr_t address = 0;
  /// Null until the module has been found, and empty for the program.
  const char* path = nullptr;
  std::uintptr_t base = 0;
};

// Unlike dladdr this takes no lock that a library's constructor holds, and that constructor may be
// the waiter.
Module module_of(const void* address) {
  Module module{reinterpret_cast<std::uintptr_t>(address)};
  ::dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* data) {
        Module& wanted = *static_cast<Module*>(data);
        for (const auto& segment : std::span{loaded->dlpi_phdr, loaded->dlpi_phnum}) {
          const std::uintptr_t offset = wanted.address - loaded->dlpi_addr - segment.p_vaddr;
          if (segment.p_type != PT_LOAD || offset >= segment.p_memsz) continue;
          wanted = {wanted.address, loaded->dlpi_name, loaded->dlpi_addr};
          return 1;
        }
        return 0;
      },
      &module);
  return module;
}

}  // namespace

std::string call_name(const char* name) {
  if (name == nullptr) return "a call";
  const std::string_view text{name};
  return text.starts_with("MPI") || text.starts_with('(') ? name : fmt::format("weft::{}", text);
}

std::string describe_site(const void* return_address) {
  const Module module = module_of(return_address);
  if (module.path == nullptr) return "";
  const std::string_view path{module.path};
  if (!path.empty() && module.base == module_of(reinterpret_cast<void*>(&call_name)).base)
    return "";
  // One byte back lies in the call itself, and so on its line.
  return fmt::format(
      "{}+{:#x}", path.empty() ? program_invocation_short_name : path.substr(path.rfind('/') + 1),
      module.address - module.base - 1);
}

}  // namespace weft::impl::watchdog
