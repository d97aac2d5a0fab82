#include "cli/program.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"

namespace weft::cli {
namespace {

constexpr std::string_view audit_file = "/libweft_audit.so";

/// The loader skips an entry that it cannot use, and the program would run on another MPI.
void require_loadable(const std::string& audit) {
  constexpr std::size_t longest_entry = 254;
  if (audit.size() > longest_entry || audit.find_first_of(":$") != std::string::npos) {
    throw Failure{1, "move Weft: LD_AUDIT takes at most {} bytes and no ':' or '$', unlike {}",
                  longest_entry, audit};
  }
  if (::access(audit.c_str(), R_OK) != 0) impl::fail_system("cannot read {}", audit);
}

/// Under any auditor, the clean-up that valgrind asks of glibc at exit frees blocks that malloc
/// never gave out, and valgrind would blame the program. The user's own options still win.
void spare_valgrind() {
  const std::string options = fmt::format("--run-libc-freeres=no {}", variable("VALGRIND_OPTS"));
  ::setenv("VALGRIND_OPTS", options.c_str(), 1);
}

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

}  // namespace

void set_variables(const Environment& environment) {
  for (const auto& [name, value] : environment) ::setenv(name.c_str(), value.c_str(), 1);
}

std::string as_command_line(const Words& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

void redirect_mpi_to_weft() {
  std::string entries = impl::installation_prefix() + "/lib" + std::string{audit_file};
  require_loadable(entries);
  for (const std::string_view entry : impl::split(variable("LD_AUDIT"), ":")) {
    if (!entry.ends_with(audit_file)) entries += fmt::format(":{}", entry);
  }
  ::setenv("LD_AUDIT", entries.c_str(), 1);
  spare_valgrind();
  // gfortran holds back what goes to a file, and reads this before Weft is initialised.
  ::setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", 0);
}

// It goes first, in front of any allocator that the user preloads.
void preload_shared_heap() {
  const std::string library = impl::installation_prefix() + "/lib/libweft_heap.so";
  if (library.find_first_of(": $") != std::string::npos) {
    throw Failure{1, "move Weft: --shared-heap needs a path with no space, ':' or '$', unlike {}",
                  library};
  }
  if (::access(library.c_str(), R_OK) != 0) impl::fail_system("cannot read {}", library);
  std::string entries = library;
  for (const std::string_view entry : impl::split(variable("LD_PRELOAD"), ": ")) {
    if (!entry.ends_with("/libweft_heap.so")) entries += fmt::format(":{}", entry);
  }
  ::setenv("LD_PRELOAD", entries.c_str(), 1);
}

int try_to_become(const Words& program) {
  std::vector<char*> arguments;
  arguments.reserve(program.size() + 1);
  for (const std::string& word : program) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  ::execvp(program.front().c_str(), arguments.data());
  return errno;
}

Failure cannot_start(const std::string& name, int error) {
  if (error != ENOENT) return {126, "cannot run '{}': {}", name, std::strerror(error)};
  const bool is_path = name.find('/') != std::string::npos;
  const bool exists = ::access(name.c_str(), F_OK) == 0;
  if (is_path && exists) return {126, "cannot run '{}': its interpreter is missing", name};
  if (is_path) return {127, "cannot run '{}': {}", name, std::strerror(error)};
  if (exists) return {127, "cannot run '{0}': not found in PATH; did you mean './{0}'?", name};
  return {127, "cannot run '{}': not found in PATH", name};
}

}  // namespace weft::cli
