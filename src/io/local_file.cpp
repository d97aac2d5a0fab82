#include "io/local_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <system_error>
#include <vector>

#include "base/error.hpp"

namespace weft::impl::io {
namespace {

// An NFS client writes back whole pages, and another client's may be larger than this one's.
constexpr Offset largest_page = 64 << 10;
// ext4 takes a quarter less time to write blocks that it has been given all at once.
constexpr std::size_t worth_allocating = 256 << 10;
constexpr Extent probe_range{nowhere - 1, nowhere};

Errc errc_of(int error) {
  switch (error) {
    case ENOENT:
      return Errc::no_such_file;
    case EEXIST:
      return Errc::file_exists;
    case EACCES:
    case EPERM:
      return Errc::access;
    case EROFS:
      return Errc::read_only;
    case ENOSPC:
      return Errc::no_space;
    case EDQUOT:
      return Errc::quota;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
      return Errc::bad_file;
    case EBUSY:
    case ETXTBSY:
      return Errc::file_in_use;
    case EFAULT:
      return Errc::buffer;
    default:
      return Errc::io;
  }
}

[[noreturn]] void fail_on(const std::string& path, const char* action, int error) {
  fail(errc_of(error), "cannot {} {}: {}{}", action, path, std::system_category().message(error),
       advice_for(error));
}

flock range_lock(short type, Extent extent) {
  return {.l_type = type,
          .l_whence = SEEK_SET,
          .l_start = static_cast<off_t>(extent.begin),
          .l_len = static_cast<off_t>(extent.size())};
}

bool set_lock(int descriptor, int command, short type, Extent extent) {
  flock range = range_lock(type, extent);
  return TEMP_FAILURE_RETRY(::fcntl(descriptor, command, &range)) == 0;
}

}  // namespace

class LocalFile::RangeLock final : public Lock {
 public:
  RangeLock(LocalFile& file, Extent extent, Direction direction)
      : holder_{file.lock_holder_},
        descriptor_{file.descriptor_.get()},
        pages_{extent.begin / largest_page * largest_page,
               std::min((extent.end + largest_page - 1) / largest_page * largest_page, nowhere)} {
    if (!set_lock(descriptor_, F_OFD_SETLKW, file.lock_type(direction), pages_)) {
      file.fail_to("lock");
    }
  }
  ~RangeLock() override { set_lock(descriptor_, F_OFD_SETLK, F_UNLCK, pages_); }
  RangeLock(const RangeLock&) = delete;
  RangeLock& operator=(const RangeLock&) = delete;

 private:
  std::lock_guard<std::mutex> holder_;
  int descriptor_;
  Extent pages_;
};

LocalFile::LocalFile(std::string path, int open_flags, mode_t permissions)
    : path_{std::move(path)},
      descriptor_{static_cast<int>(
          TEMP_FAILURE_RETRY(::open(path_.c_str(), open_flags | O_CLOEXEC, permissions)))},
      is_readable_{(open_flags & O_ACCMODE) != O_WRONLY} {
  struct stat facts{};
  if (!descriptor_ || ::fstat(descriptor_.get(), &facts) != 0) fail_to("open");
  if (S_ISDIR(facts.st_mode)) fail_on(path_, "open", EISDIR);
  block_size_ = facts.st_blksize;
  struct statfs system{};
  if (::fstatfs(descriptor_.get(), &system) != 0) return;
  is_on_nfs_ = system.f_type == NFS_SUPER_MAGIC;
  is_on_ext4_ = system.f_type == EXT4_SUPER_MAGIC;
}

void LocalFile::fail_to(const char* action) const { fail_on(path_, action, errno); }

std::size_t LocalFile::read(Offset offset, std::span<std::byte> to) {
  std::size_t done = 0;
  while (done < to.size()) {
    const ssize_t got = TEMP_FAILURE_RETRY(
        ::pread(descriptor_.get(), &to[done], to.size() - done, static_cast<off_t>(offset + done)));
    if (got < 0) fail_to("read");
    if (got == 0) break;
    done += got;
  }
  return done;
}

void LocalFile::write(Offset offset, std::span<const std::byte> from) {
  // If this fails, so does the write, or else it did not need it.
  if (is_on_ext4_ && from.size() >= worth_allocating) {
    ::fallocate(descriptor_.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
                std::ssize(from));
  }
  while (!from.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(
        ::pwrite(descriptor_.get(), from.data(), from.size(), static_cast<off_t>(offset)));
    if (written <= 0) fail_on(path_, "write", written == 0 ? ENOSPC : errno);
    is_dirty_.store(true, std::memory_order_release);
    from = from.subspan(written);
    offset += written;
  }
}

Offset LocalFile::size() {
  // Taking a lock has an NFS client ask the server again.
  const std::unique_ptr<Lock> held = lock({0, 1}, Direction::read);
  const off_t end = ::lseek(descriptor_.get(), 0, SEEK_END);
  if (end < 0) fail_to("find the size of");
  return end;
}

short LocalFile::lock_type(Direction direction) const {
  return direction == Direction::read && is_readable_ ? F_RDLCK : F_WRLCK;
}

std::unique_ptr<Storage::Lock> LocalFile::lock(Extent extent, Direction direction) {
  if (!uses_locks_ || extent.is_empty()) return nullptr;
  return std::make_unique<RangeLock>(*this, extent, direction);
}

bool LocalFile::set_probe_lock(bool is_held) {
  return set_lock(descriptor_.get(), F_OFD_SETLK,
                  is_held ? lock_type(Direction::read) : short{F_UNLCK}, probe_range);
}

bool LocalFile::sees_probe_lock() const {
  flock found = range_lock(F_WRLCK, probe_range);
  return ::fcntl(descriptor_.get(), F_OFD_GETLK, &found) == 0 && found.l_type != F_UNLCK;
}

void LocalFile::resize(Offset size) {
  is_dirty_ = true;
  if (TEMP_FAILURE_RETRY(::ftruncate(descriptor_.get(), static_cast<off_t>(size))) != 0) {
    fail_to("resize");
  }
}

// Where the file system cannot do it, `posix_fallocate` would write into the program's data.
void LocalFile::preallocate(Offset size) {
  if (size == 0) return;
  is_dirty_ = true;
  if (TEMP_FAILURE_RETRY(::fallocate(descriptor_.get(), 0, 0, static_cast<off_t>(size))) == 0) {
    return;
  }
  if (errno != EOPNOTSUPP) fail_to("preallocate");
  const Extent added{this->size(), size};
  const std::unique_ptr<Lock> held = lock(added, Direction::write);
  const std::vector<std::byte> zeros(std::min<std::size_t>(added.size(), 1 << 20));
  for (Offset at = added.begin; at < added.end; at += zeros.size()) {
    write(at, std::span{zeros}.first(std::min(zeros.size(), added.end - at)));
  }
}

void LocalFile::sync() {
  if (!is_dirty_.exchange(false)) return;
  // EINVAL is from a device such as /dev/null, which has nothing to sync.
  if (TEMP_FAILURE_RETRY(::fdatasync(descriptor_.get())) != 0 && errno != EINVAL) fail_to("sync");
}

void LocalFile::close() {
  if (::close(descriptor_.release()) != 0 && errno != EINTR) fail_to("close");
}

void remove_file(const std::string& path) {
  if (::unlink(path.c_str()) != 0) fail_on(path, "delete", errno);
}

}  // namespace weft::impl::io
