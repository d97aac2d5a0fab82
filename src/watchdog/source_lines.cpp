#include "watchdog/source_lines.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

namespace weft::impl::watchdog {
namespace {

void* dwarf_library() {
  static void* const library = ::dlopen("libdw.so.1", RTLD_NOW);
  return library;
}

#define WEFT_DW(name) reinterpret_cast<decltype(&(name))>(::dlsym(dwarf_library(), #name))

template <class T>
using Allocated = std::unique_ptr<T, decltype(&std::free)>;

std::span<const std::byte> build_id_of(Dwfl_Module* module) {
  const unsigned char* bits = nullptr;
  GElf_Addr place = 0;
  const int length = WEFT_DW(dwfl_module_build_id)(module, &bits, &place);
  return as_bytes(std::span{bits, static_cast<std::size_t>(std::max(length, 0))});
}

// The library's own search would also ask servers on the internet.
int open_debug_package(Dwfl_Module* module, void** /*data*/, const char* /*name*/,
                       Dwarf_Addr /*base*/, const char* /*file*/, const char* /*link*/,
                       GElf_Word /*crc*/, char** /*found*/) {
  const std::span id = build_id_of(module);
  if (id.empty()) return -1;
  const std::string path = fmt::format("/usr/lib/debug/.build-id/{:02x}/{:02x}.debug", id[0],
                                       fmt::join(id.subspan(1), ""));
  return ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
}

/// Without its parameters, and without the marks of Fortran's modules and of a compiler's clones.
std::string plain_name(const char* symbol) {
  const Allocated<char> demangled{abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                  std::free};
  std::string_view name = demangled && symbol[0] == '_' ? demangled.get() : symbol;
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (const std::string_view prefix : {unnamed, std::string_view{"_MOD_"}}) {
    const std::size_t parameters = std::min(name.find('('), name.size());
    const std::size_t at = name.substr(0, parameters + unnamed.size()).find(prefix);
    if (at != std::string_view::npos) name.remove_prefix(at + prefix.size());
  }
  name = name.substr(0, name.find_first_of("(<."));
  return std::string{name == "MAIN__" ? "main" : name.substr(name.rfind(' ') + 1)};
}

int number_of(Dwarf_Die& scope, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word value = 0;
  WEFT_DW(dwarf_formudata)(WEFT_DW(dwarf_attr)(&scope, name, &attribute), &value);
  return static_cast<int>(value);
}

/// The C++ API's templates are inlined into the program, which is then named where it calls them.
void leave_wefts_headers(Dwfl_Module* module, Dwarf_Addr address, SourceLine& source) {
  const auto is_wefts = [&] { return source.file.find("include/weft/") != std::string::npos; };
  Dwarf_Addr bias = 0;
  Dwarf_Die* const unit = WEFT_DW(dwfl_module_addrdie)(module, address, &bias);
  Dwarf_Files* files = nullptr;
  if (!is_wefts() || WEFT_DW(dwarf_getsrcfiles)(unit, &files, nullptr) != 0) return;
  Dwarf_Die* found = nullptr;
  if (WEFT_DW(dwarf_getscopes)(unit, address - bias, &found) <= 0) return;
  const Allocated<Dwarf_Die> innermost{found, std::free};
  const int count = WEFT_DW(dwarf_getscopes_die)(innermost.get(), &found);
  const Allocated<Dwarf_Die> scopes{count > 0 ? found : nullptr, std::free};
  for (Dwarf_Die& scope : std::span(scopes.get(), std::max(count, 0))) {
    if (WEFT_DW(dwarf_tag)(&scope) != DW_TAG_inlined_subroutine || !is_wefts()) continue;
    const char* const file =
        WEFT_DW(dwarf_filesrc)(files, number_of(scope, DW_AT_call_file), nullptr, nullptr);
    if (file != nullptr) source = {source.function, file, number_of(scope, DW_AT_call_line)};
  }
}

SourceLine look_up(Dwfl_Module* module, Dwarf_Addr address) {
  SourceLine source;
  if (const char* const name = WEFT_DW(dwfl_module_addrname)(module, address))
    source.function = plain_name(name);
  Dwfl_Line* const line = WEFT_DW(dwfl_module_getsrc)(module, address);
  if (const char* const file =
          WEFT_DW(dwfl_lineinfo)(line, nullptr, &source.line, nullptr, nullptr, nullptr)) {
    source.file = file;
    leave_wefts_headers(module, address, source);
  }
  return source;
}

void look_up_in_file(const std::string& path, SourceLines& lines) {
  static constexpr Dwfl_Callbacks callbacks{.find_debuginfo = open_debug_package};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session{WEFT_DW(dwfl_begin)(&callbacks),
                                                           WEFT_DW(dwfl_end)};
  Dwfl_Module* const module =
      WEFT_DW(dwfl_report_elf)(session.get(), "", path.c_str(), -1, 0, true);
  if (module == nullptr || WEFT_DW(dwfl_report_end)(session.get(), nullptr, nullptr) != 0) return;
  const std::string build_id = abbreviate_build_id(build_id_of(module));
  for (auto& [address, source] : lines) {
    if (address.path == path && address.build_id == build_id)
      source = look_up(module, address.offset);
  }
}

#undef WEFT_DW

}  // namespace

std::string abbreviate_build_id(std::span<const std::byte> id) {
  return fmt::format("{:02x}", fmt::join(id.first(std::min<std::size_t>(id.size(), 4)), ""));
}

SourceLines look_up_source_lines(std::span<const CodeAddress> addresses) {
  SourceLines lines;
  if (dwarf_library() == nullptr) return lines;
  for (const CodeAddress& address : addresses) lines[address];
  std::string done;
  for (const auto& [address, source] : lines) {
    if (std::exchange(done, address.path) != address.path) look_up_in_file(address.path, lines);
  }
  return lines;
}

}  // namespace weft::impl::watchdog
