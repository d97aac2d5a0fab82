#include "io/direct.hpp"

#include <array>
#include <vector>

#include "coll/scratch.hpp"

namespace weft::impl::io {
namespace {

// Both stay in a core's own cache between their two copies.
constexpr std::size_t sieve_size = 128 << 10;
constexpr std::size_t bounce_size = 512 << 10;
// From this length on, the second copy costs more than the system call that it saves.
constexpr std::size_t longest_sieved_run = 16 << 10;

using RunRoom = std::array<StridedRun, 32>;

void write_packed(Storage& storage, const Piece& piece) {
  RunRoom room;
  for (RunCursor cursor{piece, room}; !cursor.is_at_end();) {
    const std::byte* const from = piece.memory.base + cursor.taken();
    const StridedRun block = cursor.take_block();
    storage.write(block.offset, {from, block.length});
  }
}

class Reader {
 public:
  explicit Reader(Storage& storage) : storage_{storage} {}

  std::size_t read_packed(const Piece& piece) {
    const bool may_sieve = piece.view.usual_run() < piece.memory.size &&
                           piece.view.is_ascending(piece.position, piece.memory.size);
    RunRoom room;
    std::size_t done = 0;
    for (RunCursor cursor{piece, room}; !cursor.is_at_end() && done == cursor.taken();) {
      std::byte* const to = piece.memory.base + done;
      if (may_sieve && is_worth_sieving(cursor.front())) {
        done += sieve(cursor, piece);
      } else {
        const StridedRun block = cursor.take_block();
        done += storage_.read(block.offset, {to, block.length});
      }
    }
    return done;
  }

 private:
  static bool is_worth_sieving(const StridedRun& run) {
    return run.length <= longest_sieved_run &&
           (run.count == 1 || run.stride - run.length <= longest_sieved_gap);
  }

  /// Reads the next runs that lie close together, in one call.
  std::size_t sieve(RunCursor& cursor, const Piece& piece) {
    const std::size_t first = cursor.taken();
    Extent span{cursor.offset(), cursor.offset()};
    const Offset limit = std::min(span.begin + sieve_size, nowhere);
    runs_.clear();
    while (cursor.offset() < std::min(limit, span.end + longest_sieved_gap) &&
           is_worth_sieving(cursor.front())) {
      span.end = end_of(runs_.emplace_back(cursor.take_before(limit)));
    }
    std::byte* const buffer = sieve_.reserve(sieve_size);
    const Offset file_end = span.begin + storage_.read(span.begin, {buffer, span.size()});
    if (file_end < span.end) list_up_to(file_end, piece, first);
    gather_runs(piece.memory.base + first, reinterpret_cast<std::uintptr_t>(buffer) - span.begin,
                runs_);
    return packed_size(runs_);
  }

  /// Lists the runs again, without what lies past the end of the file.
  void list_up_to(Offset file_end, const Piece& piece, std::size_t first) {
    RunRoom room;
    RunCursor cursor{rest_of(piece, first), room};
    runs_.clear();
    while (cursor.offset() < file_end) runs_.push_back(cursor.take_before(file_end));
  }

  Storage& storage_;
  Scratch sieve_;
  std::vector<StridedRun> runs_;
};

}  // namespace

std::size_t access_directly(Storage& storage, Direction direction, const Piece& piece) {
  const std::size_t size = piece.memory.size;
  if (size == 0) return 0;
  const Recorded recorded{begin_storage_event(direction, size)};
  const auto lock = storage.lock(piece.view.extent_of(piece.position, size), direction);
  Reader reader{storage};
  const auto move_packed = [&](const Piece& packed) -> std::size_t {
    if (direction == Direction::read) return reader.read_packed(packed);
    write_packed(storage, packed);
    return packed.memory.size;
  };
  if (piece.memory.is_contiguous()) return move_packed(piece);

  Scratch scratch;
  for (std::size_t done = 0; done < size; done += bounce_size) {
    const std::size_t bytes = std::min(bounce_size, size - done);
    const View bounce = View::of(scratch.reserve(bytes), bytes);
    if (direction == Direction::write) copy(bounce, piece.memory.part(done, bytes));
    const std::size_t moved = move_packed({piece.view, piece.position + done, bounce});
    if (direction == Direction::read) copy(piece.memory.part(done, moved), bounce.part(0, moved));
    if (moved < bytes) return done + moved;
  }
  return size;
}

Event* begin_storage_event(Direction direction, std::size_t bytes) {
  if (!is_recording()) return nullptr;
  return begin_event({.activity = Activity::step,
                      .name = direction == Direction::read ? "file read" : "file write",
                      .bytes = static_cast<std::int64_t>(bytes)});
}

}  // namespace weft::impl::io
