#pragma once

#include <cstddef>
#include <cstdint>

namespace weft::impl::io {

/// How a file's collective calls are carried out. Rank 0's hints hold for all ranks.
struct Hints {
  /// When a collective call goes through aggregators.
  enum class Buffering : std::uint8_t { automatic, enable, disable };

  static constexpr std::size_t largest_buffer = 1 << 30;

  // Where one of these is 0, Weft chooses.
  std::size_t aggregators = 0;
  std::size_t buffer_size = 0;
  std::size_t striping_unit = 0;

  Buffering reads = Buffering::automatic;
  Buffering writes = Buffering::automatic;
};

}  // namespace weft::impl::io
