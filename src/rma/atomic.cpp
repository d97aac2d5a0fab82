#include "rma/atomic.hpp"

#include <atomic>
#include <bit>

#include "base/error.hpp"

namespace weft::impl::rma {
namespace {

template <class Word>
Word update_word(const Update& update, std::byte* place) {
  const std::atomic_ref<Word> word{*reinterpret_cast<Word*>(place)};
  const std::array operand{static_cast<Word>(update.operand), static_cast<Word>(update.expected)};
  const Atomic& atomic = update.atomic;
  if (atomic.op == OperatorKind::sum && atomic.element <= Element::uint128) {
    return word.fetch_add(operand[0]);
  }
  Word seen = word.load();
  Word next = 0;
  do {
    next = seen;
    atomic.apply(View::of(&next, sizeof next), View::of(operand.data(), sizeof next), {});
  } while (atomic.op != OperatorKind::no_op && !word.compare_exchange_weak(seen, next));
  return seen;
}

}  // namespace

bool Atomic::suits(std::size_t bytes) const {
  if (element >= Element::none || op > OperatorKind::no_op) return false;
  try {
    static_cast<void>(Reduction{predefined(op), predefined(element)});
  } catch (const Error&) {
    return false;
  }
  return bytes % predefined(element).size() == 0 &&
         (compares == 0 || (op == OperatorKind::replace && bytes <= widest_swap));
}

bool Update::suits(std::size_t size) const {
  return is_basic(atomic.element) && predefined(atomic.element).size() == size && size <= 8 &&
         std::has_single_bit(size) && atomic.suits(size);
}

std::uint64_t Update::apply_to(std::byte* place, std::size_t size) const {
  if (size == 1) return update_word<std::uint8_t>(*this, place);
  if (size == 2) return update_word<std::uint16_t>(*this, place);
  if (size == 4) return update_word<std::uint32_t>(*this, place);
  return update_word<std::uint64_t>(*this, place);
}

}  // namespace weft::impl::rma
