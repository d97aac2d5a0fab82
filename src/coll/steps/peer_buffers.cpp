#include "coll/steps/peer_buffers.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace weft::impl {
namespace {

constexpr std::size_t staged_piece = 64 << 10;

void require_reached(bool has_succeeded) {
  if (!has_succeeded) fail_system("cannot reach another rank's buffer in the node's shared memory");
}

}  // namespace

bool PeerBuffers::try_bind(std::uint16_t form, Rank self) {
  const auto differs = [&](const BufferPlaces& member) { return member.form != form; };
  if (form == 0 || std::ranges::any_of(opened_, differs)) return false;
  memory_.trim();
  for (std::size_t member = 0; member < opened_.size(); ++member) {
    const auto& [extents, stride, is_by_rank, same_form] = opened_[member];
    for (const std::size_t side : {0, 1}) {
      places_[member][side] = {extents[side].offset + (is_by_rank[side] ? self * stride : 0),
                               extents[side].size};
    }
  }
  return true;
}

std::optional<View> PeerBuffers::view_of(const Slice& slice, const Frame& frame) {
  if (!is_peers(slice.space)) return frame.view_of(slice);
  Place& place = places_[slice.block][side_of(slice.space)];
  if (place.start == nullptr) place.start = memory_.reach(place.offset, place.size);
  if (place.start == nullptr) return std::nullopt;
  return View::of(place.start + frame.offset + slice.offset, slice.size);
}

void PeerBuffers::perform(const Step& step, const Frame& frame) {
  const std::optional<View> target = view_of(step.target, frame);
  const std::optional<View> first = view_of(step.first, frame);
  const std::optional<View> second = view_of(step.second, frame);
  if (!target || !first || !second) [[unlikely]] {
    perform_through_file(step, frame);
  } else if (step.action == Action::copy) {
    Copier& outward = is_peers(step.target.space) ? writer_ : local_;
    (is_peers(step.first.space) ? reader_ : outward).copy(*target, *first);
  } else {
    frame.operands->reduction.apply(*target, *first, *second);
  }
}

// The other ranks have already begun, so a rank that cannot map their buffers still does its part.
void PeerBuffers::perform_through_file(const Step& step, const Frame& frame) {
  const Reduction& reduction = frame.operands->reduction;
  const std::size_t element = step.action == Action::reduce ? reduction.element_size() : Bytes{1};
  const std::size_t piece = std::max<std::size_t>(staged_piece / element, 1) * element;
  std::byte* const staging = staging_.reserve(2 * piece);
  const auto fetch = [&](const Slice& slice, std::byte* room) {
    if (!is_peers(slice.space)) return frame.view_of(slice);
    require_reached(file_.read(offset_of(slice, frame), {room, slice.size}));
    return View::of(room, slice.size);
  };
  for (std::size_t done = 0; done < step.target.size; done += piece) {
    const std::size_t size = std::min(piece, step.target.size - done);
    const Slice target = step.target.part(done, size);
    const View result = is_peers(target.space) ? View::of(staging, size) : frame.view_of(target);
    const View first = fetch(step.first.part(done, size), staging + piece);
    if (step.action == Action::copy) {
      copy(result, first);
    } else {
      reduction.apply(result, first, fetch(step.second.part(done, size), staging));
    }
    if (is_peers(target.space))
      require_reached(file_.write(offset_of(target, frame), {staging, size}));
  }
}

}  // namespace weft::impl
