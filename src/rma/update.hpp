// An atomic change of one value. It is always made by a processor, the origin's or the owner's,
// because a NIC's atomics are not atomic with those.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/float_modes.hpp"
#include "data/reduction.hpp"
#include "rma/descriptor.hpp"

namespace weft::impl::rma {

/// Values are their bits, widened with zeros.
struct Update {
  /// Whether its operator is defined for its element, and that has `size` bytes: 1, 2, 4 or 8.
  [[nodiscard]] bool suits(std::size_t size) const;
  [[nodiscard]] Permission use() const {
    return op == OperatorKind::no_op ? Permission::read : Permission::read | Permission::write;
  }
  /// Returns the value from before.
  std::uint64_t apply_to(std::byte* place, std::size_t size) const;

  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  Element element = Element::uint64;
  OperatorKind op = OperatorKind::no_op;
  /// If not 0, `op` is `replace`, and takes effect only if the value has the bits of `expected`.
  std::uint8_t compares = 0;
  /// The origin's modes.
  FloatModes float_modes = own_float_modes();
  std::array<std::uint8_t, 4> unused{};
};

constexpr bool is_aligned(std::uintptr_t address, std::size_t size) { return address % size == 0; }

}  // namespace weft::impl::rma
