// The compiler wrappers. Each runs a compiler with the flags that find Weft, or tells a build
// system those flags. The build compiles this once for each, with its name in WEFT_WRAPPER.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "base/installation.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/program.hpp"

#ifndef WEFT_FORTRAN_COMPILER
#define WEFT_FORTRAN_COMPILER ""
#endif

namespace weft::cli {
namespace {

constexpr std::string_view wrapper = WEFT_WRAPPER;
constexpr bool is_fortran = wrapper == "weftfort";

struct Abi {
  /// The flag that asks for it.
  std::string_view flag;
  std::string_view name;
  std::string_view macro;
  /// From the installation's prefix.
  std::string_view folder;
  std::string_view library;
  std::string_view fortran_library;
};

constexpr std::array abis{Abi{"", "mpich", "", "/lib", "weft", "weft_fortran"},
                          Abi{"-mpi-abi", "standard", "-DWEFT_STANDARD_ABI", "/lib/weft/lib",
                              "mpi_abi", "weft_fortran_abi"},
                          Abi{"-open-mpi-abi", "open_mpi", "-DWEFT_OPEN_MPI_ABI",
                              "/lib/weft/open_mpi", "mpi", "mpi_mpifh"}};

struct Toolchain {
  /// A path, or several words such as `ccache gcc`.
  Words compiler;
  Words include_folders;
  /// They come before the user's, which so win over them.
  Words own_flags;
  Words library_folders;
  Words libraries;

  [[nodiscard]] Words compile_flags() const {
    Words flags;
    for (const std::string& folder : include_folders) flags.push_back("-I" + folder);
    append(flags, own_flags);
    return flags;
  }

