#include "transport/shm/shared_stores.hpp"

#include <chrono>
#include <cstring>

#include "transport/shm/copy_loops.hpp"

namespace weft::impl {
namespace {

enum Way : std::size_t { cached, streaming, ways };

}  // namespace

void SharedStores::write_timed(std::byte* to, const std::byte* from, std::size_t size) {
  const std::size_t way = contest_.choose(ways);
  const auto began = std::chrono::steady_clock::now();
  if (way == cached) {
    std::memcpy(to, from, size);
  } else {
    copy_past_caches(to, from, size);
  }
  const auto took = std::chrono::steady_clock::now() - began;
  contest_.record(way, size, way == cached ? took : with_cost_to_reader(took));
}

}  // namespace weft::impl
