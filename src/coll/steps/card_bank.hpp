// Memory that stays registered with a context's card, so that a short call registers none.
#pragma once

#include <memory>
#include <vector>

#include "coll/scratch.hpp"
#include "transport/card.hpp"

namespace weft::impl {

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

}  // namespace weft::impl
