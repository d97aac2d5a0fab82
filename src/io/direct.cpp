#include "io/direct.hpp"

#include <array>

#include "coll/scratch.hpp"

namespace weft::impl::io {
namespace {

// Both stay in a core's own cache between their two copies.
constexpr std::size_t sieve_size = 128 << 10;
constexpr std::size_t bounce_size = 512 << 10;
// From this length on, the second copy costs more than the system call that it saves.
constexpr std::size_t longest_sieved_run = 16 << 10;

constexpr std::size_t runs_at_once = 32;

std::size_t move_run(Storage& storage, Direction direction, Offset offset,
                     std::span<std::byte> bytes) {
  if (direction == Direction::read) return storage.read(offset, bytes);
  storage.write(offset, bytes);
  return bytes.size();
}

/// With one call for each run.
std::size_t move_packed(Storage& storage, Direction direction, const Piece& piece) {
  std::array<StridedRun, runs_at_once> room;
  std::size_t done = 0;
  for (RunCursor cursor{piece, room}; !cursor.is_at_end() && done == cursor.taken();) {
    const StridedRun block = cursor.take_block();
    done += move_run(storage, direction, block.offset, {piece.memory.base + done, block.length});
  }
  return done;
}

std::size_t move_runs(Storage& storage, Direction direction, const Piece& piece, Scratch& scratch) {
  if (piece.memory.is_contiguous()) return move_packed(storage, direction, piece);
  for (std::size_t done = 0; done < piece.memory.size; done += bounce_size) {
    const std::size_t bytes = std::min(bounce_size, piece.memory.size - done);
    const View bounce = View::of(scratch.reserve(bytes), bytes);
    if (direction == Direction::write) copy(bounce, piece.memory.part(done, bytes));
    const std::size_t moved =
        move_packed(storage, direction, {piece.view, piece.position + done, bounce});
    if (direction == Direction::read) copy(piece.memory.part(done, moved), bounce.part(0, moved));
    if (moved < bytes) return done + moved;
  }
  return piece.memory.size;
}

/// Reads the piece's whole extent in one call.
std::size_t sieve(Storage& storage, const Piece& piece, const Extent& extent, Scratch& scratch) {
  std::byte* const buffer = scratch.reserve(sieve_size);
  const Offset end = extent.begin + storage.read(extent.begin, {buffer, extent.size()});
  std::size_t bytes = piece.memory.size;
  if (end < extent.end) bytes = piece.view.bytes_before(end, piece.position, bytes);
  copy(piece.memory, piece.view.in_copy(buffer, extent.begin, piece.position, bytes));
  return bytes;
}

/// For ascending runs. It sieves those that lie close together.
std::size_t read_short_runs(Storage& storage, const Piece& piece, Scratch& scratch) {
  const FileView& view = piece.view;
  for (std::size_t done = 0; done < piece.memory.size;) {
    const std::size_t left = piece.memory.size - done;
    const Offset position = piece.position + done;
    std::size_t bytes = view.bytes_before(view.offset_of(position) + sieve_size, position,
                                          std::min(left, sieve_size));
    const Extent extent = view.extent_of(position, bytes);
    const std::size_t gaps = (bytes - 1) / view.usual_run();
    const bool is_dense = gaps != 0 && extent.size() - bytes <= gaps * longest_sieved_gap;
    if (!is_dense) bytes = std::min(left, runs_at_once * view.usual_run());
    const Piece next = part_of(piece, done, bytes);
    const std::size_t got = is_dense ? sieve(storage, next, extent, scratch)
                                     : move_runs(storage, Direction::read, next, scratch);
    done += got;
    if (got < bytes) return done;
  }
  return piece.memory.size;
}

Event* begin_storage_event(Direction direction, std::size_t bytes) {
  if (!is_recording()) return nullptr;
  return begin_event({.activity = Activity::step,
                      .name = direction == Direction::read ? "file read" : "file write",
                      .bytes = static_cast<std::int64_t>(bytes)});
}

}  // namespace

std::size_t access_directly(Storage& storage, Direction direction, const Piece& piece) {
  const std::size_t size = piece.memory.size;
  if (size == 0) return 0;
  const StorageAccess observed{direction, size};
  const Extent extent = piece.view.extent_of(piece.position, size);
  const auto lock = storage.lock(extent, direction);
  const bool is_ascending = piece.view.is_ascending(piece.position, size);
  if (is_ascending && extent.size() == size && piece.memory.is_contiguous()) {
    return move_run(storage, direction, extent.begin, {piece.memory.base, size});
  }
  Scratch scratch;
  if (direction == Direction::read && piece.view.usual_run() <= longest_sieved_run &&
      is_ascending) {
    return read_short_runs(storage, piece, scratch);
  }
  return move_runs(storage, direction, piece, scratch);
}

StorageAccess::StorageAccess(Direction direction, std::size_t bytes)
    : recorded_{begin_storage_event(direction, bytes)} {
  tally(Total::storage_accesses);
  tally(direction == Direction::read ? Total::storage_read_bytes : Total::storage_written_bytes,
        bytes);
}

}  // namespace weft::impl::io
