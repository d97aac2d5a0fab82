// Brings any part of the node's file, and so any peer's pool buffer, into this process.
//
// The file is mapped in wide spans, so that many buffers share a mapping. Its ranges are never
// reused and freeing one takes its pages out of every mapping, so a span cannot go stale.
#pragma once

#include <boost/container/flat_map.hpp>

#include <compare>
#include <cstddef>
#include <memory>
#include <mutex>

#include "transport/shm/shared_file.hpp"

namespace weft::impl {

struct FileSpan {
  FileOffset offset = 0;
  std::size_t size = 0;

  auto operator<=>(const FileSpan&) const = default;
};

using MappedSpans = boost::container::flat_map<FileSpan, std::shared_ptr<std::byte>>;

/// A cache of spans drops them all when it has this many.
inline constexpr std::size_t most_spans_kept = 256;

/// The process's recent spans, so that its contexts and communicators fault each page in only once.
class SpanStock {
 public:
  explicit SpanStock(const SharedFile& file) : file_{file} {}

  /// Null if the system refuses the mapping. Any thread may ask.
  std::shared_ptr<std::byte> get(FileSpan span);

 private:
  const SharedFile& file_;
  std::mutex mutex_;
  MappedSpans spans_;
};

/// For one thread at a time. A buffer in a span that it has met costs no lock.
class PeerMemory {
 public:
  explicit PeerMemory(SpanStock& stock) : stock_{stock} {}

  /// Where these bytes of the file are until the next `trim`. Null if they cannot be mapped.
  std::byte* reach(FileOffset offset, std::size_t size) noexcept;

  /// Bounds the mappings. For a moment when none of them is in use.
  void trim() {
    if (spans_.size() >= most_spans_kept) spans_.clear();
  }

 private:
  SpanStock& stock_;
  MappedSpans spans_;
};

}  // namespace weft::impl
