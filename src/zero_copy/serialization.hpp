// The message layer's messages are plain values, one after another.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "base/error.hpp"

namespace weft::impl::lending {

class MessageWriter {
 public:
  template <class T>
  void write(const T& value) {
    append(std::as_bytes(std::span{&value, 1}));
  }
  void append(std::span<const std::byte> more) {
    bytes_.insert(bytes_.end(), more.begin(), more.end());
  }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

/// Fails rather than read past the end.
class MessageReader {
 public:
  explicit MessageReader(std::span<const std::byte> message) : rest_{message} {}

  template <class T>
  T read() {
    T value;
    std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
    return value;
  }
  std::span<const std::byte> take(std::size_t size) {
    if (size > rest_.size()) fail(Errc::internal, "a message between ranks is cut short");
    const std::span<const std::byte> taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }
  [[nodiscard]] std::span<const std::byte> rest() const { return rest_; }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace weft::impl::lending
