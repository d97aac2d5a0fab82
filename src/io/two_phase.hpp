// Collective reads and writes. Where the ranks' short runs interleave, a few *aggregators* access
// the file for all, in long pieces.
//
// The file is cut into aligned *domains*, which are dealt to the aggregators in turn. A *round*
// covers at most one domain of each aggregator, from the lowest offset that any rank still wants.
// A rank sends each of those aggregators a list of its runs, and the data follows or comes back.
#pragma once

#include <array>
#include <exception>
#include <vector>

#include "comm/communicator.hpp"
#include "io/collective_buffer.hpp"
#include "io/file_view.hpp"
#include "io/hints.hpp"

namespace weft::impl::io {

/// It serves one call at a time, and keeps its buffers from one to the next.
class TwoPhase {
 public:
  struct Outcome {
    /// Some rank has another piece of this call.
    bool has_more = false;
    /// If not, this rank's piece is left for it to access directly.
    bool is_served = false;
    std::size_t bytes = 0;
    std::exception_ptr error;
  };

  /// Only ranks on the first `nodes` nodes become aggregators. `block_size` is the file system's.
  TwoPhase(Communicator& communicator, Storage& storage, int nodes, std::size_t block_size);

  void set_hints(const Hints& hints);
  [[nodiscard]] const Hints& hints() const { return hints_; }
  [[nodiscard]] std::size_t count_aggregators() const { return aggregators_.size(); }

  /// Collective. It throws only if communication fails.
  Outcome access(Direction direction, const Piece& piece, bool has_more);

 private:
  class Exchange;

  /// What a rank tells all others at the start of a call.
  struct Share {
    /// Empty unless the rank wants aggregators.
    Extent extent;
    Offset horizon = nowhere;
    bool has_more = false;
    /// By the end of the file.
    bool is_cut_short = false;
    std::array<std::byte, 6> unused{};
  };

  [[nodiscard]] Hints::Buffering buffering_of(Direction direction) const;
  [[nodiscard]] bool wants_aggregators(Direction direction, const Piece& piece) const;
  [[nodiscard]] Piece before_end_of_file(const Piece& piece) const;
  [[nodiscard]] bool is_aggregator() const { return own_index_ < aggregators_.size(); }
  void swap_shares(const Share& own);
  void reserve(std::size_t capacity);
  bool is_worth_exchange(Direction direction);

  Communicator& communicator_;
  Storage& storage_;
  int nodes_;
  std::size_t block_size_;
  bool has_network_;
  Hints hints_;
  std::size_t domain_size_ = 0;
  std::vector<Rank> aggregators_;
  /// In `aggregators_`, or past its end.
  std::size_t own_index_ = 0;

  /// By rank.
  std::vector<Share> shares_;
  std::vector<Extent> sorted_extents_;
  Scratch own_runs_;
  /// Every aggregator has buffers this long.
  std::size_t reserved_ = 0;
  // Only for an aggregator.
  Scratch received_runs_;
  Scratch staging_;
  CollectiveBuffer buffer_;
};

}  // namespace weft::impl::io
