#include "api/block_list.hpp"

#include <algorithm>

#include "api/operand.hpp"
#include "base/error.hpp"

namespace weft::detail {
namespace {

using impl::fail;

void divide_by_layouts(const Operand& operand, BlockList& list) {
  const Partition& partition = *operand.partition;
  for (std::size_t block = 0; block < partition.blocks; ++block) {
    const Shape& shape = partition.shape_of(partition.layouts, block);
    list.push_back(view_of(
        {.base = operand.base, .bytes = shape.bytes_in(partition.length), .layout = shape.type()}));
  }
}

void divide_by_counts(const Operand& operand, Side side, BlockList& list) {
  const Partition& partition = *operand.partition;
  const impl::View whole = view_of(operand);
  const std::size_t length = operand.bytes / operand.value_size;
  std::size_t end = 0;
  for (std::size_t block = 0; block < partition.blocks; ++block) {
    const std::size_t count = partition.counts[block];
    const std::size_t offset = partition.has_offsets ? partition.offsets[block] : end;
    if (offset > length || count > length - offset) {
      fail(Errc::count, "block {} has {} values from index {}, but the {} has only {}", block,
           count, offset, name_of(side), length);
    }
    list.push_back(whole.part(offset * operand.value_size, count * operand.value_size));
    end = offset + count;
  }
  if (!partition.has_offsets && end != length) {
    fail(Errc::count, "the counts add up to {}, but the {} has {} values", end, name_of(side),
         length);
  }
}

void require_disjoint(const Partition& partition) {
  PerPeer<std::size_t> order;
  for (std::size_t block = 0; block < partition.blocks; ++block) {
    if (partition.counts[block] != 0) order.push_back(block);
  }
  std::ranges::sort(order, {}, [&](std::size_t block) { return partition.offsets[block]; });
  const auto clash = std::ranges::adjacent_find(order, [&](std::size_t first, std::size_t next) {
    return partition.offsets[first] + partition.counts[first] > partition.offsets[next];
  });
  if (clash != order.end()) {
    fail(Errc::buffer, "blocks {} and {} of the output overlap", clash[0], clash[1]);
  }
}

}  // namespace

void divide(const Operand& operand, Side side, std::size_t peers, BlockList& list) {
  const Partition& partition = *operand.partition;
  if (partition.blocks != peers) {
    fail(Errc::count, "the {} has {} blocks, but needs {}", name_of(side), partition.blocks, peers);
  }
  if (partition.has_offsets && partition.offsets.size() != peers) {
    fail(Errc::count, "the {} has {} counts but {} offsets", name_of(side), peers,
         partition.offsets.size());
  }
  if (partition.shape_of != nullptr) return divide_by_layouts(operand, list);
  divide_by_counts(operand, side, list);
  if (side == Side::output && partition.has_offsets) require_disjoint(partition);
}

void divide(const Operand& operand, std::span<const std::size_t> block_bytes, BlockList& list) {
  const impl::View whole = view_of(operand);
  std::size_t offset = 0;
  for (const std::size_t bytes : block_bytes) {
    list.push_back(whole.part(offset, bytes));
    offset += bytes;
  }
}

}  // namespace weft::detail
