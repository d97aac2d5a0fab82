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

void require_within(std::size_t bytes, std::size_t most_bytes);

/// Resizes an output to hold blocks of these sizes, and gives the place of each. If a size is
/// refused, the output is left as it was.
void resize(const Operand& operand, std::span<const std::size_t> block_bytes,
            std::span<impl::View> rooms);
/// The same for one block.
inline impl::View resize(const Operand& operand, std::size_t bytes) {
  impl::View room;
  resize(operand, {&bytes, 1}, {&room, 1});
  return room;
}

/// An output that a request resizes, after its wrapper has gone.
struct KeptOutput {
  explicit KeptOutput(const Operand& given)
      : resizer{*given.resizer}, value_size{given.value_size} {}
  [[nodiscard]] Operand operand() const { return {.value_size = value_size, .resizer = &resizer}; }

  Resizer resizer;
  std::size_t value_size;
};

void require_apart_from_buckets(const Operand& in, const Operand& out);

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
