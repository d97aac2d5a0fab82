// The LD_AUDIT library that makes the loader take Weft where a program asks for its MPI library.
// Unlike LD_LIBRARY_PATH, this also beats a DT_RPATH and a dlopen by path. See rtld-audit(7).
#include <link.h>
#include <linux/limits.h>
#include <sys/syscall.h>

#include <cstdint>
#include <ctime>

#include "audit/system_call.hpp"
#include "audit/text.hpp"

namespace weft::audit {
namespace {

// For each ABI. They are empty until found.
char mpich_library[PATH_MAX];
char standard_library[PATH_MAX];
const char* program = "this program";
bool first_rank = true;

/// Whether `path` names the library `soname`, perhaps by its full version.
bool names(const char* path, const char* soname) {
  const char* file = path;
  for (; *path != '\0'; ++path) {
    if (*path == '/') file = path + 1;
  }
  const char* const rest = after(soname, file);
  return rest != nullptr && (*rest == '\0' || *rest == '.');
}

/// Weft lies beside this library, whose path is one of the entries of LD_AUDIT.
void find_weft(const char* entries) {
  const char* entry = entries;
  for (const char* at = entries; *at != '\0'; ++at) {
    if (*at == ':') entry = at + 1;
    const char* const rest = after("/libweft_audit.so", at);
    if (rest == nullptr || (*rest != '\0' && *rest != ':')) continue;
    if (rest - entry > PATH_MAX / 2) continue;
    const auto name = [&](char* path, const char* file) {
      append(append(path, path + (at - entry), entry), path + PATH_MAX - 1, file);
    };
    name(mpich_library, "/libweft.so.0");
    name(standard_library, "/weft/lib/libmpi_abi.so.1");
    return;
  }
}

[[noreturn]] void refuse_open_mpi() {
  // Every rank is about to say the same. Let the first do so, and the launcher end the others.
  const timespec pause{.tv_sec = 2};
  if (!first_rank) system_call(SYS_nanosleep, reinterpret_cast<long>(&pause));

  char line[512];
  char* out = append(line, line + sizeof line, "weft: ");
  out = append(out, line + 256, program);
  out = append(out, line + sizeof line,
               " is built for Open MPI (libmpi.so.40), whose ABI Weft does not provide: rebuild it "
               "with weftcc, or use a build for MPICH\n");
  system_call(SYS_write, 2, reinterpret_cast<long>(line), out - line);
  while (true) system_call(SYS_exit_group, 1);
}

// glibc passes a constructor the arguments of main.
[[gnu::constructor]] void start(int count, char** arguments, char** environment) {
  if (count > 0) program = arguments[0];
  find_weft(variable("LD_AUDIT=", environment));
  first_rank = *variable("PMI_RANK=", environment) <= '0';
}

const char* redirect(const char* library) {
  if (names(library, "libmpi.so.40")) refuse_open_mpi();
  // The MPICH ABI goes by these three names.
  const bool is_mpich = names(library, "libmpi.so.12") || names(library, "libmpich.so.12") ||
                        names(library, "libmpi.so.0");
  if (mpich_library[0] == '\0') return library;
  if (is_mpich) return mpich_library;
  return names(library, "libmpi_abi.so.1") ? standard_library : library;
}

}  // namespace
}  // namespace weft::audit

// The first version of the interface has all that is used here, and every loader takes it.
extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned /*version*/) { return 1; }

extern "C" [[gnu::visibility("default")]] char* la_objsearch(const char* name,
                                                             std::uintptr_t* /*cookie*/,
                                                             unsigned flag) {
  return const_cast<char*>(flag == LA_SER_ORIG ? weft::audit::redirect(name) : name);
}
