// An offloaded call's memory as the card needs it: contiguous, aligned and registered. A buffer is
// registered in place, or else staged in a workspace, which also has the fragments' scratch.
#pragma once

#include <memory>
#include <optional>

#include "coll/operands.hpp"
#include "coll/scratch.hpp"
#include "plan/select/schedule.hpp"
#include "transport/card.hpp"

namespace weft::impl {

/// Memory that stays registered with a context's card, so that a short call registers none.
class CardBank {
 public:
  static constexpr std::size_t cell_size = 32 << 10;

  explicit CardBank(Card& card)
      : pinning_{
            card.pin({memory_.reserve(cells * cell_size), cells * cell_size}, Card::Use::target)} {
    free_.reserve(cells);
    for (std::size_t cell = 0; cell < cells; ++cell)
      give_back(pinning_->start() + cell * cell_size);
  }

  [[nodiscard]] bool has_free_cell() const { return !free_.empty(); }
  CardAddress take() {
    const CardAddress cell = free_.back();
    free_.pop_back();
    return cell;
  }
  void give_back(CardAddress cell) { free_.push_back(cell); }

 private:
  static constexpr std::size_t cells = 32;

  Scratch memory_;
  std::unique_ptr<Pinning> pinning_;
  std::vector<CardAddress> free_;
};

class CardBuffers {
 public:
  struct Requirements {
    const Schedule& schedule;
    /// Must last until `close`.
    const Operands& operands;
    std::size_t lanes;
    std::size_t alignment;
    /// Null for buffers that are kept open for long.
    CardBank* bank;
  };

  void open(Card& card, const Requirements& call);
  [[nodiscard]] bool is_open() const { return given_ != nullptr; }
  /// The card must be done with the buffers.
  void close();

  // Before and after each run.
  void pack() const;
  void unpack() const;
  /// Whether the result reaches the user's buffer only by `unpack`.
  [[nodiscard]] bool needs_unpacking() const {
    return output_.is_staged && extents_.is_output_written && delivery_.empty();
  }

  /// Fills in the binding's addresses and block size.
  void bind(Binding& binding, std::size_t offset, std::size_t lane) const;
  /// The same memory, for the processor's steps.
  [[nodiscard]] const Operands& operands() const { return operands_; }

 private:
  struct Buffer {
    CardAddress start;
    bool is_staged = false;
    std::unique_ptr<Pinning> pinning;
  };

  void place(Card& card, const Requirements& call);
  CardAddress allocate(Card& card, std::size_t size);

  const Operands* given_ = nullptr;
  Extents extents_;
  Operands operands_;
  Buffer input_;
  Buffer output_;
  CardAddress scratch_;
  std::size_t scratch_stride_ = 0;
  /// The user's output, if it is staged and the card can copy it there.
  std::span<std::byte> delivery_;

  /// The workspace is a cell of this bank, or else memory of its own.
  CardBank* bank_ = nullptr;
  CardAddress workspace_;
  Scratch memory_;
  std::unique_ptr<Pinning> pinning_;
};

/// Enough for any of the schedule's fragments.
inline Bytes chain_scratch_for(const Schedule& schedule) {
  return std::max(schedule.body_chain.scratch_size, schedule.last_chain.scratch_size);
}

}  // namespace weft::impl
