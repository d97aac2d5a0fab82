// Packing, unpacking and listing the runs of a view. Nothing is kept between calls: each finds its
// place by division and binary search.
#include "data/view.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "data/datatype.hpp"
#include "data/layout.hpp"
#include "data/strided_run.hpp"

namespace weft::impl {
namespace {

/// Calls `loop` with the quickest way to copy a run of `size` bytes, so that the choice is made
/// once for many runs.
template <class Loop>
[[gnu::always_inline]] inline void with_copier(std::size_t size, Loop loop) {
  const auto exactly = [&]<std::size_t Size>() {
    loop([](std::byte* to, const std::byte* from) { std::memcpy(to, from, Size); });
  };
  const auto from_both_ends = [&]<std::size_t Half>() {
    loop([rest = size - Half](std::byte* to, const std::byte* from) {
      std::memcpy(to, from, Half);
      std::memcpy(to + rest, from + rest, Half);
    });
  };
  if (size == 8) return exactly.template operator()<8>();
  if (size == 4) return exactly.template operator()<4>();
  if (size == 16) return exactly.template operator()<16>();
  if (size > 128) {
    return loop([size](std::byte* to, const std::byte* from) { std::memcpy(to, from, size); });
  }
  if (size > 64) return from_both_ends.template operator()<64>();
  if (size > 32) return from_both_ends.template operator()<32>();
  if (size > 16) return from_both_ends.template operator()<16>();
  if (size > 8) return from_both_ends.template operator()<8>();
  if (size > 4) return from_both_ends.template operator()<4>();
  if (size == 3) return from_both_ends.template operator()<2>();
  if (size == 2) return exactly.template operator()<2>();
  return exactly.template operator()<1>();
}

/// Walks the runs of a layout in packed order. The `Visitor` derives from it, and has:
///   run(address, size)                  takes one run
///   listed_runs(unit, offsets, size)    takes the runs of a table
///   take_units(pattern, unit, count)    takes whole units; may refuse those that have a layout
///   is_full()                           ends the walk soon; until then, the visitor ignores runs
template <class Visitor, class Address>
class LayoutWalk {
 public:
  /// Walks `bytes` of `pattern`, whose first byte is at `unit`, from packed offset `skip`.
  void range(const Pattern& pattern, Address unit, std::size_t skip, std::size_t bytes) {
    if (skip != 0) {
      unit += static_cast<std::ptrdiff_t>(skip / pattern.size) * pattern.stride;
      skip %= pattern.size;
    }
    if (skip != 0) {
      const std::size_t head = std::min(bytes, pattern.size - skip);
      part_of_unit(pattern, unit, skip, head);
      if (head == bytes) return;
      bytes -= head;
      unit += pattern.stride;
    }
    const std::size_t whole = bytes / pattern.size;
    const std::size_t tail = bytes % pattern.size;
    units(pattern, unit, whole);
    if (tail != 0) {
      part_of_unit(pattern, unit + static_cast<std::ptrdiff_t>(whole) * pattern.stride, 0, tail);
    }
  }

 private:
  friend Visitor;
  LayoutWalk() = default;

  Visitor& visitor() { return static_cast<Visitor&>(*this); }

  void units(const Pattern& pattern, Address unit, std::size_t count) {
    if (visitor().take_units(pattern, unit, count)) return;
    const Layout& layout = *pattern.layout;
    for (; count != 0 && !visitor().is_full(); --count, unit += pattern.stride) {
      if (layout.patterns.empty()) visitor().listed_runs(unit, layout.run_offsets, layout.run_size);
      for (const Pattern& inner : layout.patterns) {
        if (visitor().is_full()) return;
        whole(inner, unit);
      }
    }
  }

  // Inlined, or each run of an irregular layout would cost a second call.
  [[gnu::always_inline]] void whole(const Pattern& pattern, Address origin) {
    if (pattern.is_run()) {
      visitor().run(origin + pattern.offset, pattern.size);
    } else {
      units(pattern, origin + pattern.offset, pattern.count);
    }
  }

  void part_of_unit(const Pattern& pattern, Address unit, std::size_t skip, std::size_t bytes) {
    if (!pattern.layout) {
      visitor().run(unit + skip, bytes);
    } else if (pattern.layout->patterns.empty()) {
      part_of_table(*pattern.layout, unit, skip, bytes);
    } else {
      part_of_sequence(*pattern.layout, unit, skip, bytes);
    }
  }

