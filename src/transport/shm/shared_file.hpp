// The one anonymous file that holds all of a node's shared memory. It has no name, so a killed job
// leaves nothing behind, and it is sparse, so only touched pages cost memory.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/file_descriptor.hpp"
#include "data/copy_bytes.hpp"

namespace weft::impl {

/// Data this far apart share neither a cache line nor the pair that processors prefetch together.
inline constexpr std::size_t line_pair = 128;
/// Where ranges of the file may start: a multiple of every page size in use.
inline constexpr std::size_t region_alignment = 64 << 10;

constexpr std::size_t round_up(std::size_t size, std::size_t unit) {
  return (size + unit - 1) / unit * unit;
}

using FileOffset = std::uint64_t;

struct FileExtent {
  FileOffset start = 0;
  FileOffset end = 0;
};

struct Unmap {
  std::size_t size = 0;
  void operator()(std::byte* start) const;
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Asks for the pages of mapped memory now. Kernels before 5.14 leave them to come as touched.
void populate(std::span<std::byte> memory);

class SharedFile {
 public:
  static SharedFile create();
  /// For the other processes, which get the creator's descriptor.
  explicit SharedFile(FileDescriptor file) : file_{std::move(file)} {}

  [[nodiscard]] int descriptor() const { return file_.get(); }
  /// Whether this process is a child of `fork`, for which the file's ranges are its parent's.
  [[nodiscard]] bool is_inherited() const { return ::getpid() != opener_; }

  /// What nobody has written reads as zeros.
  [[nodiscard]] Mapping map(FileOffset offset, std::size_t size) const;
  /// Leaves the file's size alone, so only what others have mapped may be touched. Null on failure.
  [[nodiscard]] Mapping try_map(FileOffset offset, std::size_t size) const;
  // Copies that need no mapping. One that fails may have copied a part.
  [[nodiscard]] bool read(FileOffset from, std::span<std::byte> to) const;
  [[nodiscard]] bool write(FileOffset to, std::span<const std::byte> from) const;
  /// The first byte from `offset` on whose page holds data, or one beyond every range.
  [[nodiscard]] FileOffset first_touched(FileOffset offset) const;
  /// The next run of pages that hold data. Without one, the extent is empty and lies beyond every
  /// range.
  [[nodiscard]] FileExtent touched_from(FileOffset offset) const;
  /// Gives a range's pages back to the system, unless the file is inherited.
  void discard(FileOffset offset, std::size_t size) const;

  // Locks on one byte, which the kernel takes back when their process ends.
  void lock_shared(FileOffset byte) const;
  void unlock(FileOffset byte) const;
  /// Also true if that cannot be told.
  [[nodiscard]] bool is_locked_by_others(FileOffset byte) const;

 private:
  FileDescriptor file_;
  pid_t opener_ = ::getpid();
};

}  // namespace weft::impl
