// A view's place in memory as plain numbers, for a process that does not have its datatype.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "data/view.hpp"

namespace weft::impl {

/// The addresses from `begin` up to `end`.
struct AddressRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// `count` blocks of `length` bytes, `stride` apart. The first is at `offset`.
struct StridedRun {
  /// Nothing if the run is empty, or if an address or its packed size would overflow.
  [[nodiscard]] std::optional<AddressRange> reach() const;
  [[nodiscard]] std::size_t packed_size() const { return length * count; }

  std::int64_t offset = 0;
  std::uint64_t length = 0;
  std::uint64_t count = 1;
  std::int64_t stride = 0;
};

struct ListedRuns {
  std::size_t runs = 0;
  /// How many of the view's first packed bytes those runs hold.
  std::size_t bytes = 0;
};

/// Describes as much of a view as `room` has runs for, in packed order. The view's memory is not
/// touched, so its base may be an offset from anywhere.
ListedRuns list_runs(const View& view, std::span<StridedRun> room);

// Copies between packed bytes and the runs, whose offsets count from the address `origin`.
void gather_runs(std::byte* packed, std::uintptr_t origin, std::span<const StridedRun> runs);
void scatter_runs(std::uintptr_t origin, std::span<const StridedRun> runs, const std::byte* packed);

}  // namespace weft::impl
