#include "plan/ir/blocks.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace weft::impl {

std::size_t cutting_unit(std::size_t piece, std::size_t element) {
  const std::size_t aligned = std::lcm(element, cache_line_size);
  return piece >= 4 * aligned ? aligned : element;
}

Blocks Blocks::equal(Space space, std::size_t size) { return {Kind::equal, {space, 0, 0, size}}; }

Blocks Blocks::varying(Space space, std::span<const Bytes> sizes) {
  Blocks blocks{Kind::varying, {space}};
  blocks.sizes_ = sizes;
  return blocks;
}

Blocks Blocks::split(Slice whole, int count, std::size_t element) {
  Blocks blocks{Kind::split, whole};
  blocks.count_ = count;
  blocks.unit_ = cutting_unit(whole.size / count, element);
  return blocks;
}

Blocks Blocks::cut(Slice whole, std::span<const std::size_t> starts) {
  Blocks blocks{Kind::cut, whole};
  blocks.starts_ = starts;
  return blocks;
}

Slice Blocks::operator[](int index) const {
  if (kind_ != Kind::varying) return run({index, 1});
  if (static_cast<std::size_t>(index) >= sizes_.size()) {
    fail(Errc::internal, "block {} is needed, but the call sizes only {}", index, sizes_.size());
  }
  return {base_.space, static_cast<std::uint32_t>(index), 0, sizes_[index]};
}

Slice Blocks::run(Members members) const {
  if (kind_ == Kind::varying) fail(Errc::internal, "blocks that differ in size are not adjacent");
  if (kind_ == Kind::equal) {
    return {base_.space, static_cast<std::uint32_t>(members.first), 0, members.count * base_.size};
  }
  const std::size_t start = start_of_piece(members.first);
  return base_.part(start, start_of_piece(members.end()) - start);
}

std::size_t Blocks::start_of_piece(int index) const {
  if (kind_ == Kind::cut) return starts_[index];
  const std::size_t units = (base_.size + unit_ - 1) / unit_;
  const std::size_t before =
      index * (units / count_) + std::min<std::size_t>(index, units % count_);
  return std::min(before * unit_, base_.size);
}

}  // namespace weft::impl
