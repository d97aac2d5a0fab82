#include "transport/shm/copy_loops.hpp"

#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "transport/shm/shared_file.hpp"

namespace weft::impl {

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

#ifdef __x86_64__
namespace {

// The hardware's prefetcher stops at each page, and follows two streams faster than one. Nothing
// is asked for beyond the ends, where another core may be writing.
[[gnu::target("avx2,prfchw")]] void copy_in_two_streams(std::byte* to, const std::byte* from,
                                                        std::size_t size) {
  constexpr std::size_t ahead = 1024;
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
  const std::size_t half = (size - head) / line_pair * cache_line;
  std::memcpy(to, from, head);
  for (std::size_t done = 0; done < half; done += cache_line) {
#pragma GCC unroll 2
    for (std::size_t stream = 0; stream < 2; ++stream) {
      const std::size_t at = head + stream * half + done;
      if (done + ahead < half) {
        __builtin_prefetch(from + at + ahead, 0);
        __builtin_prefetch(to + at + ahead, 1);
      }
      const auto* const source = reinterpret_cast<const __m256i*>(from + at);
      const __m256i low = _mm256_loadu_si256(source);
      const __m256i high = _mm256_loadu_si256(source + 1);
      _mm256_store_si256(reinterpret_cast<__m256i*>(to + at), low);
      _mm256_store_si256(reinterpret_cast<__m256i*>(to + at) + 1, high);
    }
  }
  const std::size_t end = head + 2 * half;
  std::memcpy(to + end, from + end, size - end);
}

}  // namespace

void copy_ahead(std::byte* to, const std::byte* from, std::size_t size) {
  if (__builtin_cpu_supports("avx2")) return copy_in_two_streams(to, from, size);
  std::memcpy(to, from, size);
}
#else
void copy_ahead(std::byte* to, const std::byte* from, std::size_t size) {
  std::memcpy(to, from, size);
}
#endif

}  // namespace weft::impl
