#include "data/strips.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "data/datatype.hpp"
#include "data/layout.hpp"

namespace weft::impl {
namespace {

/// Walks a layout as packing does. Each step says whether there was room for all of it. Addresses
/// are unsigned, so that the step past the last unit may wrap.
class StripLister {
 public:
  explicit StripLister(std::span<Strip> room) : room_{room} {}

  [[nodiscard]] Listed listed() const { return listed_; }

  bool run(std::uint64_t address, std::size_t length) {
    if (listed_.strips != 0) {
      Strip& last = room_[listed_.strips - 1];
      if (last.count == 1 && last.offset + last.length == address) {
        last.length += length;
        listed_.bytes += length;
        return true;
      }
    }
    return add({static_cast<std::int64_t>(address), length});
  }

  /// Lists `bytes` of `pattern`, whose first byte is at `unit`, from packed offset `skip`.
  bool range(const Pattern& pattern, std::uint64_t unit, std::size_t skip, std::size_t bytes) {
    unit += skip / pattern.size * pattern.stride;
    for (skip %= pattern.size; bytes != 0; skip = 0) {
      const std::size_t units = !pattern.layout && skip == 0 ? bytes / pattern.size : 0;
      if (units > 1) {
        if (!add({static_cast<std::int64_t>(unit), pattern.size, units, pattern.stride})) break;
        unit += units * pattern.stride;
        bytes -= units * pattern.size;
      } else {
        const std::size_t share = std::min(bytes, pattern.size - skip);
        if (!part_of_unit(pattern.layout.get(), unit, skip, share)) break;
        unit += pattern.stride;
        bytes -= share;
      }
    }
    return bytes == 0;
  }

 private:
  bool add(const Strip& strip) {
    if (listed_.strips == room_.size()) return false;
    room_[listed_.strips++] = strip;
    listed_.bytes += strip.packed_size();
    return true;
  }

  bool part_of_unit(const Layout* layout, std::uint64_t unit, std::size_t skip, std::size_t bytes) {
    if (layout == nullptr) return run(unit + skip, bytes);
    return layout->patterns.empty() ? part_of_table(*layout, unit, skip, bytes)
                                    : part_of_sequence(*layout, unit, skip, bytes);
  }

  bool part_of_table(const Layout& table, std::uint64_t unit, std::size_t skip, std::size_t bytes) {
    const std::ptrdiff_t* offset = &table.run_offsets[skip / table.run_size];
    for (skip %= table.run_size; bytes != 0; skip = 0, ++offset) {
      const std::size_t share = std::min(bytes, table.run_size - skip);
      if (!run(unit + *offset + skip, share)) return false;
      bytes -= share;
    }
    return true;
  }

  bool part_of_sequence(const Layout& layout, std::uint64_t unit, std::size_t skip,
                        std::size_t bytes) {
    const auto start = std::ranges::upper_bound(layout.starts, skip) - 1;
    const Pattern* pattern = &layout.patterns[start - layout.starts.begin()];
    for (skip -= *start; bytes != 0; skip = 0, ++pattern) {
      const std::size_t share = std::min(bytes, pattern->packed_size() - skip);
      if (!range(*pattern, unit + pattern->offset, skip, share)) return false;
      bytes -= share;
    }
    return true;
  }

  std::span<Strip> room_;
  Listed listed_;
};

/// Calls `move(memory, length)` for each run, with a constant for the commonest lengths.
template <class Move>
void for_each_run(std::uintptr_t origin, std::span<const Strip> strips, Move move) {
  for (const Strip& strip : strips) {
    const auto runs_of = [&](auto length) {
      const std::int64_t stride = strip.stride;
      std::uintptr_t address = origin + strip.offset;
      for (std::size_t left = strip.count; left != 0; --left, address += stride) {
        move(reinterpret_cast<std::byte*>(address), length);
      }
    };
    if (strip.length == 8) {
      runs_of(std::integral_constant<std::size_t, 8>{});
    } else if (strip.length == 4) {
      runs_of(std::integral_constant<std::size_t, 4>{});
    } else {
      runs_of(strip.length);
    }
  }
}

}  // namespace

std::optional<Reach> Strip::reach() const {
  std::int64_t size = 0;
  std::int64_t last = 0;
  std::int64_t end = 0;
  if (__builtin_mul_overflow(length, count, &size) || size == 0 ||
      __builtin_mul_overflow(count - 1, stride, &last) ||
      __builtin_add_overflow(offset, last, &last) ||
      __builtin_add_overflow(std::max(offset, last), length, &end)) {
    return std::nullopt;
  }
  return Reach{std::min(offset, last), end};
}

Listed list_strips(const View& view, std::span<Strip> room) {
  if (view.size == 0) return {};
  StripLister lister{room};
  const auto base = reinterpret_cast<std::uintptr_t>(view.base);
  if (view.is_contiguous()) {
    lister.run(base, view.size);
  } else {
    const Pattern& array = view.layout->array_pattern();
    lister.range(array, base + array.offset, view.skip, view.size);
  }
  return lister.listed();
}

void gather_strips(std::byte* packed, std::uintptr_t origin, std::span<const Strip> strips) {
  for_each_run(origin, strips, [packed](const std::byte* memory, auto length) mutable {
    std::memcpy(packed, memory, length);
    packed += length;
  });
}

void scatter_strips(std::uintptr_t origin, std::span<const Strip> strips, const std::byte* packed) {
  for_each_run(origin, strips, [packed](std::byte* memory, auto length) mutable {
    std::memcpy(memory, packed, length);
    packed += length;
  });
}

}  // namespace weft::impl
