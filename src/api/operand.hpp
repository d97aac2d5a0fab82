// Turning an operand into what the core takes.
#pragma once

#include <cstddef>
#include <span>

#include <weft/detail/operand.hpp>

#include "base/error.hpp"
#include "data/datatype.hpp"
#include "data/view.hpp"

namespace weft::detail {

inline impl::View view_of(const Operand& operand) {
  if (operand.layout == nullptr) return impl::View::of(operand.base, operand.bytes);
  return operand.layout->view(operand.base, 0).part(0, operand.bytes);
}

/// How many of the operand's values make `bytes`. Refuses a remainder.
std::size_t count_in(const Operand& operand, std::size_t bytes);

/// Resizes a `resizing` operand to hold blocks of these sizes, one after another.
[[nodiscard]] Operand resized(const Operand& operand, std::span<const std::size_t> block_bytes);

/// Refuses operands that are known to share memory. Layouts may interleave, so they pass.
inline void require_apart(const Operand& in, const Operand& out) {
  const auto is_solid = [](const Operand& operand) {
    if (operand.layout != nullptr || operand.bytes == 0) return false;
    const Partition* const parts = operand.partition;
    return parts == nullptr || (!parts->has_offsets && parts->shape_of == nullptr);
  };
  const auto from = reinterpret_cast<std::uintptr_t>(in.base);
  const auto to = reinterpret_cast<std::uintptr_t>(out.base);
  if (from >= to + out.bytes || to >= from + in.bytes) [[likely]] {
    return;
  }
  // Resizing may move the whole container, whatever part of it the input is.
  if ((is_solid(in) && is_solid(out)) || out.resizer != nullptr) {
    impl::fail(Errc::buffer, "the input and the output overlap; to work in place, give one buffer");
  }
}

}  // namespace weft::detail
