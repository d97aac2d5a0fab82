#include "transport/shm/mapped_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/error.hpp"

namespace weft::impl {
namespace {

// More than any address space holds, and far from overflowing the file's offsets.
constexpr std::size_t largest_mapping = std::size_t{1} << 47;

struct RangeList {
  std::mutex mutex;
  /// By address.
  std::vector<MappedRange> ranges;
  std::atomic<std::uint64_t> version = 0;
};

// Never destroyed, since a static object of the user's may hold such memory.
RangeList& range_list() {
  static auto* const list = new RangeList;
  return *list;
}

auto first_after(std::vector<MappedRange>& ranges, const void* address) {
  return std::ranges::upper_bound(ranges, reinterpret_cast<std::uintptr_t>(address), {},
                                  &MappedRange::address);
}

const MappedRange* find_among(std::vector<MappedRange>& ranges, std::span<const std::byte> memory) {
  const auto next = first_after(ranges, memory.data());
  if (next == ranges.begin()) return nullptr;
  const MappedRange& range = next[-1];
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory.data()) - range.address;
  return offset <= range.size && memory.size() <= range.size - offset ? &range : nullptr;
}

std::optional<FileOffset> offset_in(const MappedRange* range, std::span<const std::byte> memory) {
  if (range == nullptr) return std::nullopt;
  return range->offset + (reinterpret_cast<std::uintptr_t>(memory.data()) - range->address);
}

std::size_t whole_regions(std::size_t size) {
  if (size > largest_mapping) fail(Errc::memory, "cannot map {} bytes of shared memory", size);
  return round_up(std::max<std::size_t>(size, 1), region_alignment);
}

}  // namespace

MappedMemory::MappedMemory(Node& node, std::size_t size, Pages pages)
    : node_{&node},
      size_{size},
      reserved_{whole_regions(size)},
      offset_{node.reserve(reserved_)},
      mapping_{node.file().map(offset_, reserved_)} {
  RangeList& list = range_list();
  const std::lock_guard lock{list.mutex};
  list.ranges.insert(first_after(list.ranges, mapping_.get()),
                     {reinterpret_cast<std::uintptr_t>(mapping_.get()), reserved_, offset_, pages});
  ++list.version;
}

MappedMemory::MappedMemory(std::size_t size) : size_{size}, reserved_{whole_regions(size)} {
  void* const start = ::mmap(nullptr, reserved_, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) fail_system("cannot map {} bytes", size);
  mapping_ = Mapping{static_cast<std::byte*>(start), Unmap{reserved_}};
}

MappedMemory::~MappedMemory() {
  // In a child of `fork`, the list's lock may belong to a thread that is not there.
  if (node_ == nullptr || node_->file().is_inherited()) return;
  node_->spans().free(offset_, reserved_);
  RangeList& list = range_list();
  const std::lock_guard lock{list.mutex};
  list.ranges.erase(first_after(list.ranges, mapping_.get()) - 1);
  ++list.version;
}

std::uint64_t MappedRanges::version() { return range_list().version; }

const MappedRange* MappedRanges::find(std::span<const std::byte> memory) {
  if (RangeList& list = range_list(); list.version != version_) [[unlikely]] {
    const std::lock_guard lock{list.mutex};
    ranges_ = list.ranges;
    version_ = list.version;
  }
  return find_among(ranges_, memory);
}

std::optional<FileOffset> MappedRanges::offset_of(std::span<const std::byte> memory) {
  return offset_in(find(memory), memory);
}

std::optional<FileOffset> file_offset_of(std::span<const std::byte> memory) {
  RangeList& list = range_list();
  const std::lock_guard lock{list.mutex};
  return offset_in(find_among(list.ranges, memory), memory);
}

}  // namespace weft::impl
