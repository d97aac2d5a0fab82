#include "transport/shm/shared_stores.hpp"

#include <chrono>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "transport/shm/shared_file.hpp"

namespace weft::impl {
namespace {

#ifdef __SSE2__
void copy_past_caches(std::byte* to, const std::byte* from, std::size_t size) {
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
  const std::size_t end = head + (size - head) / cache_line * cache_line;
  std::memcpy(to, from, head);
#pragma GCC unroll 4
  for (std::size_t at = head; at < end; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
  }
  std::memcpy(to + end, from + end, size - end);
  _mm_sfence();  // a release store does not order streaming stores
}
#else
void copy_past_caches(std::byte* to, const std::byte* from, std::size_t size) {
  std::memcpy(to, from, size);
}
#endif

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
  // What is streamed costs its reader too, who has to fetch it from memory.
  contest_.record(way, size, way == cached ? took : took * 3 / 2);
}

}  // namespace weft::impl
