#include "transport/shm/shared_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"

namespace weft::impl {
namespace {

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

SharedFile SharedFile::open(const std::string& path) {
  FileDescriptor file{::open(path.c_str(), O_RDWR | O_CLOEXEC)};
  if (!file) fail_system("cannot open the node's shared memory at {}", path);
  return SharedFile{std::move(file)};
}

std::string SharedFile::path() const {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), file_.get());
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

void SharedFile::discard(FileOffset offset, std::size_t size) const {
  ::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(size));
}

}  // namespace weft::impl
