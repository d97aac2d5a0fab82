// A file as this process has opened it.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <string>

#include "base/file_descriptor.hpp"
#include "io/storage.hpp"

namespace weft::impl::io {

class LocalFile final : public Storage {
 public:
  LocalFile(std::string path, int open_flags, mode_t permissions);

  std::size_t read(Offset offset, std::span<std::byte> to) override;
  void write(Offset offset, std::span<const std::byte> from) override;
  Offset size() override;
  std::unique_ptr<Lock> lock(Extent extent, Direction direction) override;

  void resize(Offset size);
  /// Takes room for the first `size` bytes, and changes none that exist.
  void preallocate(Offset size);
  /// Returns once this process's changes are on the device.
  void sync();
  void close();

  /// The length in which the file system likes to be written.
  [[nodiscard]] std::size_t block_size() const { return block_size_; }
  [[nodiscard]] bool is_on_nfs() const { return is_on_nfs_; }

  /// Whether `lock` takes range locks.
  void use_locks(bool uses) { uses_locks_ = uses; }
  // One process holds a probe lock while the others look for it, which shows that locks work.
  [[nodiscard]] bool set_probe_lock(bool is_held);
  [[nodiscard]] bool sees_probe_lock() const;

 private:
  class RangeLock;

  [[nodiscard]] short lock_type(Direction direction) const;
  [[noreturn]] void fail_to(const char* action) const;

  std::string path_;
  FileDescriptor descriptor_;
  bool is_readable_;
  bool is_on_nfs_ = false;
  bool is_on_ext4_ = false;
  std::size_t block_size_ = 0;
  std::atomic<bool> is_dirty_ = false;
  std::atomic<bool> uses_locks_ = false;
  /// A range lock belongs to the descriptor, so it does not keep this process's threads apart.
  std::mutex lock_holder_;
};

void remove_file(const std::string& path);

}  // namespace weft::impl::io
