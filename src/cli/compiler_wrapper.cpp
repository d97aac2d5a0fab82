// `weftcc` and `weftc++`: run a compiler with the flags that find Weft.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "base/installation.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/program.hpp"

namespace weft::cli {
namespace {

constexpr bool wraps_cxx = WEFT_WRAPS_CXX;

/// A path, or several words such as `ccache gcc`.
Words compiler() {
  const std::string& text = wraps_cxx ? impl::settings().cxx_compiler : impl::settings().c_compiler;
  const std::vector<std::string_view> words = impl::split(text, " ");
  if (words.empty() || ::access(text.c_str(), X_OK) == 0) return {text};
  return {words.begin(), words.end()};
}

bool stops_before_linking(std::string_view argument) {
  constexpr std::array flags{"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"};
  return std::ranges::count(flags, argument) > 0;
}

bool is_flag(std::string_view argument) { return argument.starts_with('-') && argument != "-"; }

Words link_flags(const std::string& folder) {
  // -Wl would cut the folder's name at a comma.
  if (folder.find(',') != std::string::npos) {
    return {"-L" + folder, "-Xlinker", "-rpath", "-Xlinker", folder, "-lweft"};
  }
  return {"-L" + folder, "-Wl,-rpath," + folder, "-lweft"};
}

/// Quotes for a shell, in the form `-I"a b"` that build systems also read.
std::string shell_word(std::string_view word) {
  if (!word.empty() && word.find_first_of(" \t\n\"'\\$`!#&()*;<>?[]{}|~") == std::string::npos) {
    return std::string{word};
  }
  std::string quoted;
  for (const std::string_view flag : {"-I", "-L", "-Wl,"}) {
    if (word.starts_with(flag)) quoted = flag;
  }
  word.remove_prefix(quoted.size());
  quoted += '"';
  for (const char letter : word) {
    if (std::string_view{"\"\\$`"}.find(letter) != std::string::npos) quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

int compile(Words arguments) {
  const bool show = std::erase(arguments, "-show") > 0;
  const std::string prefix = impl::installation_prefix();
  Words command = compiler();
  const auto append = [&](const Words& words) {
    command.insert(command.end(), words.begin(), words.end());
  };
  // Weft's mpi.h must beat another on the user's path, and the user's -std must beat this one.
  append({"-I" + prefix + "/include/weft/mpi", "-I" + prefix + "/include"});
  if (wraps_cxx) append({"-std=gnu++20"});
  append(arguments);
  // With no input, as in `weftcc -v`, a library would make the compiler try to link.
  const bool has_input = show || !std::ranges::all_of(arguments, is_flag);
  if (has_input && std::ranges::none_of(arguments, stops_before_linking)) {
    append(link_flags(prefix + "/lib"));
  }
  if (!show) throw cannot_start(command.front(), try_to_become(command));
  for (const std::string& word : command) {
    fmt::print("{}{}", shell_word(word), &word == &command.back() ? '\n' : ' ');
  }
  return 0;
}

}  // namespace
}  // namespace weft::cli

int main(int count, char** words) {
  return weft::cli::exit_status_of([&] { return weft::cli::compile({words + 1, words + count}); });
}
