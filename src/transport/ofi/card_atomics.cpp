#include "transport/ofi/card_atomics.hpp"

#include <rdma/fi_atomic.h>

#include <algorithm>
#include <bit>
#include <vector>

namespace weft::impl {
namespace {

// In the order of `OperatorKind`.
constexpr std::array atomic_operations{FI_SUM, FI_PROD, FI_MIN,  FI_MAX, FI_LAND,
                                       FI_LOR, FI_LXOR, FI_BAND, FI_BOR, FI_BXOR};

struct AtomicType {
  fi_datatype type;
  std::uint8_t size;
};

// By size: unsigned, then signed.
constexpr std::array<std::array<AtomicType, 2>, 4> atomic_integers{{
    {{{FI_UINT8, 1}, {FI_INT8, 1}}},
    {{{FI_UINT16, 2}, {FI_INT16, 2}}},
    {{{FI_UINT32, 4}, {FI_INT32, 4}}},
    {{{FI_UINT64, 8}, {FI_INT64, 8}}},
}};

// Signed and unsigned arithmetic wrap to the same bits, and differ only when they compare.
std::vector<AtomicType> integer_types_for(OperatorKind op, std::size_t size, bool is_signed) {
  const auto& [plain, with_sign] = atomic_integers[std::countr_zero(size)];
  if (op == OperatorKind::min || op == OperatorKind::max) return {is_signed ? with_sign : plain};
  if (op >= OperatorKind::bit_and) return {plain, with_sign, atomic_integers[0][0]};
  return {plain, with_sign};
}

// Best first. A card's minimum of reals need not let a NaN win, nor its complex product round
// alike.
std::vector<AtomicType> types_for(OperatorKind op, Element element) {
  using enum Element;
  const auto width = [&](Element first) {
    return std::size_t{1} << (static_cast<int>(element) - static_cast<int>(first));
  };
  if (element <= int64) return integer_types_for(op, width(int8), true);
  if (element >= uint8 && element <= uint64) return integer_types_for(op, width(uint8), false);
  if (element == signed_long || element == unsigned_long) {
    return integer_types_for(op, sizeof(long), element == signed_long);
  }
  if (element == boolean || element == byte) return integer_types_for(op, 1, false);
  const bool is_sum = op == OperatorKind::sum;
  const bool is_arithmetic = is_sum || op == OperatorKind::prod;
  if (element == float32 ? is_arithmetic : element == complex_float32 && is_sum) {
    return {{FI_FLOAT, 4}};
  }
  if (element == float64 ? is_arithmetic : element == complex_float64 && is_sum) {
    return {{FI_DOUBLE, 8}};
  }
  return {};
}

CardAtomic choose_atomic(fid_ep* endpoint, std::size_t op, Element element, bool allows_reals) {
  for (const auto [type, size] : types_for(static_cast<OperatorKind>(op), element)) {
    const bool is_real = type == FI_FLOAT || type == FI_DOUBLE;
    std::size_t count = 0;
    if ((is_real && !allows_reals) ||
        ::fi_atomicvalid(endpoint, type, atomic_operations[op], &count) != 0 || count == 0) {
      continue;
    }
    const std::size_t longest = std::min<std::size_t>(count, 1 << 20) * size;
    return {
        .offload = {.is_on = true,
                    .atomics = is_real ? Atomics::in_order : Atomics::in_any_order,
                    .longest_atomic_log2 = static_cast<std::uint8_t>(std::bit_width(longest) - 1)},
        .operation = static_cast<std::uint8_t>(atomic_operations[op]),
        .type = static_cast<std::uint8_t>(type),
        .size = size};
  }
  return {};
}

}  // namespace

CardAtomics::CardAtomics(fid_ep* endpoint, bool allows_reals) {
  static_assert(atomic_operations.size() == operators);
  for (std::size_t op = 0; op < operators; ++op) {
    for (std::size_t element = 0; element < element_kinds; ++element) {
      table_[op][element] =
          choose_atomic(endpoint, op, static_cast<Element>(element), allows_reals);
    }
  }
}

CardAtomic CardAtomics::find(const Reduction& reduction) const {
  if (reduction.op() == nullptr) return {};
  const auto op = static_cast<std::size_t>(reduction.op()->kind());
  const auto element = static_cast<std::size_t>(reduction.type()->element());
  return op < operators && element < element_kinds ? table_[op][element] : CardAtomic{};
}

}  // namespace weft::impl
