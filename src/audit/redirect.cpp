// The LD_AUDIT library that makes the loader take Weft where a program asks for its MPI library.
// Unlike LD_LIBRARY_PATH, this also beats a DT_RPATH and a dlopen by path. See rtld-audit(7).
#include <link.h>
#include <linux/limits.h>
#include <sys/syscall.h>

#include <cstdint>
#include <ctime>
#include <initializer_list>

#include "audit/elf_file.hpp"
#include "audit/freestanding.hpp"
#include "audit/static_tls.hpp"

namespace weft::audit {
namespace {

struct Replacement {
  /// What a program asks for. The MPICH ABI goes by three names.
  const char* sonames[3];
  /// From the folder of this library.
  const char* file;
  /// Empty until that folder is known.
  char path[PATH_MAX];
};

Replacement replacements[] = {
    {{"libmpi.so.12", "libmpich.so.12", "libmpi.so.0"}, "/libweft.so.0"},
    {{"libmpi_abi.so.1"}, "/weft/lib/libmpi_abi.so.1"},
    {{"libmpi.so.40"}, "/weft/open_mpi/libmpi.so.40"},
    // Unlike the others' Fortran bindings, these look inside their library's objects.
    {{"libmpi_mpifh.so.40"}, "/weft/open_mpi/libmpi_mpifh.so.40"},
};
char* const mpich_library = replacements[0].path;
/// What all of those load.
char core_library[PATH_MAX];
const char* program = "this program";
bool first_rank = true;

/// The last path that the loader was given. It loads a path with $ORIGIN without asking again.
const char* last_answer = nullptr;
/// The library that `take_wefts_name` has renamed, and the name that the loader will want to free.
link_map* renamed = nullptr;
char* loaders_name = nullptr;

const char* file_name(const char* path) {
  const char* file = path;
  for (; *path != '\0'; ++path) {
    if (*path == '/') file = path + 1;
  }
  return file;
}

/// Whether `path` names the library `soname`, perhaps by its full version.
bool names(const char* path, const char* soname) {
  const char* const rest = after(soname, file_name(path));
  return rest != nullptr && (*rest == '\0' || *rest == '.');
}

/// As libmpi.so, libmpi_cray.so.12 or a wheel's libmpich-1a2b.so.12, but not libmpifort.so.12.
bool may_be_mpi(const char* path) {
  for (const char* const stem : {"libmpi", "libmpich"}) {
    const char* const rest = after(stem, file_name(path));
    if (rest != nullptr && (*rest == '.' || *rest == '-' || *rest == '_')) return true;
  }
  return false;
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
    for (Replacement& replacement : replacements) name(replacement.path, replacement.file);
    name(core_library, "/libweft_core.so.0");
    return;
  }
}

/// `cause` follows the program's name.
[[noreturn]] void refuse(std::initializer_list<const char*> cause) {
  // Every rank is about to say the same. Let the first do so, and the launcher end the others.
  const timespec pause{.tv_sec = 2};
  if (!first_rank) system_call(SYS_nanosleep, reinterpret_cast<long>(&pause));

  constexpr int longest_part = 400;
  char line[8 * longest_part];
  char* out = line;
  const auto add = [&](const char* part) { out = append(out, out + longest_part, part); };
  add("weft: ");
  add(program);
  for (const char* const part : cause) add(part);
  add(": rebuild it with weftcc, or use a build for MPICH or Open MPI\n");
  system_call(SYS_write, 2, reinterpret_cast<long>(line), out - line);
  while (true) system_call(SYS_exit_group, 1);
}

// glibc passes a constructor the arguments of main.
[[gnu::constructor]] void start(int count, char** arguments, char** environment) {
  if (count > 0) program = arguments[0];
  find_weft(variable("LD_AUDIT=", environment));
  first_rank = *variable("PMI_RANK=", environment) <= '0';
}

/// Weft's library with the ABI that this name stands for, or null.
char* replacement_by_name(const char* library) {
  if (mpich_library[0] == '\0') return nullptr;
  for (Replacement& replacement : replacements) {
    for (const char* const soname : replacement.sonames) {
      if (soname != nullptr && names(library, soname)) return replacement.path;
    }
  }
  return nullptr;
}

bool is_wefts(const char* path) {
  for (const Replacement& replacement : replacements) {
    if (same(path, replacement.path)) return true;
  }
  return false;
}

/// A name such as plain libmpi.so does not tell the ABI, but the soname in the file does.
char* replacement_by_soname(const char* path) {
  if (mpich_library[0] == '\0' || !may_be_mpi(path)) return nullptr;
  const ElfFile::Name soname = ElfFile{path}.soname();
  return names(soname.text, "libweft.so.0") ? mpich_library : replacement_by_name(soname.text);
}

/// The loader asks first about the name that the program gave, then about each file that it tries.
const char* redirect(const char* library, bool is_given_name, const link_map* asker) {
  // The $ORIGIN of a renamed library is still the folder of the file that the loader tried.
  if (asker == renamed && same(library, "libweft_core.so.0")) return core_library;
  if (is_given_name) {
    if (const char* const weft = replacement_by_name(library)) return weft;
    if (file_name(library) == library) return library;
  }
  const char* const weft = replacement_by_soname(library);
  return weft != nullptr ? weft : library;
}

/// The loader names a library after the file that it tried, even if it was sent to another. A
/// debugger finds Weft's symbols by that name.
void take_wefts_name(link_map& library, char* name) {
  if (renamed != nullptr) return;
  renamed = &library;
  loaders_name = library.l_name;
  library.l_name = name;
}

/// Comes before any code of the library runs.
void admit(link_map& library) {
  const char* const path = library.l_name;
  if (mpich_library[0] == '\0' || !may_be_mpi(path) || is_wefts(path)) return;
  if (char* const weft = replacement_by_soname(path); weft != nullptr && weft == last_answer) {
    return take_wefts_name(library, weft);
  }
  if (same(file_name(path), "libmpi.so") || ElfFile{path}.defines("PMPI_Init")) {
    refuse({" loads ", path, ", an MPI library that Weft cannot replace"});
  }
}

}  // namespace
}  // namespace weft::audit

// All versions of the interface have what is used here. On AArch64 glibc takes only its own.
extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned version) { return version; }

// A cookie starts as the address of its library's `link_map`.
extern "C" [[gnu::visibility("default")]] char* la_objsearch(const char* name,
                                                             std::uintptr_t* cookie,
                                                             unsigned flag) {
  weft::audit::last_answer =
      weft::audit::redirect(name, flag == LA_SER_ORIG, reinterpret_cast<link_map*>(*cookie));
  return const_cast<char*>(weft::audit::last_answer);
}

extern "C" [[gnu::visibility("default")]] unsigned la_objopen(link_map* library, Lmid_t /*space*/,
                                                              std::uintptr_t* /*cookie*/) {
  weft::audit::admit(*library);
  weft::audit::make_static_tls_room_for(*library);
  return 0;  // its symbols are not audited, so calls cost nothing extra
}

extern "C" [[gnu::visibility("default")]] unsigned la_objclose(std::uintptr_t* cookie) {
  using namespace weft::audit;
  if (renamed != nullptr && *cookie == reinterpret_cast<std::uintptr_t>(renamed)) {
    renamed->l_name = loaders_name;
    renamed = nullptr;
  }
  return 0;
}
