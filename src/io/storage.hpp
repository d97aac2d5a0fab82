// Where a file's bytes are read and written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace weft::impl::io {

enum class Direction : bool { read, write };

/// A place in a file, or in the data of a view. All are below 2^63, so a sum of two cannot wrap.
using Offset = std::uint64_t;
inline constexpr Offset nowhere = INT64_MAX;

/// The bytes of a file from `begin` up to `end`.
struct Extent {
  [[nodiscard]] bool is_empty() const { return begin >= end; }
  [[nodiscard]] std::size_t size() const { return is_empty() ? 0 : end - begin; }
  [[nodiscard]] Extent within(const Extent& other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const Extent&) const = default;

  Offset begin = 0;
  Offset end = 0;
};

/// Any thread may call it. Its calls block, so no context may be held.
class Storage {
 public:
  struct Lock {
    virtual ~Lock() = default;
  };

  virtual ~Storage() = default;

  /// Gives fewer bytes only at the end of the file.
  virtual std::size_t read(Offset offset, std::span<std::byte> to) = 0;
  virtual void write(Offset offset, std::span<const std::byte> from) = 0;
  /// Not under a lock.
  virtual Offset size() = 0;
  /// Every read and write is made under this. It is null where none is needed. Locks do not nest.
  [[nodiscard]] virtual std::unique_ptr<Lock> lock(Extent extent, Direction direction) = 0;
};

}  // namespace weft::impl::io
