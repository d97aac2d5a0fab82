// Which of a card's atomics give exactly what Weft's operators give.
#pragma once

#include <rdma/fi_endpoint.h>

#include <array>

#include "transport/card.hpp"

namespace weft::impl {

class CardAtomics {
 public:
  /// Without `allows_reals`, floating-point types get none.
  CardAtomics(fid_ep* endpoint, bool allows_reals);

  [[nodiscard]] CardAtomic find(const Reduction& reduction) const;

 private:
  /// The operators from `sum` to `bit_xor`.
  static constexpr auto operators = static_cast<std::size_t>(OperatorKind::minloc);

  std::array<std::array<CardAtomic, element_kinds>, operators> table_;
};

}  // namespace weft::impl
