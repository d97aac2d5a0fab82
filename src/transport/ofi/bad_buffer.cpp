#include "transport/ofi/bad_buffer.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <limits>

namespace weft::impl {
namespace {

// MADV_POPULATE_READ and MADV_POPULATE_WRITE, which headers before Linux 5.14 lack.
constexpr int populate_read = 22;
constexpr int populate_write = 23;

std::byte* page_of(std::byte* address) {
  static const auto page_size = static_cast<std::uintptr_t>(::sysconf(_SC_PAGESIZE));
  return address - reinterpret_cast<std::uintptr_t>(address) % page_size;
}

/// Faults in the last page as a copy would, but with an `errno` in place of a signal. 0 for none.
int probe_last_page(std::span<std::byte> buffer, Direction use) {
  static const bool can_probe = ::madvise(nullptr, 0, populate_read) == 0;
  const int advice = use == Direction::read ? populate_read : populate_write;
  return !can_probe || ::madvise(page_of(&buffer.back()), 1, advice) == 0 ? 0 : errno;
}

}  // namespace

MemoryMap::MemoryMap() {
  std::ifstream maps{"/proc/self/maps"};
  Mapping mapping{};
  char dash = 0;
  // A line starts as "7f00-7f80 rw-p".
  for (std::string flags; maps >> std::hex >> mapping.start >> dash >> mapping.end >> flags;) {
    mapping.rights = {.read = flags[0] == 'r', .write = flags[1] == 'w'};
    mappings_.push_back(mapping);
    maps.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
}

std::optional<std::string> MemoryMap::find_fault(std::span<std::byte> buffer, Direction use) const {
  if (buffer.empty() || mappings_.empty()) return {};
  const auto start = reinterpret_cast<std::uintptr_t>(buffer.data());
  std::size_t good = 0;
  const auto fault = [&](std::string_view what) {
    return fmt::format("the buffer of {} bytes at {:#x} {}", buffer.size(), start, what);
  };
  const auto lacks = [&](std::string_view property) {
    return fault(fmt::format("is not {} from byte {}", property, good));
  };
  auto next = std::ranges::upper_bound(mappings_, start, {}, &Mapping::end);
  for (; good < buffer.size(); good = (next++)->end - start) {
    if (next == mappings_.end() || next->start > start + good) return lacks("mapped");
    if (use == Direction::read && !next->rights.read) return lacks("readable");
    if (use == Direction::write && !next->rights.write) return lacks("writable");
  }
  if (probe_last_page(buffer, use) == EFAULT) return fault("runs past the end of its file");
  return {};
}

bool looks_usable(std::span<std::byte> buffer, Direction use) {
  if (buffer.empty()) return true;
  std::byte* const first = page_of(buffer.data());
  // With MS_ASYNC it writes nothing, and fails for a hole.
  return ::msync(first, buffer.size() + (buffer.data() - first), MS_ASYNC) == 0 &&
         probe_last_page(buffer, use) == 0;
}

}  // namespace weft::impl
