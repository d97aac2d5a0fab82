#include "rma/fork_snapshot.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"

namespace weft::impl::rma {
namespace {

class Snapshots {
 public:
  // Never destroyed, since a static object of the user's may hold such memory.
  static Snapshots& get() {
    static auto* const snapshots = new Snapshots;
    return *snapshots;
  }

  void add(const SharedFile& file, FileOffset offset, std::span<std::byte> memory) {
    const std::lock_guard lock{mutex_};
    ranges_.emplace(offset, Range{&file, memory});
  }
  void resize(FileOffset offset, std::size_t size) {
    const std::lock_guard lock{mutex_};
    std::span<std::byte>& memory = ranges_.at(offset).memory;
    memory = {memory.data(), size};
  }
  void remove(FileOffset offset) {
    const std::lock_guard lock{mutex_};
    ranges_.erase(offset);
  }

  /// The lock keeps the parent's other threads from freeing what the child has yet to copy.
  void before_fork() {
    mutex_.lock();
    if (has_work()) pipe_error_ = ::pipe2(pipe_.data(), O_CLOEXEC) == 0 ? 0 : errno;
  }

  /// The pipe's last writing end closes when the child has its copy, or has died.
  void in_parent() {
    if (has_work() && pipe_error_ == 0) {
      ::close(pipe_[1]);
      char never = 0;
      TEMP_FAILURE_RETRY(::read(pipe_[0], &never, 1));
      ::close(pipe_[0]);
    }
    mutex_.unlock();
  }

  void in_child() {
    if (has_work()) {
      if (pipe_error_ != 0) end_child(pipe_error_);
      for (const auto& [offset, range] : ranges_) {
        if (!make_private(offset, range)) end_child(errno);
      }
      for (const int end : pipe_) ::close(end);
      are_private_ = true;
    }
    mutex_.unlock();
  }

 private:
  struct Range {
    const SharedFile* file;
    std::span<std::byte> memory;
  };

  [[nodiscard]] bool has_work() const { return !ranges_.empty() && !are_private_; }

  // The ranges come in the file's order, so one search for a hole serves all that lie before it.
  bool make_private(FileOffset start, const Range& range) {
    if (::mmap(range.memory.data(), range.memory.size(), PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == MAP_FAILED) {
      return false;
    }
    const FileOffset end = start + range.memory.size();
    for (FileOffset next = start; next < end; next = touched_.end) {
      if (next >= touched_.end) touched_ = range.file->touched_from(next);
      const FileOffset from = std::clamp(touched_.start, next, end);
      const auto pages = range.memory.subspan(from - start, std::min(touched_.end, end) - from);
      if (!range.file->read(from, pages)) return false;
    }
    return true;
  }

  // Going on would let the child change its parent's data. It may be out of memory.
  [[noreturn]] static void end_child(int error) {
    std::array<char, 256> line{};
    const auto written = fmt::format_to_n(
        line.data(), line.size(),
        "weft: a child of fork is ended, since it cannot get a private copy of the pool: {}\n",
        std::strerror(error));
    write_all(STDERR_FILENO, {line.data(), written.out});
    ::_exit(1);
  }

  std::mutex mutex_;
  std::map<FileOffset, Range> ranges_;
  /// This process is a child that has its copies. Its own children get theirs from the kernel.
  bool are_private_ = false;
  std::array<int, 2> pipe_{};
  int pipe_error_ = 0;
  FileExtent touched_;
};

// Handlers that are registered later, as the program's are, run before `before_fork` and after the
// other two. So those may use the pool's memory too.
[[gnu::constructor(101)]] void register_fork_handlers() {
  ::pthread_atfork([] { Snapshots::get().before_fork(); }, [] { Snapshots::get().in_parent(); },
                   [] { Snapshots::get().in_child(); });
}

}  // namespace

CopiedAtFork::CopiedAtFork(const SharedFile& file, FileOffset offset, std::span<std::byte> memory) {
  static const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  const std::size_t lead = offset % page;
  offset_ = offset - lead;
  Snapshots::get().add(file, offset_, {memory.data() - lead, round_up(lead + memory.size(), page)});
}

CopiedAtFork::~CopiedAtFork() { Snapshots::get().remove(offset_); }

void CopiedAtFork::grow_to(std::size_t size) const { Snapshots::get().resize(offset_, size); }

}  // namespace weft::impl::rma