  [[nodiscard]] Words link_flags() const {
    Words flags;
    for (const std::string& folder : library_folders) {
      flags.push_back("-L" + folder);
      // -Wl would cut the folder's name at a comma.
      const bool has_comma = folder.find(',') != std::string::npos;
      append(flags, has_comma ? Words{"-Xlinker", "-rpath", "-Xlinker", folder}
                              : Words{"-Wl,-rpath," + folder});
    }
    for (const std::string& library : libraries) flags.push_back("-l" + library);
    return flags;
  }
};

Words words_of(const std::string& compiler) {
  const std::vector<std::string_view> words = impl::split(compiler, " ");
  if (words.empty() || ::access(compiler.c_str(), X_OK) == 0) return {compiler};
  return {words.begin(), words.end()};
}

/// Takes MPICH's flags for that out of the arguments.
std::string choose_compiler(Words& arguments) {
  const auto& settings = impl::settings();
  std::string compiler = wrapper == "weftcc" ? settings.c_compiler : settings.cxx_compiler;
  if (is_fortran)
    compiler =
        settings.fortran_compiler == "auto" ? WEFT_FORTRAN_COMPILER : settings.fortran_compiler;
  std::erase_if(arguments, [&](const std::string& argument) {
    constexpr std::array flags{"-cc=", "-cxx=", "-CC=", "-fc=", "-f90=", "-f77="};
    if (std::ranges::none_of(flags, [&](const char* flag) { return argument.starts_with(flag); }))
      return false;
    compiler = argument.substr(argument.find('=') + 1);
    return true;
  });
  return compiler;
}

Toolchain choose_toolchain(Words& arguments) {
  const auto is_asked = [&](const Abi& one) {
    return !one.flag.empty() && std::erase(arguments, one.flag) > 0;
  };
  const auto* const asked = std::ranges::find_if(abis, is_asked);
  const Abi& abi = asked != abis.end() ? *asked : abis.front();
  const std::string prefix = impl::installation_prefix();
  Toolchain tools{.compiler = words_of(choose_compiler(arguments)),
                  .library_folders = {prefix + std::string{abi.folder}},
                  .libraries = {std::string{abi.library}, "weft_core"}};
  if (abi.folder != "/lib") tools.library_folders.push_back(prefix + "/lib");
  if (is_fortran) {
    tools.include_folders = {fmt::format("{}{}/fortran/{}", prefix, impl::mpi_home, abi.name)};
    tools.libraries.emplace(tools.libraries.begin(), abi.fortran_library);
    // With mpif.h, calls of one procedure pass buffers of different types.
    if (tools.compiler.back().find("gfortran") != std::string::npos)
      tools.own_flags = {"-fallow-argument-mismatch"};
    return tools;
  }
  // Weft's mpi.h must beat another on the user's path.
  tools.include_folders = {prefix + "/include/weft/mpi", prefix + "/include"};
  if (!abi.macro.empty()) tools.own_flags.emplace_back(abi.macro);
  // mpicxx leaves the language standard alone: older code may not compile as C++20.
  if (wrapper == "weftc++") tools.own_flags.emplace_back("-std=gnu++20");
  return tools;
}

/// With no input, as in `weftcc -v`, a library would make the compiler try to link.
bool will_link(const Words& arguments, bool needs_input) {
  constexpr std::array stops{"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"};
  const auto is_input = [](const std::string& word) {
    return !word.starts_with('-') || word == "-";
  };
  return std::ranges::find_first_of(arguments, stops) == arguments.end() &&
         (!needs_input || std::ranges::any_of(arguments, is_input));
}

Words command_for(const Toolchain& tools, const Words& arguments, bool links) {
  Words command = tools.compiler;
  append(command, tools.compile_flags());
  append(command, arguments);
  if (links) append(command, tools.link_flags());
  return command;
}

/// For the query flags of MPICH's wrappers and of Open MPI's. `others` are the other arguments.
std::optional<Words> answer(std::string query, const Toolchain& tools, const Words& others) {
  std::ranges::replace(query, '_', '-');
  query.erase(0, query.starts_with("--") ? 1 : 0);
  if (query == "-show" || query == "-showme")
    return command_for(tools, others, will_link(others, false));
  if (query == "-compile-info") return command_for(tools, others, false);
  if (query == "-link-info") return command_for(tools, others, true);
  if (query == "-showme:compile" || query == "-show-compile-info") return tools.compile_flags();
  if (query == "-showme:link" || query == "-show-link-info") return tools.link_flags();
  if (query == "-showme:command") return tools.compiler;
  if (query == "-showme:incdirs") return tools.include_folders;
  if (query == "-showme:libdirs") return tools.library_folders;
  if (query == "-showme:libs") return tools.libraries;
  if (query == "-showme:version") return Words{"Weft", std::string{impl::version}};
  return std::nullopt;
}

/// For a compiler that has MPICH's modules and not Weft's. MPICH's bindings then call Weft.
Words command_of_mpich(const Words& arguments) {
  Words command{impl::settings().mpifort};
  append(command, arguments);
  if (!will_link(arguments, true)) return command;
  // The program calls only the bindings. As it loads Weft first, they find MPI there even without
  // `weft run`.
  command.emplace_back("-Wl,--no-as-needed");
  append(command,
         Toolchain{.library_folders = {impl::installation_prefix() + "/lib"}, .libraries = {"weft"}}
             .link_flags());
  return command;
}

[[noreturn]] void become(const Words& command) {
  throw cannot_start(command.front(), try_to_become(command));
}

int compile(Words arguments) {
  if (is_fortran && impl::settings().mpifort != "auto") become(command_of_mpich(arguments));
  const Toolchain tools = choose_toolchain(arguments);
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    Words others = arguments;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(index));
    if (const std::optional<Words> words = answer(arguments[index], tools, others)) {
      fmt::print("{}\n", as_command_line(*words));
      return 0;
    }
  }
  become(command_for(tools, arguments, will_link(arguments, true)));
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** words) {
  return weft::cli::exit_status_of([&] { return weft::cli::compile({words + 1, words + count}); });
}
