// Memory in the node's shared file. Where it is exposed, the node's other processes map it and make
// plain copies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "transport/shm/node.hpp"

namespace weft::impl {

/// It starts as zeros. Any thread may make or drop one.
class MappedMemory {
 public:
  /// A network's registration of pages that are given back and come again would go stale.
  enum class Pages : bool { stay, come_and_go };

  MappedMemory(Node& node, std::size_t size, Pages pages = Pages::stay);
  /// Private memory in its place, for a child of `fork`.
  explicit MappedMemory(std::size_t size);
  ~MappedMemory();
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const { return {mapping_.get(), size_}; }
  [[nodiscard]] FileOffset offset() const { return offset_; }

 private:
  const Node* node_ = nullptr;
  std::size_t size_;
  std::size_t reserved_;
  FileOffset offset_ = 0;
  Mapping mapping_;
};

struct MappedRange {
  std::uintptr_t address = 0;
  std::size_t size = 0;
  FileOffset offset = 0;
  MappedMemory::Pages pages{};
};

/// Where in the node's file `memory` starts, if one `MappedMemory` holds it all. It takes a lock.
std::optional<FileOffset> file_offset_of(std::span<const std::byte> memory);

/// One context's copy of the list of this process's `MappedMemory`, so that a search takes no lock.
class MappedRanges {
 public:
  /// Changes whenever a `MappedMemory` is made or dropped.
  static std::uint64_t version();
  /// The range that holds all of `memory`, or null.
  const MappedRange* find(std::span<const std::byte> memory);
  /// Where in the node's file `memory` starts, if one range holds it all.
  std::optional<FileOffset> offset_of(std::span<const std::byte> memory);

 private:
  std::vector<MappedRange> ranges_;
  std::uint64_t version_ = 0;
};

}  // namespace weft::impl
