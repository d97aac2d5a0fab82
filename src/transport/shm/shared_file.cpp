#include "transport/shm/shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>

#include "base/error.hpp"

namespace weft::impl {
namespace {

constexpr FileOffset beyond_every_range = std::numeric_limits<FileOffset>::max();

// One call moves at most 2 GiB.
template <class Byte>
bool copy_all(const auto& call, int file, FileOffset offset, std::span<Byte> memory) {
  while (!memory.empty()) {
    const ssize_t moved = call(file, memory.data(), memory.size(), static_cast<off_t>(offset));
    if (moved <= 0) return false;
    memory = memory.subspan(moved);
    offset += moved;
  }
  return true;
}

flock lock_on(FileOffset byte, short type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(byte), .l_len = 1};
}

}  // namespace

void Unmap::operator()(std::byte* start) const { ::munmap(start, size); }

void populate(std::span<std::byte> memory) {
  ::madvise(memory.data(), memory.size(), MADV_POPULATE_WRITE);
}

SharedFile SharedFile::create() {
  FileDescriptor file{::memfd_create("weft", MFD_CLOEXEC)};
  if (!file) fail_system("cannot create shared memory");
  return SharedFile{std::move(file)};
}

Mapping SharedFile::map(FileOffset offset, std::size_t size) const {
  // The kernel would answer with SIGXFSZ.
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) {
    errno = EFBIG;
    fail_system("cannot grow the node's shared memory to {} bytes", offset + size);
  }
  // Unlike ftruncate this never shrinks the file, so processes can grow it at the same time.
  while (::fallocate(file_.get(), 0, static_cast<off_t>(offset + size - 1), 1) != 0) {
    if (errno != EINTR) fail_system("cannot grow the node's shared memory by {} bytes", size);
  }
  Mapping mapping = try_map(offset, size);
  if (!mapping) fail_system("cannot map {} bytes of shared memory", size);
  return mapping;
}

Mapping SharedFile::try_map(FileOffset offset, std::size_t size) const {
  void* const start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(),
                             static_cast<off_t>(offset));
  if (start == MAP_FAILED) return nullptr;
  // A core dump would fill in every page that was never touched.
  ::madvise(start, size, MADV_DONTDUMP);
  return Mapping{static_cast<std::byte*>(start), Unmap{size}};
}

bool SharedFile::read(FileOffset from, std::span<std::byte> to) const {
  return copy_all(::pread, file_.get(), from, to);
}

bool SharedFile::write(FileOffset to, std::span<const std::byte> from) const {
  return copy_all(::pwrite, file_.get(), to, from);
}

FileOffset SharedFile::first_touched(FileOffset offset) const {
  const off_t start = ::lseek(file_.get(), static_cast<off_t>(offset), SEEK_DATA);
  // On any other failure all counts as data, and reading it tells.
  if (start < 0) return errno == ENXIO ? beyond_every_range : offset;
  return start;
}

FileExtent SharedFile::touched_from(FileOffset offset) const {
  const FileOffset start = first_touched(offset);
  if (start == beyond_every_range) return {start, start};
  const off_t end = ::lseek(file_.get(), static_cast<off_t>(start), SEEK_HOLE);
  // Another rank may have freed that page meanwhile.
  return {start, end < 0 ? beyond_every_range : std::max<FileOffset>(end, start + 1)};
}

void SharedFile::discard(FileOffset offset, std::size_t size) const {
  if (is_inherited()) return;
  ::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(size));
}

void SharedFile::lock_shared(FileOffset byte) const {
  const flock lock = lock_on(byte, F_RDLCK);
  if (::fcntl(file_.get(), F_SETLK, &lock) != 0)
    fail_system("cannot lock the node's shared memory");
}

void SharedFile::unlock(FileOffset byte) const {
  const flock lock = lock_on(byte, F_UNLCK);
  ::fcntl(file_.get(), F_SETLK, &lock);
}

bool SharedFile::is_locked_by_others(FileOffset byte) const {
  flock lock = lock_on(byte, F_WRLCK);
  return ::fcntl(file_.get(), F_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

}  // namespace weft::impl
