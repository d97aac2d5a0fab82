#include "transport/shm/peer_memory.hpp"

#include <new>

#include "base/error.hpp"

namespace weft::impl {
namespace {

// Only address space is spent on what no buffer covers.
constexpr std::size_t span_unit = 64 << 20;

FileSpan span_around(FileOffset offset, std::size_t size) {
  const FileOffset start = offset / span_unit * span_unit;
  return {start, round_up(offset + size, span_unit) - start};
}

}  // namespace

std::shared_ptr<std::byte> SpanStock::get(FileSpan span) {
  const std::lock_guard lock{mutex_};
  if (const std::uint64_t freed = freed_ranges(); std::exchange(swept_at_, freed) != freed) {
    for (auto kept = spans_.begin(); kept != spans_.end();) {
      const auto [offset, size] = kept->first;
      kept = file_.first_touched(offset) < offset + size ? std::next(kept) : spans_.erase(kept);
    }
  }
  if (const auto known = spans_.find(span); known != spans_.end()) return known->second;
  if (spans_.size() >= most_spans_kept) spans_.clear();
  Mapping mapping = file_.try_map(span.offset, span.size);
  if (!mapping) return nullptr;
  return spans_[span] = std::move(mapping);
}

std::shared_ptr<std::byte> SpanStock::share(FileOffset offset, std::size_t size) {
  const FileSpan span = span_around(offset, size);
  const std::shared_ptr<std::byte> mapping = get(span);
  if (!mapping) fail_system("cannot map {} bytes of shared memory", span.size);
  return {mapping, mapping.get() + (offset - span.offset)};
}

void SpanStock::free(FileOffset offset, std::size_t size) {
  file_.discard(offset, size);
  ++freed_ranges_;
}

std::byte* PeerMemory::reach(FileOffset offset, std::size_t size) noexcept try {
  const FileSpan span = span_around(offset, size);
  auto known = spans_.find(span);
  if (known == spans_.end()) [[unlikely]] {
    std::shared_ptr<std::byte> mapping = stock_.get(span);
    if (!mapping) return nullptr;
    known = spans_.emplace(span, std::move(mapping)).first;
  }
  return known->second.get() + (offset - span.offset);
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace weft::impl
