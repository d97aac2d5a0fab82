// The atomic operations of windows and of exposures. They are always made by a processor, the
// origin's or the owner's, because a NIC's atomics are not atomic with those.
#pragma once

#include <array>
#include <cstring>

#include "base/float_modes.hpp"
#include "data/reduction.hpp"
#include "rma/descriptor.hpp"

namespace weft::impl::rma {

struct Atomic {
  /// The widest value that can be compared and swapped.
  static constexpr std::size_t widest_swap = 16;

  /// Whether so many bytes are whole elements, for which the operation is defined.
  [[nodiscard]] bool suits(std::size_t bytes) const;
  [[nodiscard]] std::size_t operand_size(std::size_t bytes) const {
    return op == OperatorKind::no_op ? 0 : compares != 0 ? 2 * bytes : bytes;
  }

  /// For a caller that keeps others from the memory meanwhile. `result` may be empty.
  void apply(const View& memory, const View& operand, const View& result) const {
    if (result.size != 0) move_bytes(result, memory);
    if (op < OperatorKind::replace) {
      Reduction{predefined(op), predefined(element)}.apply(memory, operand, memory);
    } else if (op == OperatorKind::replace &&
               (compares == 0 ||
                std::memcmp(memory.base, operand.base + memory.size, memory.size) == 0)) {
      move_bytes(memory, operand.part(0, memory.size));
    }
  }

  Element element = Element::byte;
  OperatorKind op = OperatorKind::no_op;
  /// If not 0, `op` is `replace`, and the operand is followed by the bits that the value must have.
  std::uint8_t compares = 0;
  /// The origin's modes, for a target that applies the operation.
  FloatModes float_modes{};
};

/// An atomic operation on one word, which needs no lock. Values are their bits, widened with zeros.
struct Update {
  /// Whether the element has `size` bytes, 1, 2, 4 or 8, and suits the operation.
  [[nodiscard]] bool suits(std::size_t size) const;
  [[nodiscard]] Permission use() const {
    return atomic.op == OperatorKind::no_op ? Permission::read
                                            : Permission::read | Permission::write;
  }
  /// Returns the value from before.
  std::uint64_t apply_to(std::byte* place, std::size_t size) const;

  std::uint64_t operand = 0;
  std::uint64_t expected = 0;
  Atomic atomic;
  std::array<std::uint8_t, 4> unused{};
};

constexpr bool is_aligned(std::uintptr_t address, std::size_t size) { return address % size == 0; }

}  // namespace weft::impl::rma
