// Undoes a side effect of being audited. glibc then sizes static thread-local storage before it
// has seen the program's libraries, and one that needs much of it (jemalloc, ThreadSanitizer)
// fails to load. A tunable sets room aside, but out of every thread's stack, so it cannot be
// generous for all. Instead a program that needs more is started again with just enough, before
// any of its code has run.
#include "audit/static_tls.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>

#include "audit/elf_file.hpp"
#include "audit/freestanding.hpp"

namespace weft::audit {
namespace {

constexpr const char* tunables_variable = "GLIBC_TUNABLES=";
constexpr const char* tunable = "glibc.rtld.optional_static_tls=";
constexpr std::size_t default_room = 512;
/// What glibc sets aside whatever the tunable says, less a margin for libraries opened later.
constexpr std::size_t spare_room = 512;

char** program_arguments = nullptr;
char** program_environment = nullptr;
bool starting = true;
std::size_t needed = 0;

[[gnu::constructor]] void start(int /*count*/, char** arguments, char** environment) {
  program_arguments = arguments;
  program_environment = environment;
}

bool uses_static_tls(const link_map& library) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FLAGS) return (entry->d_un.d_val & DF_STATIC_TLS) != 0;
  }
  return false;
}

/// The tunable's value. As in glibc, the last mention counts.
std::size_t room_in(const char* tunables) {
  std::size_t room = default_room;
  for (; *tunables != '\0'; ++tunables) {
    const char* digit = after(tunable, tunables);
    if (digit == nullptr) continue;
    for (room = 0; *digit >= '0' && *digit <= '9'; ++digit) room = room * 10 + (*digit - '0');
  }
  return room;
}

char* append_number(char* out, std::size_t number) {
  if (number >= 10) out = append_number(out, number / 10);
  *out = static_cast<char>('0' + number % 10);
  return out + 1;
}

/// Returns if it cannot, and the loader then says what is wrong.
void restart(const char* tunables, std::size_t room) {
  static char program[PATH_MAX];
  static char setting[4096];
  const char* const end = setting + sizeof setting - 32;
  char* out = append(append(setting, end, tunables_variable), end, tunables);
  out = append(append(out, end, *tunables != '\0' ? ":" : ""), end, tunable);
  if (out == end) return;
  *append_number(out, room) = '\0';

  std::size_t count = 0;
  while (program_environment[count] != nullptr) ++count;
  auto** const environment = static_cast<char**>(__builtin_alloca((count + 2) * sizeof(char*)));
  char** next = environment;
  for (char** entry = program_environment; *entry != nullptr; ++entry) {
    if (after(tunables_variable, *entry) == nullptr) *next++ = *entry;
  }
  next[0] = setting;
  next[1] = nullptr;

  // By its own name, which is what `ps` shows.
  system_call(SYS_readlinkat, AT_FDCWD, reinterpret_cast<long>("/proc/self/exe"),
              reinterpret_cast<long>(program), sizeof program - 1);
  system_call(SYS_execve, reinterpret_cast<long>(program),
              reinterpret_cast<long>(program_arguments), reinterpret_cast<long>(environment));
}

}  // namespace

void make_static_tls_room_for(const link_map& library) {
  const bool is_program = *library.l_name == '\0';  // which glibc does count
  if (!starting || is_program || !uses_static_tls(library)) return;
  needed += ElfFile{library.l_name}.tls_size();
  const char* const tunables = variable(tunables_variable, program_environment);
  if (needed > room_in(tunables) + spare_room) restart(tunables, needed + default_room);
}

}  // namespace weft::audit

extern "C" [[gnu::visibility("default")]] void la_activity(std::uintptr_t* /*cookie*/,
                                                           unsigned flag) {
  if (flag == LA_ACT_CONSISTENT) weft::audit::starting = false;
}
