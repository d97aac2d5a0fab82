#include "api/operand.hpp"

namespace weft::detail {
namespace {

std::size_t count_to_make(const Operand& operand, std::size_t bytes) {
  require_within(bytes, operand.resizer->most_bytes);
  return count_in(operand, bytes);
}

}  // namespace

std::size_t count_in(const Operand& operand, std::size_t bytes) {
  if (bytes % operand.value_size != 0) {
    impl::fail(Errc::type, "{} bytes are not a whole number of values of {} bytes", bytes,
               operand.value_size);
  }
  return bytes / operand.value_size;
}

void require_within(std::size_t bytes, std::size_t most_bytes) {
  if (bytes <= most_bytes) return;
  impl::fail(Errc::truncated, "a payload of {} bytes is longer than its limit of {}", bytes,
             most_bytes);
}

void resize(const Operand& operand, std::span<const std::size_t> block_bytes,
            std::span<impl::View> rooms) {
  std::size_t total = 0;
  for (const std::size_t bytes : block_bytes) total += count_to_make(operand, bytes);

  const Resizer& resizer = *operand.resizer;
  const auto& [values, resize_values] = resizer.values;
  const std::size_t blocks = block_bytes.size();
  auto* next = static_cast<std::byte*>(
      resize_values(values, resizer.resize_bucket != nullptr ? blocks : total));
  auto* const counts = static_cast<std::size_t*>(
      resizer.counts.object != nullptr ? resizer.counts.resize(resizer.counts.object, blocks)
                                       : nullptr);
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::size_t count = block_bytes[block] / operand.value_size;
    if (counts != nullptr) counts[block] = count;
    if (resizer.resize_bucket != nullptr) {
      next = static_cast<std::byte*>(resizer.resize_bucket(values, block, count));
    }
    rooms[block] = impl::View::of(next, block_bytes[block]);
    next += block_bytes[block];
  }
}

void require_apart_from_buckets(const Operand& in, const Operand& out) {
  for (std::size_t block = 0; block < out.partition->blocks; ++block) {
    const std::span bucket = out.partition->bucket_of(out.base, block);
    require_apart(in, {.base = bucket.data(), .bytes = bucket.size(), .resizer = out.resizer});
  }
}

}  // namespace weft::detail
