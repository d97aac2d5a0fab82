// Binds a mapped plan's slices to the buffers that a communicator's other ranks have opened, and
// performs the steps on them. It is for whoever has the turn on the noticeboard.
#pragma once

#include <array>
#include <vector>

#include "engine/frame.hpp"
#include "engine/scratch.hpp"
#include "transport/shm/bank.hpp"
#include "transport/shm/copier.hpp"
#include "transport/shm/cross_memory.hpp"

namespace weft::impl {

class PeerBuffers {
 public:
  PeerBuffers(const Node& node, const Group& members, bool may_attach)
      : file_{node.file()},
        memory_{node.spans()},
        members_{members},
        cross_memory_{node, may_attach},
        places_(members.size()) {}

  /// Takes the places of a call on which all members agree.
  void bind(Bank& bank);
  /// A copy or a reduction. A user's operator may throw.
  void perform(const Step& step, const Frame& frame);

  /// Whether cross-memory attach reaches all members.
  bool can_attach();
  /// A copy to a local slice in one piece, where the places are addresses. It may fail.
  bool perform_attached(const Step& step, const Frame& frame);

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
  const Group& members_;
  CrossMemory cross_memory_;
  /// By member and side.
  std::vector<std::array<Place, 2>> places_;
  Copier reader_;
  Copier writer_{Copier::Stores::any};
  Copier local_;
  Scratch staging_;
};

}  // namespace weft::impl