  void part_of_table(const Layout& table, Address unit, std::size_t skip, std::size_t bytes) {
    const std::size_t size = table.run_size;
    const std::ptrdiff_t* offset = &table.run_offsets[skip / size];
    if (const std::size_t within = skip % size; within != 0) {
      const std::size_t head = std::min(bytes, size - within);
      visitor().run(unit + *offset++ + within, head);
      bytes -= head;
    }
    visitor().listed_runs(unit, {offset, bytes / size}, size);
    if (bytes % size != 0) visitor().run(unit + offset[bytes / size], bytes % size);
  }

  void part_of_sequence(const Layout& layout, Address unit, std::size_t skip, std::size_t bytes) {
    const auto start = std::ranges::upper_bound(layout.starts, skip) - 1;
    const Pattern* pattern = &layout.patterns[start - layout.starts.begin()];
    for (skip -= *start; bytes != 0 && !visitor().is_full(); skip = 0, ++pattern) {
      const std::size_t share = std::min(bytes, pattern->packed_size() - skip);
      if (share == pattern->packed_size()) {
        whole(*pattern, unit);
      } else {
        range(*pattern, unit + pattern->offset, skip, share);
      }
      bytes -= share;
    }
  }
};

enum class Direction { pack, unpack };

/// Moves bytes between a layout in memory and a packed buffer, through which it advances.
template <Direction Way>
class Mover : public LayoutWalk<Mover<Way>, std::byte*> {
 public:
  explicit Mover(std::byte* packed) : packed_{packed} {}

 private:
  friend LayoutWalk<Mover, std::byte*>;

  static constexpr bool is_full() { return false; }

  template <class Copier>
  static void move(Copier copy, std::byte* memory, std::byte* packed) {
    if constexpr (Way == Direction::pack) {
      copy(packed, memory);
    } else {
      copy(memory, packed);
    }
  }

  static void strided_runs(std::byte* memory, std::ptrdiff_t stride, std::byte* packed,
                           std::size_t packed_stride, std::size_t size, std::size_t count) {
    with_copier(size, [&](auto copy) __attribute__((always_inline)) {
      // Unrolled by hand: the compiler would make each address wait for the one before.
      for (; count >= 4; count -= 4, memory += 4 * stride, packed += 4 * packed_stride) {
        move(copy, memory, packed);
        move(copy, memory + stride, packed + packed_stride);
        move(copy, memory + 2 * stride, packed + 2 * packed_stride);
        move(copy, memory + 3 * stride, packed + 3 * packed_stride);
      }
      for (; count != 0; --count, memory += stride, packed += packed_stride) {
        move(copy, memory, packed);
      }
    });
  }

  void run(std::byte* memory, std::size_t size) {
    with_copier(size, [&](auto copy) { move(copy, memory, packed_); });
    packed_ += size;
  }

  void listed_runs(std::byte* unit, std::span<const std::ptrdiff_t> offsets, std::size_t size) {
    std::byte* packed = packed_;
    packed_ += offsets.size() * size;
    with_copier(size, [&](auto copy) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (const std::ptrdiff_t offset : offsets) {
        move(copy, unit + offset, packed);
        packed += size;
      }
    });
  }

  /// Takes a batch of records one field at a time, which makes each a tight strided loop.
  void records(const Pattern& pattern, std::byte* unit, std::size_t count) {
    constexpr std::size_t cached_bytes = 4096;
    const auto footprint = std::max<std::size_t>(std::abs(pattern.stride), pattern.size);
    const std::size_t most = std::max<std::size_t>(8, cached_bytes / footprint);
    while (count != 0) {
      const std::size_t batch = std::min(count, most);
      std::byte* packed = packed_;
      for (const Pattern& field : pattern.layout->patterns) {
        std::byte* memory = unit + field.offset;
        for (std::size_t i = 0; i < field.count; ++i) {
          strided_runs(memory, pattern.stride, packed, pattern.size, field.size, batch);
          memory += field.stride;
          packed += field.size;
        }
      }
      unit += static_cast<std::ptrdiff_t>(batch) * pattern.stride;
      packed_ += batch * pattern.size;
      count -= batch;
    }
  }

  bool take_units(const Pattern& pattern, std::byte* unit, std::size_t count) {
    if (!pattern.layout) {
      strided_runs(unit, pattern.stride, packed_, pattern.size, pattern.size, count);
      packed_ += count * pattern.size;
      return true;
    }
    if (!pattern.layout->is_record || count < 4) return false;
    records(pattern, unit, count);
    return true;
  }

