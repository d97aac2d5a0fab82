// The blocks of one side of a v form, checked against the buffer that they divide.
#pragma once

#include <cstddef>
#include <span>

#include <boost/container/small_vector.hpp>

#include <weft/detail/operand.hpp>

#include "data/view.hpp"

namespace weft::detail {

/// One entry for each peer, which takes no allocation in a communicator the size of a node.
template <class T>
using PerPeer = boost::container::small_vector<T, 64>;

using BlockList = PerPeer<impl::View>;

enum class Side : bool { input, output };

constexpr const char* name_of(Side side) { return side == Side::input ? "input" : "output"; }

/// Fills `list` with the `peers` blocks that `weft::blocks` described. Refuses any that leave the
/// buffer, and outputs that overlap.
void divide(const Operand& operand, Side side, std::size_t peers, BlockList& list);

/// Fills `list` with blocks of these sizes that follow each other.
void divide(const Operand& operand, std::span<const std::size_t> block_bytes, BlockList& list);

}  // namespace weft::detail
