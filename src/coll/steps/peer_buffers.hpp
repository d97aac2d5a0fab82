// Binds a mapped plan's slices to the buffers that a communicator's other ranks have opened, and
// performs the steps on them. Only for the run whose turn it is in the address exchange.
#pragma once

#include <array>
#include <vector>

#include "coll/frame.hpp"
#include "coll/scratch.hpp"
#include "data/copier.hpp"
#include "transport/shm/bank.hpp"

namespace weft::impl {

/// What a rank opens to the others, as `peer_input` and `peer_output`.
struct BufferPlaces {
  /// In the node's file. If `is_by_rank`, rank r gets the range that lies r strides further on.
  std::array<FileSpan, 2> extents;
  std::uint64_t stride = 0;
  std::array<bool, 2> is_by_rank{};
  /// `Schedule::form`, or 0 from a rank that opens nothing.
  std::uint16_t form = 0;
};
static_assert(sizeof(BufferPlaces) <= 48, "it travels in the cache line of its slot's counter");

class PeerBuffers {
 public:
  PeerBuffers(const Node& node, int members)
      : file_{node.file()}, memory_{node.spans()}, opened_(members), places_(members) {}

  /// The first of the blocks, one for each member, that the address exchange fills.
  [[nodiscard]] View first_places() const { return View::of(opened_.data(), sizeof(BufferPlaces)); }
  /// After the exchange. Says whether all members have opened their buffers to a call of this form.
  bool try_bind(std::uint16_t form, Rank self);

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
  std::vector<BufferPlaces> opened_;
  /// By member and side.
  std::vector<std::array<Place, 2>> places_;
  Copier reader_{Copier::For::this_core};
  Copier writer_{Copier::For::another_core};
  Copier local_{Copier::For::this_core};
  Scratch staging_;
};

}  // namespace weft::impl