  std::byte* packed_;
};

template <Direction Way>
void move_packed(const View& scattered, std::byte* packed, std::size_t bytes) {
  const Pattern& array = scattered.layout->array_pattern();
  // As an integer, because the base is null where displacements are addresses.
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(scattered.base) + array.offset;
  Mover<Way>{packed}.range(array, reinterpret_cast<std::byte*>(first), scattered.skip, bytes);
}

/// Goes through a buffer that stays in the first-level cache, so both sides keep their tight loops.
[[gnu::noinline]] void copy_between_layouts(const View& to, const View& from) {
  alignas(64) std::array<std::byte, 8192> buffer;
  for (std::size_t done = 0; done < from.size; done += buffer.size()) {
    const std::size_t bytes = std::min(buffer.size(), from.size - done);
    move_packed<Direction::pack>(from.part(done, bytes), buffer.data(), bytes);
    move_packed<Direction::unpack>(to.part(done, bytes), buffer.data(), bytes);
  }
}

/// Addresses are unsigned, so that the step past the last unit may wrap.
class RunLister : public LayoutWalk<RunLister, std::uint64_t> {
 public:
  explicit RunLister(std::span<StridedRun> room) : room_{room} {}

  [[nodiscard]] ListedRuns listed() const { return listed_; }
  [[nodiscard]] bool is_full() const { return is_full_; }

  void run(std::uint64_t address, std::size_t length) {
    StridedRun* const last = listed_.runs == 0 || is_full_ ? nullptr : &room_[listed_.runs - 1];
    if (last == nullptr || last->count != 1 || last->offset + last->length != address) {
      return add({static_cast<std::int64_t>(address), length});
    }
    last->length += length;
    listed_.bytes += length;
  }

  void listed_runs(std::uint64_t unit, std::span<const std::ptrdiff_t> offsets, std::size_t size) {
    for (std::size_t i = 0; i < offsets.size() && !is_full_; ++i) run(unit + offsets[i], size);
  }

  bool take_units(const Pattern& pattern, std::uint64_t unit, std::size_t count) {
    if (pattern.layout) return false;
    if (count == 1) run(unit, pattern.size);
    if (count > 1) add({static_cast<std::int64_t>(unit), pattern.size, count, pattern.stride});
    return true;
  }

 private:
  void add(const StridedRun& run) {
    is_full_ = listed_.runs == room_.size();
    if (is_full_) return;
    room_[listed_.runs++] = run;
    listed_.bytes += run.packed_size();
  }

  std::span<StridedRun> room_;
  ListedRuns listed_;
  bool is_full_ = false;
};

/// Calls `move(copy, memory, packed)` for each run, where `copy` copies that run's length.
template <class Byte, class Move>
void for_each_run(std::uintptr_t origin, std::span<const StridedRun> runs, Byte* packed,
                  Move move) {
  for (const StridedRun run : runs) {
    if (run.length == 0) continue;
    with_copier(run.length, [&](auto copy) __attribute__((always_inline)) {
      std::uintptr_t address = origin + run.offset;
      for (std::size_t left = run.count; left != 0; --left, address += run.stride) {
        move(copy, reinterpret_cast<std::byte*>(address), packed);
        packed += run.length;
      }
    });
  }
}

}  // namespace

void copy_scattered(const View& to, const View& from) {
  if (from.size == 0) return;
  if (to.is_contiguous()) {
    move_packed<Direction::pack>(from, to.base, from.size);
  } else if (from.is_contiguous()) {
    move_packed<Direction::unpack>(to, from.base, from.size);
  } else {
    copy_between_layouts(to, from);
  }
}

std::optional<AddressRange> StridedRun::reach() const {
  std::int64_t size = 0;
  std::int64_t last = 0;
  std::int64_t end = 0;
  if (__builtin_mul_overflow(length, count, &size) || size == 0 ||
      __builtin_mul_overflow(count - 1, stride, &last) ||
      __builtin_add_overflow(offset, last, &last) ||
      __builtin_add_overflow(std::max(offset, last), length, &end)) {
    return std::nullopt;
  }
  return AddressRange{std::min(offset, last), end};
}

ListedRuns list_runs(const View& view, std::span<StridedRun> room) {
  if (view.size == 0) return {};
  RunLister lister{room};
  const auto base = reinterpret_cast<std::uintptr_t>(view.base);
  if (view.is_contiguous()) {
    lister.run(base, view.size);
  } else {
    const Pattern& array = view.layout->array_pattern();
    lister.range(array, base + array.offset, view.skip, view.size);
  }
  return lister.listed();
}

void gather_runs(std::byte* packed, std::uintptr_t origin, std::span<const StridedRun> runs) {
  for_each_run(origin, runs, packed, [](auto copy, auto* run, auto* to) { copy(to, run); });
}

void scatter_runs(std::uintptr_t origin, std::span<const StridedRun> runs,
                  const std::byte* packed) {
  for_each_run(origin, runs, packed, [](auto copy, auto* run, auto* from) { copy(run, from); });
}

}  // namespace weft::impl
