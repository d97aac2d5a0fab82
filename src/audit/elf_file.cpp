#include "audit/elf_file.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include "audit/freestanding.hpp"

namespace weft::audit {

template <class T>
bool ElfFile::read(std::size_t offset, std::size_t index, T& entry) const {
  return system_call(SYS_pread64, file_, reinterpret_cast<long>(&entry), sizeof entry,
                     static_cast<long>(offset + index * sizeof entry)) == sizeof entry;
}

ElfFile::ElfFile(const char* path)
    : file_{system_call(SYS_openat, AT_FDCWD, reinterpret_cast<long>(path), O_RDONLY | O_CLOEXEC)} {
  const bool is_elf = read(0, 0, header_) &&
                      after(ELFMAG, reinterpret_cast<const char*>(header_.e_ident)) != nullptr &&
                      header_.e_ident[EI_CLASS] == ELFCLASS64;
  if (!is_elf) header_.e_phnum = header_.e_shnum = 0;
}

ElfFile::~ElfFile() {
  if (file_ >= 0) system_call(SYS_close, file_);
}

std::size_t ElfFile::tls_size() const {
  ElfW(Phdr) segment{};
  for (std::size_t i = 0; i < header_.e_phnum && read(header_.e_phoff, i, segment); ++i) {
    if (segment.p_type == PT_TLS) return segment.p_memsz + segment.p_align;
  }
  return 0;
}

ElfFile::Name ElfFile::soname() const {
  const Section table = section_of_type(SHT_DYNAMIC);
  ElfW(Dyn) entry{};
  for (std::size_t i = 0; i < table.sh_size / sizeof entry && read(table.sh_offset, i, entry);
       ++i) {
    if (entry.d_tag == DT_SONAME) return name_in(table, entry.d_un.d_val);
  }
  return {};
}

bool ElfFile::defines(const char* symbol) const {
  const Section table = section_of_type(SHT_DYNSYM);
  ElfW(Sym) entry{};
  for (std::size_t i = 0; i < table.sh_size / sizeof entry && read(table.sh_offset, i, entry);
       ++i) {
    if (entry.st_shndx != SHN_UNDEF && same(symbol, name_in(table, entry.st_name).text))
      return true;
  }
  return false;
}

ElfFile::Section ElfFile::section_of_type(unsigned type) const {
  Section section{};
  for (std::size_t i = 0; i < header_.e_shnum && read(header_.e_shoff, i, section); ++i) {
    if (section.sh_type == type) return section;
  }
  return {};
}

ElfFile::Name ElfFile::name_in(const Section& user, std::size_t offset) const {
  Name name{};
  Section strings{};
  if (read(header_.e_shoff, user.sh_link, strings)) read(strings.sh_offset + offset, 0, name);
  name.text[sizeof name.text - 1] = '\0';
  return name;
}

}  // namespace weft::audit
