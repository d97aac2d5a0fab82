#include "transport/shm/shared_stores.hpp"

#include <chrono>

#include "transport/shm/copy_loops.hpp"

namespace weft::impl {
namespace {

enum Way : std::size_t { cached, streaming, ways };

// The reader waits for memory once before its prefetcher gets going, and then takes about as long
// as the writer did.
std::chrono::nanoseconds with_fetch_from_memory(std::chrono::nanoseconds streaming) {
  return 2 * streaming + std::chrono::nanoseconds{200};
}

}  // namespace

void SharedStores::write_timed(std::byte* to, const std::byte* from, std::size_t size) {
  const std::size_t way = tuner_.choose(ways);
  const auto began = std::chrono::steady_clock::now();
  if (way == cached) {
    copy_bytes(to, from, size);
  } else {
    copy_past_caches(to, from, size);
  }
  const auto took = std::chrono::steady_clock::now() - began;
  tuner_.record(way, size, way == cached ? took : with_fetch_from_memory(took));
}

}  // namespace weft::impl
