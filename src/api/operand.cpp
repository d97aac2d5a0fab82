#include "api/operand.hpp"

#include <algorithm>

namespace weft::detail {

std::size_t count_in(const Operand& operand, std::size_t bytes) {
  if (bytes % operand.value_size != 0) {
    impl::fail(Errc::type, "{} bytes are not a whole number of values of {} bytes", bytes,
               operand.value_size);
  }
  return bytes / operand.value_size;
}

Operand resized(const Operand& operand, std::span<const std::size_t> block_bytes) {
  const auto count = [&](std::size_t bytes) { return count_in(operand, bytes); };
  std::size_t total = 0;
  for (const std::size_t bytes : block_bytes) total += count(bytes);

  const auto& [values, counts] = *operand.resizer;
  if (counts.object != nullptr) {
    void* const first = counts.resize(counts.object, block_bytes.size());
    std::ranges::transform(block_bytes, static_cast<std::size_t*>(first), count);
  }
  return {values.resize(values.object, total), total * operand.value_size, operand.value_size};
}

}  // namespace weft::detail
