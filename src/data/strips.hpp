// A view's place in memory as plain numbers, for a process that does not have its datatype.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "data/view.hpp"

namespace weft::impl {

/// The addresses from `begin` up to `end`.
struct Reach {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// `count` runs of `length` bytes, `stride` apart. The first is at `offset`.
struct Strip {
  /// Nothing if the strip is empty, or if an address or its packed size would overflow.
  [[nodiscard]] std::optional<Reach> reach() const;
  [[nodiscard]] std::size_t packed_size() const { return length * count; }

  std::int64_t offset = 0;
  std::uint64_t length = 0;
  std::uint64_t count = 1;
  std::int64_t stride = 0;
};

struct Listed {
  std::size_t strips = 0;
  /// How many of the view's first packed bytes those strips hold.
  std::size_t bytes = 0;
};

/// Describes as much of a view as `room` has strips for, in packed order. The view's memory is not
/// touched, so its base may be an offset from anywhere.
Listed list_strips(const View& view, std::span<Strip> room);

// Copies between packed bytes and the strips' runs, whose offsets count from the address `origin`.
void gather_strips(std::byte* packed, std::uintptr_t origin, std::span<const Strip> strips);
void scatter_strips(std::uintptr_t origin, std::span<const Strip> strips, const std::byte* packed);

}  // namespace weft::impl
