#include "transport/shm/copier.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdint>

#include "transport/shm/copy_loops.hpp"

namespace weft::impl {
namespace {

// A reader finds little of so long a target in nearby caches, however it was written.
constexpr std::size_t beyond_private_caches = 2 << 20;

// What is streamed costs its reader too, who has to fetch it from memory.
std::chrono::nanoseconds with_cost_to_reader(std::chrono::nanoseconds streaming) {
  return streaming * 3 / 2;
}

}  // namespace

void Copier::copy_timed(std::byte* to, const std::byte* from, std::size_t size) {
  enum Loop : std::uint8_t { plain, ahead, past_caches };
  const std::size_t doublings = std::bit_width(size / worth_timing) - 1;
  OnlineTuner& tuner = tuners_[std::min(doublings, tuners_.size() - 1)];
  const bool fits_cache = size < beyond_private_caches;
  const std::size_t loop = tuner.choose(stores_ == Stores::cached && fits_cache ? 2 : 3);
  const auto began = std::chrono::steady_clock::now();
  if (loop == plain) {
    copy_bytes(to, from, size);
  } else if (loop == past_caches) {
    copy_past_caches(to, from, size);
  } else {
    copy_ahead(to, from, size);
  }
  const auto took = std::chrono::steady_clock::now() - began;
  tuner.record(loop, size, loop == past_caches && fits_cache ? with_cost_to_reader(took) : took);
}

}  // namespace weft::impl
