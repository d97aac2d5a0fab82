#pragma once

#include <unistd.h>

#include <string_view>
#include <utility>

namespace weft::impl {

/// Owns a file descriptor; a negative one stands for none.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int descriptor) : descriptor_{descriptor} {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_{std::exchange(other.descriptor_, -1)} {}
  FileDescriptor& operator=(FileDescriptor other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  [[nodiscard]] int get() const { return descriptor_; }
  [[nodiscard]] int release() { return std::exchange(descriptor_, -1); }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

/// Writes all of `bytes`, waiting for room if need be. On failure returns false and sets `errno`.
/// `on_progress` is called whenever some bytes have been written.
bool write_all(int descriptor, std::string_view bytes, void (*on_progress)() = nullptr);

/// If the program has closed stdout, Weft's next file would get its number, and the program's
/// output would go there. So this fills each gap with a descriptor that fails as a closed one does.
void reserve_standard_streams();

}  // namespace weft::impl
