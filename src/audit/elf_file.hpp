// Reading a library's file before, or beside, the loader.
#pragma once

#include <link.h>

#include <cstddef>

namespace weft::audit {

class ElfFile {
 public:
  struct Name {
    char text[64];
  };

  explicit ElfFile(const char* path);
  ~ElfFile();
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;

  // A file that is missing, damaged or of another word size has none of these.
  [[nodiscard]] std::size_t tls_size() const;
  [[nodiscard]] Name soname() const;
  [[nodiscard]] bool defines(const char* symbol) const;

 private:
  using Section = ElfW(Shdr);

  /// Reads an entry of the table at `offset`.
  template <class T>
  bool read(std::size_t offset, std::size_t index, T& entry) const;
  [[nodiscard]] Section section_of_type(unsigned type) const;
  /// From the string table that `user` links to.
  [[nodiscard]] Name name_in(const Section& user, std::size_t offset) const;

  long file_;
  ElfW(Ehdr) header_ {};
};

}  // namespace weft::audit
