// Writes and reads random views in every form, and compares each byte with a plain model.
#include <algorithm>
#include <cerrno>
#include <random>

#include "io/files.hpp"

namespace weft::test {
namespace {

enum class Form : std::uint8_t {
  individual,
  explicit_offset,
  all,
  at_all,
  shared,
  ordered,
};
enum class Timing : std::uint8_t { blocking, nonblocking, split };

/// A filetype, and plainly which units of its extent it selects.
struct Tile {
  MPI_Datatype type;
  std::vector<std::size_t> units;
  std::size_t extent;
};

char byte_for(std::size_t offset) { return static_cast<char>(1 + offset * 7 % 127); }

/// All ranks draw the same numbers, and so know each other's views.
class RandomViews : public Files {
 protected:
  int draw(int least, int most) { return std::uniform_int_distribution{least, most}(random_); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[draw(0, static_cast<int>(choices.size()) - 1)];
  }

  /// Runs of any length, each for one rank, for two, or for none.
  std::vector<Tile> irregular_tiles(int runs, int longest) {
    std::vector<std::vector<int>> starts(size);
    std::vector<std::vector<int>> lengths(size);
    std::vector<Tile> tiles(size);
    const int gap_odds = pick({0, 3, 20});
    int end = 0;
    for (int run = 0; run < runs; ++run) {
      const int length = draw(1, longest);
      const int first = draw(0, size - 1);
      const int owners = gap_odds != 0 && draw(1, gap_odds) == 1 ? pick({0, 2}) : 1;
      for (int next_owner = 0; next_owner < std::min(owners, size); ++next_owner) {
        const int owner = (first + next_owner) % size;
        starts[owner].push_back(end);
        lengths[owner].push_back(length);
        for (int unit = end; unit < end + length; ++unit) tiles[owner].units.push_back(unit);
      }
      end += length;
    }
    end += pick({0, 0, 5, 40'000});
    for (int owner = 0; owner < size; ++owner) {
      const auto type = ask<MPI_Datatype>(MPI_Type_indexed, static_cast<int>(starts[owner].size()),
                                          lengths[owner].data(), starts[owner].data(), etype_);
      tiles[owner].type = resized(keep(type), MPI_Aint{end} * unit_);
      tiles[owner].extent = end;
    }
    return tiles;
  }

  /// Boxes of an array, side by side along its fastest axis.
  std::vector<Tile> box_tiles() {
    const std::array whole{draw(1, 6), draw(1, 20), size * pick({1, 3, 50}) + draw(0, 2)};
    std::vector<Tile> tiles;
    for (int owner = 0; owner < size; ++owner) {
      const int width = whole[2] / size;
      const std::array start{0, draw(0, 1) * draw(0, whole[1] - 1), owner * width};
      const std::array length{whole[0], whole[1] - start[1], width};
      Tile& tile = tiles.emplace_back();
      tile.type = keep(ask<MPI_Datatype>(MPI_Type_create_subarray, 3, whole.data(), length.data(),
                                         start.data(), MPI_ORDER_C, etype_));
      tile.extent = std::size_t{1} * whole[0] * whole[1] * whole[2];
      for (std::size_t unit = 0; unit < tile.extent; ++unit) {
        const int column = static_cast<int>(unit % whole[2]) - start[2];
        const bool is_in_rows = static_cast<int>(unit / whole[2] % whole[1]) >= start[1];
        if (is_in_rows && column >= 0 && column < width) tile.units.push_back(unit);
      }
    }
    return tiles;
  }

  /// The first trials have long runs, and more runs than one round takes.
  std::vector<Tile> draw_tiles(int trial) {
    if (trial < 2) return irregular_tiles(2 * size, 150'000 / unit_);
    if (trial < 4) return irregular_tiles(40'000 * std::min(size, 3), 2);
    return draw(0, 1) == 0 ? box_tiles() : irregular_tiles(draw(1, 60), pick({1, 5, 200}));
  }

  HintList draw_hints(bool is_large) {
    return {{"cb_buffer_size", is_large ? "" : pick({"", "", "333", "4096"})},
            {"cb_nodes", pick({"", "1", "2", "9"})},
            {"striping_unit", is_large ? "" : pick({"", "", "1000"})},
            {"romio_cb_write", pick({"", "", "enable", "disable"})},
            {"romio_cb_read", pick({"", "enable", "enable", "disable"})}};
  }

  int transfer_blocking(bool reads, void* data, int count, MPI_Datatype type, MPI_Status* status) {
    const auto either = [&](auto read, auto write, auto... offset) {
      return reads ? read(file, offset..., data, count, type, status)
                   : write(file, offset..., data, count, type, status);
    };
    switch (form_) {
      case Form::individual:
        return either(MPI_File_read, MPI_File_write);
      case Form::explicit_offset:
        return either(MPI_File_read_at, MPI_File_write_at, start_);
      case Form::all:
        return either(MPI_File_read_all_c, MPI_File_write_all_c);
      case Form::at_all:
        return either(MPI_File_read_at_all, MPI_File_write_at_all, start_);
      case Form::shared:
        return either(MPI_File_read_shared, MPI_File_write_shared);
      default:
        return either(MPI_File_read_ordered, MPI_File_write_ordered);
    }
  }

  int transfer_nonblocking(bool reads, void* data, int count, MPI_Datatype type,
                           MPI_Status* status) {
    MPI_Request request = MPI_REQUEST_NULL;
    const auto either = [&](auto read, auto write, auto... offset) {
      EXPECT_OK(reads ? read(file, offset..., data, count, type, &request)
                      : write(file, offset..., data, count, type, &request));
    };
    if (form_ == Form::individual) either(MPI_File_iread, MPI_File_iwrite);
    if (form_ == Form::explicit_offset) either(MPI_File_iread_at_c, MPI_File_iwrite_at_c, start_);
    if (form_ == Form::all) either(MPI_File_iread_all, MPI_File_iwrite_all);
    if (form_ == Form::at_all) either(MPI_File_iread_at_all, MPI_File_iwrite_at_all, start_);
    if (form_ == Form::shared) either(MPI_File_iread_shared, MPI_File_iwrite_shared);
    return MPI_Wait(&request, status);
  }

  int transfer_split(bool reads, void* data, int count, MPI_Datatype type, MPI_Status* status) {
    const auto both = [&](auto begin, auto end, auto... offset) {
      EXPECT_OK(begin(file, offset..., data, count, type));
      return end(file, data, status);
    };
    if (form_ == Form::all) {
      return reads ? both(MPI_File_read_all_begin, MPI_File_read_all_end)
                   : both(MPI_File_write_all_begin, MPI_File_write_all_end);
    }
    if (form_ == Form::at_all) {
      return reads ? both(MPI_File_read_at_all_begin, MPI_File_read_at_all_end, start_)
                   : both(MPI_File_write_at_all_begin, MPI_File_write_at_all_end, start_);
    }
    return reads ? both(MPI_File_read_ordered_begin, MPI_File_read_ordered_end)
                 : both(MPI_File_write_ordered_begin, MPI_File_write_ordered_end);
  }

  [[nodiscard]] bool uses_shared_pointer() const { return form_ >= Form::shared; }

  /// Gives the number of bytes. In memory the units are `spacing_` apart.
  MPI_Count transfer(bool reads, std::string& memory, int count) {
    if (uses_shared_pointer()) {
      EXPECT_OK(MPI_File_seek_shared(file, shared_start_, MPI_SEEK_SET));
    } else {
      EXPECT_OK(MPI_File_seek(file, start_, MPI_SEEK_SET));
    }
    const MPI_Datatype type = spacing_ == 1 ? etype_ : resized(etype_, MPI_Aint{spacing_} * unit_);
    const bool is_collective = form_ == Form::all || form_ == Form::at_all;
    auto method = &RandomViews::transfer_blocking;
    if (timing_ != Timing::blocking) {
      const bool is_split = form_ == Form::ordered || (is_collective && timing_ == Timing::split);
      method = is_split ? &RandomViews::transfer_split : &RandomViews::transfer_nonblocking;
    }
    MPI_Status status{};
    // Ranks that share a pointer take turns, so that the model knows their order.
    for (int turn = 0; turn < size; ++turn) {
      if (turn == rank) {
        EXPECT_OK((this->*method)(reads, memory.data(), count, type, &status));
      }
      if (form_ == Form::shared) MPI_Barrier(comm);
    }
    return bytes_in(status);
  }

  /// The offset in the file of each byte of so many units from `start` on.
  [[nodiscard]] std::vector<std::size_t> offsets_of(const Tile& tile, MPI_Offset start,
                                                    int count) const {
    std::vector<std::size_t> offsets;
    for (MPI_Offset index = start; index < start + count; ++index) {
      const std::size_t unit =
          index / tile.units.size() * tile.extent + tile.units[index % tile.units.size()];
      for (int byte = 0; byte < unit_; ++byte) {
        offsets.push_back(displacement_ + unit * unit_ + (is_external_ ? unit_ - 1 - byte : byte));
      }
    }
    return offsets;
  }

  /// Memory that holds the file's bytes from those offsets, up to its end.
  [[nodiscard]] std::string memory_for(const std::vector<std::size_t>& offsets,
                                       const std::string& model) const {
    std::string memory(offsets.size() * spacing_ + 1, '-');
    for (std::size_t at = 0; at < offsets.size() && offsets[at] < model.size(); ++at) {
      memory[at / unit_ * unit_ * spacing_ + at % unit_] = model[offsets[at]];
    }
    return memory;
  }

  void draw_call() {
    unit_ = pick({1, 4});
    etype_ = unit_ == 1 ? MPI_BYTE : MPI_INT32_T;
    is_external_ = draw(0, 4) == 0;
    displacement_ = unit_ * pick({0, 3, 5000});
    spacing_ = pick({1, 1, 3});
    form_ = static_cast<Form>(pick({0, 1, 2, 2, 3, 3, 4, 5}));
    timing_ = static_cast<Timing>(draw(0, 2));
    shared_start_ = draw(0, 30);
  }

  void run_trial(int trial) {
    random_.seed(1000 * size + trial);
    draw_call();
    if (trial < 4) form_ = Form::all;
    std::vector<Tile> tiles = draw_tiles(trial);
    if (uses_shared_pointer()) std::ranges::fill(tiles, Tile{tiles[draw(0, size - 1)]});

    std::string model(static_cast<std::size_t>(unit_) * pick({0, 1000, 30'000}), '\xee');
    fill(model);
    MPI_Offset after_earlier_ranks = shared_start_;
    std::vector<std::size_t> own;
    for (int owner = 0; owner < size; ++owner) {
      const int per_tile = static_cast<int>(tiles[owner].units.size());
      const int count = trial < 4 ? per_tile : pick({0, per_tile, per_tile, draw(0, 3 * per_tile)});
      const MPI_Offset start = uses_shared_pointer() ? after_earlier_ranks : pick({0, draw(0, 30)});
      after_earlier_ranks += count;
      const std::vector<std::size_t> offsets = offsets_of(tiles[owner], start, count);
      for (const std::size_t offset : offsets) {
        model.resize(std::max(model.size(), offset + 1));
        model[offset] = byte_for(offset);
      }
      if (owner == rank) std::tie(start_, own) = std::pair{start, offsets};
    }

    faults.is_choppy = draw(0, 9) == 0 && trial >= 4;
    faults.lock_error = pick({0, 0, ENOLCK});
    EXPECT_OK(try_open(pick({"", "ufs:", "nfs:"}) + path, MPI_MODE_RDWR, draw_hints(trial < 4)));
    EXPECT_OK(MPI_File_set_atomicity(file, draw(0, 9) == 0 && trial >= 4));
    set_view(displacement_, etype_, tiles[rank].type, is_external_ ? "external32" : "native");
    std::string memory = memory_for(own, model);
    EXPECT_EQ(transfer(false, memory, static_cast<int>(own.size()) / unit_), own.size());
    EXPECT_TRUE(contents() == model);
    check_read(tiles[rank], static_cast<int>(own.size()) / unit_, model);
    close();
  }

  /// It may read on, into what the others wrote and past the end.
  void check_read(const Tile& tile, int written, const std::string& model) {
    const int more = uses_shared_pointer() ? 0 : pick({0, 7, 500});
    const int count = tile.units.empty() ? 0 : written + more;
    const std::vector<std::size_t> offsets = offsets_of(tile, start_, count);
    std::string memory = memory_for(offsets, "");
    EXPECT_EQ(transfer(true, memory, count),
              std::ranges::count_if(offsets, [&](std::size_t at) { return at < model.size(); }));
    EXPECT_TRUE(memory == memory_for(offsets, model));
  }

 private:
  std::mt19937 random_;
  int unit_ = 1;
  MPI_Datatype etype_ = MPI_BYTE;
  bool is_external_ = false;
  int displacement_ = 0;
  int spacing_ = 1;
  Form form_{};
  Timing timing_{};
  MPI_Offset start_ = 0;
  MPI_Offset shared_start_ = 0;
};

TEST_F(RandomViews, EveryByteIsWhatTheModelSays) {
  const char* const trials = std::getenv("TRIALS");
  for (int trial = 0; trial < (trials != nullptr ? std::stoi(trials) : 60); ++trial) {
    SCOPED_TRACE(trial);
    run_trial(trial);
    if (total(HasFailure()) != 0) return;
  }
}

}  // namespace
}  // namespace weft::test
