#pragma once

#include "plan/ir/step.hpp"
#include "plan/ir/team.hpp"

namespace weft::impl {

/// The same bytes as `like` covers of its block, in what `member` has opened as `space`.
inline Slice at_peer(Space space, const Team& team, int member, Slice like) {
  return {space, static_cast<std::uint32_t>(team[member]), like.offset, like.size};
}

}  // namespace weft::impl
