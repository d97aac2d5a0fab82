// A child of `fork` shares its parent's mappings of the node's file. But a program takes the memory
// that it has allocated there to be like that of `malloc`, so the child replaces it with a private
// copy, and the parent waits for that. `system`, `posix_spawn` and `vfork` copy nothing.
#pragma once

#include <cstddef>
#include <span>

#include "transport/shm/shared_file.hpp"

namespace weft::impl::rma {

/// While it lives, a child of `fork` gets a private copy of the pages of this mapped memory. Any
/// thread may make or drop one. No two may start in one page.
class CopiedAtFork {
 public:
  CopiedAtFork(const SharedFile& file, FileOffset offset, std::span<std::byte> memory);
  ~CopiedAtFork();
  CopiedAtFork(const CopiedAtFork&) = delete;
  CopiedAtFork& operator=(const CopiedAtFork&) = delete;

  /// Covers this many bytes from the start of its first page. It allocates nothing.
  void grow_to(std::size_t size) const;

 private:
  FileOffset offset_;
};

}  // namespace weft::impl::rma
