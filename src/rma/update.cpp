#include "rma/update.hpp"

#include <atomic>
#include <bit>

#include "base/error.hpp"

namespace weft::impl::rma {
namespace {

template <class Word>
Word update_word(const Update& update, std::byte* place) {
  const std::atomic_ref<Word> word{*reinterpret_cast<Word*>(place)};
  const auto operand = static_cast<Word>(update.operand);
  if (update.op == OperatorKind::no_op) return word.load();
  if (update.compares != 0) {
    auto seen = static_cast<Word>(update.expected);
    word.compare_exchange_strong(seen, operand);
    return seen;
  }
  if (update.op == OperatorKind::replace) return word.exchange(operand);
  if (update.op == OperatorKind::sum && update.element <= Element::uint128) {
    return word.fetch_add(operand);
  }
  const FloatModesScope modes{update.float_modes};
  const Reduction reduction{predefined(update.op), predefined(update.element)};
  Word seen = word.load();
  Word next = 0;
  do {
    reduction.apply(View::of(&next, sizeof next), View::of(&operand, sizeof operand),
                    View::of(&seen, sizeof seen));
  } while (!word.compare_exchange_weak(seen, next));
  return seen;
}

}  // namespace

bool Update::suits(std::size_t size) const {
  if (!is_basic(element) || op > OperatorKind::no_op) return false;
  if (predefined(element).size() != size || size > 8 || !std::has_single_bit(size)) return false;
  try {
    static_cast<void>(Reduction{predefined(op), predefined(element)});
  } catch (const Error&) {
    return false;
  }
  return compares == 0 || op == OperatorKind::replace;
}

std::uint64_t Update::apply_to(std::byte* place, std::size_t size) const {
  if (size == 1) return update_word<std::uint8_t>(*this, place);
  if (size == 2) return update_word<std::uint16_t>(*this, place);
  if (size == 4) return update_word<std::uint32_t>(*this, place);
  return update_word<std::uint64_t>(*this, place);
}

}  // namespace weft::impl::rma
