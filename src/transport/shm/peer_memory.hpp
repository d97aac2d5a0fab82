// Brings any part of the node's file, and so any peer's pool buffer, into this process.
//
// The file is mapped in wide spans, so that many buffers share a mapping. Freeing a range takes its
// pages out of every mapping, so a span never shows stale data. One that has no data left is
// dropped.
#pragma once

#include <boost/container/flat_map.hpp>

#include <atomic>
#include <compare>
#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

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
  /// The node's members share the count.
  SpanStock(const SharedFile& file, std::atomic<std::uint64_t>& freed_ranges)
      : file_{file}, freed_ranges_{freed_ranges} {}

  // Any thread may call these.
  /// Null if the system refuses the mapping.
  std::shared_ptr<std::byte> get(FileSpan span);
  /// These bytes of the file, which keep their span mapped. Throws if the system refuses.
  std::shared_ptr<std::byte> share(FileOffset offset, std::size_t size);

  /// Gives a range's pages back, and has the node's members look for spans to drop.
  void free(FileOffset offset, std::size_t size);
  [[nodiscard]] std::uint64_t freed_ranges() const {
    return freed_ranges_.load(std::memory_order_relaxed);
  }

 private:
  const SharedFile& file_;
  std::atomic<std::uint64_t>& freed_ranges_;
  std::uint64_t swept_at_ = 0;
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
    const std::uint64_t freed = stock_.freed_ranges();
    if (std::exchange(trimmed_at_, freed) != freed || spans_.size() >= most_spans_kept) {
      spans_.clear();
    }
  }

 private:
  SpanStock& stock_;
  std::uint64_t trimmed_at_ = 0;
  MappedSpans spans_;
};

}  // namespace weft::impl
