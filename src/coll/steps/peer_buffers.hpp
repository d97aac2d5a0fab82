// Binds a mapped plan's slices to the buffers that a communicator's other ranks have opened, and
// performs the steps on them. Only for the run whose turn it is in the address exchange.
#pragma once

#include <array>
#include <vector>

#include "coll/frame.hpp"
#include "coll/scratch.hpp"
#include "transport/shm/bank.hpp"
#include "transport/shm/cma.hpp"
#include "transport/shm/copier.hpp"

namespace weft::impl {

class PeerBuffers {
 public:
  PeerBuffers(const Node& node, int members)
      : file_{node.file()}, memory_{node.spans()}, places_(members) {}

  /// Reads the members' buffer locations from the address exchange, once all agree on the call.
  void bind(Bank& bank);
  /// A copy or a reduction. A user's operator may throw.
  void perform(const Step& step, const Frame& frame);

 private:
  struct Place {
    FileOffset offset = 0;
    std::size_t size = 0;
    /// Null until a step needs it.
    std::byte* start = nullptr;
  };

  /// Null if the slice is a peer's and cannot be mapped.
  std::optional<View> view_of(const Slice& slice, const Frame& frame);
  [[gnu::cold]] void perform_through_file(const Step& step, const Frame& frame);
  [[nodiscard]] FileOffset offset_of(const Slice& slice, const Frame& frame) const {
    return places_[slice.block][side_of(slice.space)].offset + frame.offset + slice.offset;
  }

  const SharedFile& file_;
  PeerMemory memory_;
  /// By member and side.
  std::vector<std::array<Place, 2>> places_;
  Copier reader_;
  Copier writer_{Copier::Stores::any};
  Copier local_;
  Scratch staging_;
};

}  // namespace weft::impl
