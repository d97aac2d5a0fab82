#include "io/file_view.hpp"

#include <ranges>

namespace weft::impl::io {
namespace {

/// A sequence of runs, with offsets that count from its first byte. Once it is descending they mean
/// nothing, and may wrap.
struct Shape {
  [[nodiscard]] Order order_before(std::int64_t next) const {
    if (next < static_cast<std::int64_t>(last_start)) return Order::descending;
    return next < static_cast<std::int64_t>(end) ? Order::overlapping : Order::ascending;
  }

  void append(const Shape& next, std::int64_t at) {
    order = std::max({order, next.order, runs == 0 ? order : order_before(at)});
    last_start = at + next.last_start;
    end = std::max(end, at + next.end);
    runs += next.runs;
  }

  std::uint64_t last_start = 0;
  std::uint64_t end = 0;
  std::size_t runs = 0;
  Order order = Order::ascending;
};

Shape shape_of(const Pattern& pattern);

Shape shape_of(const Layout& layout) {
  Shape shape;
  for (const std::ptrdiff_t offset : layout.run_offsets) {
    const bool is_joined = shape.runs != 0 && std::cmp_equal(offset, shape.end);
    shape.append({0, layout.run_size, is_joined ? 0U : 1U}, offset);
  }
  for (const Pattern& pattern : layout.patterns) shape.append(shape_of(pattern), pattern.offset);
  return shape;
}

Shape shape_of(const Pattern& pattern) {
  const Shape unit = pattern.layout ? shape_of(*pattern.layout) : Shape{0, pattern.size, 1};
  if (pattern.count <= 1) return unit;
  const std::uint64_t last = (pattern.count - 1) * pattern.stride;
  return {last + unit.last_start, last + unit.end, pattern.count * unit.runs,
          std::max(unit.order, unit.order_before(pattern.stride))};
}

}  // namespace

Order order_of(const Datatype& type) { return shape_of(type.item_pattern()).order; }

FileView::FileView(Offset displacement, const Datatype& filetype)
    : displacement_{displacement}, filetype_{&filetype} {
  if (filetype.is_dense()) return;
  const Shape item = shape_of(filetype.item_pattern());
  within_item_ = item.order;
  between_items_ = item.order_before(filetype.extent());
  usual_run_ = filetype.size() / item.runs;
}

std::optional<Extent> FileView::extent_of_items(Offset first, Offset last) const {
  __extension__ using Wide = __int128;
  const Wide origin = Wide{displacement_} + filetype_->true_lower_bound();
  const auto [low, high] =
      std::minmax({Wide{first} * filetype_->extent(), Wide{last} * filetype_->extent()});
  const Wide end = origin + high + filetype_->true_extent();
  if (origin + low < 0 || end >= nowhere) return std::nullopt;
  return Extent{static_cast<Offset>(origin + low), static_cast<Offset>(end)};
}

Extent FileView::extent_of(Offset position, std::size_t bytes) const {
  const Offset last = position + bytes - 1;
  // So far from any limit, a plain row of bytes needs none of the divisions below.
  if (const Offset origin = displacement_ + filetype_->true_lower_bound();
      filetype_->is_dense() && std::max({origin, position, last}) < nowhere / 4) {
    return {origin + position, origin + last + 1};
  }
  const std::optional<Extent> items =
      position < nowhere && last < nowhere
          ? extent_of_items(position / filetype_->size(), last / filetype_->size())
          : std::nullopt;
  if (!items) {
    fail(Errc::argument, "{} bytes from position {} of the view lie outside any file", bytes,
         position);
  }
  return is_ascending(position, bytes)
             ? Extent{unchecked_offset_of(position), unchecked_offset_of(last) + 1}
             : *items;
}

Offset FileView::offset_of(Offset position) const {
  static_cast<void>(extent_of(position, 1));
  return unchecked_offset_of(position);
}

bool FileView::is_ascending(Offset position, std::size_t bytes) const {
  return within_item_ == Order::ascending &&
         (between_items_ == Order::ascending ||
          position % filetype_->size() + bytes <= filetype_->size());
}

View FileView::in_copy(std::byte* copy, Offset offset, Offset position, std::size_t bytes) const {
  const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(copy) - offset + displacement_;
  return filetype_->view(reinterpret_cast<void*>(origin), 0).part(position, bytes);
}

ListedRuns FileView::list(Offset position, std::size_t bytes, std::span<StridedRun> room) const {
  if (filetype_->is_dense()) {
    room[0] = {static_cast<std::int64_t>(displacement_ + filetype_->true_lower_bound() + position),
               bytes};
    return {1, bytes};
  }
  return list_runs(
      {reinterpret_cast<std::byte*>(displacement_), &*filetype_, position, Bytes{bytes}}, room);
}

Offset FileView::unchecked_offset_of(Offset position) const {
  StridedRun run;
  list(position, 1, {&run, 1});
  return run.offset;
}

std::size_t FileView::bytes_before(Offset limit, Offset position, std::size_t bytes) const {
  if (is_empty()) return 0;
  const auto is_before = [&](Offset at) {
    const Offset item = at / filetype_->size();
    return extent_of_items(item, item) && unchecked_offset_of(at) < limit;
  };
  const auto positions = std::views::iota(position, position + bytes);
  return static_cast<std::size_t>(std::ranges::partition_point(positions, is_before) -
                                  positions.begin());
}

RunCursor::RunCursor(const Piece& piece, std::span<StridedRun> room)
    : view_{piece.view},
      unlisted_{piece.position, piece.position + piece.memory.size},
      room_{room} {
  list_more();
}

void RunCursor::list_more() {
  if (unlisted_.is_empty()) return;
  const std::size_t kept = listed_.size();
  std::ranges::copy(listed_, room_.begin());
  const ListedRuns more = view_.list(unlisted_.begin, unlisted_.size(), room_.subspan(kept));
  listed_ = room_.first(kept + more.runs);
  unlisted_.begin += more.bytes;
}

Offset RunCursor::horizon() {
  if (listed_.size() < room_.size() / 2) list_more();
  return unlisted_.is_empty() ? nowhere : end_of(listed_.back());
}

StridedRun RunCursor::take_before(Offset limit) {
  const StridedRun& run = front();
  const std::size_t room = limit - run.offset;
  if (cut_ != 0 || run.count == 1 || room < run.length) return take(1, std::min(room, run.length));
  return take(std::min(run.count, (room - run.length) / run.stride + 1), run.length);
}

// Takes whole blocks, or of one block the bytes from the cut up to `until`.
StridedRun RunCursor::take(std::size_t blocks, std::size_t until) {
  StridedRun& run = listed_.front();
  const StridedRun taken{static_cast<std::int64_t>(offset()), until - cut_, blocks, run.stride};
  taken_ += taken.packed_size();
  cut_ = until == run.length ? 0 : until;
  if (cut_ != 0) return taken;
  run.count -= blocks;
  if (run.count != 0) {
    run.offset += static_cast<std::int64_t>(blocks) * run.stride;
    return taken;
  }
  listed_ = listed_.subspan(1);
  if (listed_.empty()) list_more();
  return taken;
}

}  // namespace weft::impl::io
