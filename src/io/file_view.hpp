// Which bytes of a file a rank sees. A *position* counts those bytes, and an *offset* all the
// file's.
#pragma once

#include <span>

#include "data/datatype.hpp"
#include "data/strided_run.hpp"
#include "io/storage.hpp"

namespace weft::impl::io {

/// How each run lies to the run before it. A later value outweighs an earlier one.
enum class Order : std::uint8_t { ascending, overlapping, descending };

/// Of the runs in one item of the type.
Order order_of(const Datatype& type);

/// Items of the filetype follow each other from the displacement on, for ever.
class FileView {
 public:
  FileView() : FileView{0, predefined(Element::byte)} {}
  FileView(Offset displacement, const Datatype& filetype);

  [[nodiscard]] bool is_empty() const { return filetype_->size() == 0; }
  /// The mean length of its runs.
  [[nodiscard]] std::size_t usual_run() const { return usual_run_; }
  /// How many of those bytes lie before the offset `limit`, if they ascend.
  [[nodiscard]] std::size_t bytes_before(Offset limit, Offset position, std::size_t bytes) const;

  // These need a view that is not empty, and at least one byte.

  /// A range of the file that holds these bytes of the view, and is exact if they ascend. Fails if
  /// it lies outside any file.
  [[nodiscard]] Extent extent_of(Offset position, std::size_t bytes) const;
  /// Fails likewise.
  [[nodiscard]] Offset offset_of(Offset position) const;
  [[nodiscard]] bool is_ascending(Offset position, std::size_t bytes) const;
  /// Where they lie in a copy of the file's bytes from `offset` on.
  [[nodiscard]] View in_copy(std::byte* copy, Offset offset, Offset position,
                             std::size_t bytes) const;
  /// As `list_runs`, in offsets. The bytes must have an extent.
  ListedRuns list(Offset position, std::size_t bytes, std::span<StridedRun> room) const;

 private:
  [[nodiscard]] std::optional<Extent> extent_of_items(Offset first, Offset last) const;
  [[nodiscard]] Offset unchecked_offset_of(Offset position) const;

  Offset displacement_;
  Ref<const Datatype> filetype_;
  Order within_item_ = Order::ascending;
  Order between_items_ = Order::ascending;
  std::size_t usual_run_ = SIZE_MAX;
};

/// Bytes of a view, and the memory that they come from or go to.
struct Piece {
  const FileView& view;
  Offset position = 0;
  View memory;
};

inline Piece part_of(const Piece& piece, std::size_t from, std::size_t bytes) {
  return {piece.view, piece.position + from, piece.memory.part(from, bytes)};
}

/// Walks a piece's runs. It lists only as many at a time as `room` holds, so a view of any size
/// costs no more memory.
class RunCursor {
 public:
  RunCursor(const Piece& piece, std::span<StridedRun> room);

  [[nodiscard]] bool is_at_end() const { return listed_.empty(); }
  /// How many bytes have been taken.
  [[nodiscard]] std::size_t taken() const { return taken_; }
  /// Of the next byte. `nowhere` at the end.
  [[nodiscard]] Offset offset() const { return is_at_end() ? nowhere : front().offset + cut_; }
  /// The run that has the next byte.
  [[nodiscard]] const StridedRun& front() const { return listed_.front(); }
  /// The rest of one block.
  StridedRun take_block() { return take(1, front().length); }

  // These need ascending runs.

  /// As much as one run can describe. `limit` must lie past `offset()`.
  StridedRun take_before(Offset limit);
  /// An offset up to which there are no more runs than `room` holds.
  Offset horizon();

 private:
  StridedRun take(std::size_t blocks, std::size_t until);
  void list_more();

  const FileView& view_;
  Extent unlisted_;
  std::span<StridedRun> room_;
  std::span<StridedRun> listed_;
  /// How much of the first block has been taken.
  std::size_t cut_ = 0;
  std::size_t taken_ = 0;
};

/// The offset after the last byte of an ascending run.
inline Offset end_of(const StridedRun& run) {
  return run.offset + (run.count - 1) * run.stride + run.length;
}

inline std::size_t packed_size(std::span<const StridedRun> runs) {
  std::size_t bytes = 0;
  for (const StridedRun& run : runs) bytes += run.packed_size();
  return bytes;
}

}  // namespace weft::impl::io
