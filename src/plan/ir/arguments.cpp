#include "plan/ir/arguments.hpp"

namespace weft::impl {
namespace {

/// In place, a root that gives has only its input.
bool scatters(Collective kind) {
  return record_of(kind).root == RootRole::gives && record_of(kind).input != BlockCount::none;
}

bool gathers(Collective kind) {
  return record_of(kind).input == BlockCount::one && record_of(kind).output == BlockCount::per_rank;
}

}  // namespace

Arguments::Arguments(const Call& call, const TeamInfo& ranks, std::size_t length, int first_radix,
                     int later_radix)
    : team_info{ranks},
      team{ranks.size, ranks.self},
      root{call.root},
      radix{first_radix},
      second_radix{later_radix != 0 ? later_radix : first_radix},
      in_place{call.in_place},
      call_{&call},
      length_{length} {
  if (call.kind != Collective::reduce_scatter) return;
  share_starts_.reserve(call.shares.size() + 1);
  share_starts_.push_back(0);
  for (const Bytes share : call.shares) share_starts_.push_back(share_starts_.back() + share);
}

Arguments::Arguments(const TeamInfo& ranks, const Team& members, const Buffers& buffers,
                     int root_member, int first_radix, int later_radix)
    : team_info{ranks},
      team{members},
      root{root_member},
      radix{first_radix},
      second_radix{later_radix != 0 ? later_radix : first_radix},
      in_place{buffers.inputs[0] == buffers.outputs[0]},
      buffers_{buffers} {}

Blocks Arguments::inputs() const {
  if (call_ == nullptr) return buffers_.inputs;
  const Space space = in_place && !scatters(call_->kind) ? Space::output : Space::input;
  if (call_->kind != Collective::reduce_scatter) return blocks_of(space);
  return Blocks::cut({space, 0, 0, share_starts_.back()}, share_starts_);
}

Blocks Arguments::outputs() const {
  return call_ == nullptr ? buffers_.outputs : blocks_of(Space::output);
}

Slice Arguments::in() const {
  if (call_ == nullptr) return buffers_.in;
  return inputs()[in_place && gathers(call_->kind) ? team.self() : 0];
}

Slice Arguments::out() const {
  if (call_ == nullptr) return buffers_.out;
  if (call_->kind == Collective::reduce_scatter)
    return {Space::output, 0, 0, call_->shares[team.self()]};
  return in_place && scatters(call_->kind) ? inputs()[team.self()] : outputs()[0];
}

Blocks Arguments::blocks_of(Space space) const {
  if (has_equal_blocks(call_->kind)) return Blocks::equal(space, length_);
  return Blocks::varying(space, space == Space::input ? call_->input_sizes : call_->output_sizes);
}

}  // namespace weft::impl
