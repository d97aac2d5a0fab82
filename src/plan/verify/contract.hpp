// What each collective means, written from its definition and apart from any algorithm.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "plan/ir/team.hpp"
#include "plan/verify/verifier.hpp"

namespace weft::impl {

/// One rank's buffers for one fragment. Within a buffer, an address counts the bytes that the
/// fragment covers of each block, end to end.
struct Contract {
  /// Where this rank's contribution is at the start.
  struct Given {
    Space space;
    std::size_t address;
    std::size_t size;
  };
  /// Bytes of output that must end as the reduction over `ranks` in that order, or the copy if
  /// there is one, of their contributions from `position` on. All other output must be left alone.
  struct Result {
    std::size_t address;
    std::size_t size;
    std::vector<int> ranks;
    std::size_t position;
  };

  /// Where each block starts, and where the last one ends.
  std::vector<std::size_t> input_starts{0};
  std::vector<std::size_t> output_starts{0};
  Given given{};
  std::vector<Result> results;
  /// The ranks that must have entered the call when this one leaves it.
  std::vector<int> awaited;
  /// The output must have the bits of rank 0's, whatever the operator.
  bool has_same_bits = false;
};

/// For the fragment that covers `length` of the rank's equal blocks.
Contract contract_of(std::span<const Participant> ranks, int rank, std::size_t length);

}  // namespace weft::impl
