// The compiler wrappers. Each runs a compiler with the flags that find Weft. The build compiles
// this once for each, with its name in WEFT_WRAPPER.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <string_view>

#include "base/installation.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/program.hpp"

namespace weft::cli {
namespace {

void append(Words& command, const Words& words) {
  command.insert(command.end(), words.begin(), words.end());
}

Words words_of(const std::string& compiler) {
  const std::vector<std::string_view> words = impl::split(compiler, " ");
  if (words.empty() || ::access(compiler.c_str(), X_OK) == 0) return {compiler};
  return {words.begin(), words.end()};
}

bool stops_before_linking(std::string_view argument) {
  constexpr std::array flags{"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"};
  return std::ranges::count(flags, argument) > 0;
}

bool is_flag(std::string_view argument) {
  return argument.starts_with('-') && argument != "-" && argument != "-show";
}

/// With no input, as in `weftcc -v`, a library would make the compiler try to link.
bool will_link(const Words& arguments) {
  return !std::ranges::all_of(arguments, is_flag) &&
         std::ranges::none_of(arguments, stops_before_linking);
}

Words link_flags(const std::string& folder, const Words& libraries) {
  Words flags{"-L" + folder, "-Wl,-rpath," + folder};
  // -Wl would cut the folder's name at a comma.
  if (folder.find(',') != std::string::npos) {
    flags = {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder};
  }
  append(flags, libraries);
  return flags;
}

/// It is a script that names the variable by which its users choose a compiler.
bool is_mpich_wrapper(const std::string& path) {
  std::ifstream script{path};
  if (::access(path.c_str(), X_OK) != 0 || script.peek() != '#') return false;
  for (std::string line; std::getline(script, line);) {
    if (line.find("MPICH_FC") != std::string::npos) return true;
  }
  return false;
}

std::string find_mpich_wrapper() {
  if (impl::settings().mpifort != "auto") return impl::settings().mpifort;
  const char* const path = std::getenv("PATH");
  for (const std::string_view folder : impl::split(path != nullptr ? path : "", ":")) {
    for (const char* const name : {"mpifort", "mpifort.mpich"}) {
      std::string candidate = fmt::format("{}/{}", folder, name);
      if (is_mpich_wrapper(candidate)) return candidate;
    }
  }
  throw Failure{127,
                "Fortran needs the bindings of an installed MPICH, and no mpifort of one is on "
                "PATH: install it (on Debian, libmpich-dev), or name it in WEFT_MPIFORT"};
}

/// `compiler` is a path, or several words such as `ccache gcc`. The user's `arguments` follow
/// `own_flags`, and so win over them.
int compile_with_weft(const std::string& compiler, const Words& own_flags, Words arguments) {
  const bool is_standard_abi = std::erase(arguments, "-mpi-abi") > 0;
  const bool links = will_link(arguments);
  const bool shows = std::erase(arguments, "-show") > 0;
  const std::string prefix = impl::installation_prefix();
  Words command = words_of(compiler);
  // Weft's mpi.h must beat another on the user's path.
  append(command, {"-I" + prefix + "/include/weft/mpi", "-I" + prefix + "/include"});
  if (is_standard_abi) append(command, {"-DWEFT_STANDARD_ABI"});
  append(command, own_flags);
  append(command, arguments);
  if (links && is_standard_abi) {
    append(command, link_flags(fmt::format("{}{}/lib", prefix, impl::mpi_home), {"-lmpi_abi"}));
    append(command, link_flags(prefix + "/lib", {"-lweft_core"}));
  } else if (links) {
    append(command, link_flags(prefix + "/lib", {"-lweft", "-lweft_core"}));
  }
  if (!shows) throw cannot_start(command.front(), try_to_become(command));
  fmt::print("{}\n", as_command_line(command));
  return 0;
}

/// Runs the wrapper of an installed MPICH, whose bindings then call Weft.
int compile_fortran(const Words& arguments) {
  Words command{find_mpich_wrapper()};
  append(command, arguments);
  if (will_link(arguments)) {
    // The program calls only the bindings. As it loads Weft first, they find MPI there even
    // without `weft run`.
    append(command, {"-Wl,--no-as-needed"});
    append(command, link_flags(impl::installation_prefix() + "/lib", {"-lweft"}));
  }
  throw cannot_start(command.front(), try_to_become(command));
}

int compile(std::string_view wrapper, const Words& arguments) {
  if (wrapper == "weftfort") return compile_fortran(arguments);
  const auto& settings = impl::settings();
  if (wrapper == "weftcc") return compile_with_weft(settings.c_compiler, {}, arguments);
  // mpicxx leaves the language standard alone: older code may not compile as C++20.
  return compile_with_weft(settings.cxx_compiler,
                           wrapper == "weftc++" ? Words{"-std=gnu++20"} : Words{}, arguments);
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** words) {
  using namespace weft::cli;
  return exit_status_of([&] { return compile(WEFT_WRAPPER, {words + 1, words + count}); });
}
