// Errors that all ranks of a communicator get, when one rank's part of a call has failed.
#pragma once

#include <array>
#include <cstdint>
#include <exception>

#include "comm/communicator.hpp"

namespace weft::impl {

/// An error as another rank gets it.
struct PackedError {
  /// `otherwise` is the code for an exception that is no `Error`.
  static PackedError of(const std::exception_ptr& error, Errc otherwise = Errc::io);
  [[noreturn]] void raise(const Communicator& communicator, Rank from) const;

  Errc code{};
  std::array<char, 1020> text{};
};

/// The least and the greatest of the ranks' values.
struct Spread {
  std::int64_t least;
  std::int64_t greatest;
};

/// Collective. If any rank has an error, all throw: each its own, or else that of the lowest rank.
Spread share_outcome(Communicator& communicator, const std::exception_ptr& error,
                     std::int64_t value = 0, Errc otherwise = Errc::io);

}  // namespace weft::impl
