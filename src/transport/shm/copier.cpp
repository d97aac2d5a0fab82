#include "transport/shm/copier.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "transport/shm/shared_file.hpp"

namespace weft::impl {
namespace {

#ifdef __x86_64__
bool can_copy_ahead() { return __builtin_cpu_supports("avx2"); }

// The hardware's prefetcher stops at each page, and follows two streams faster than one. Nothing
// is asked for beyond the ends, where another core may be writing.
[[gnu::target("avx2,prfchw")]] void copy_ahead(std::byte* to, const std::byte* from,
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
#else
bool can_copy_ahead() { return false; }
void copy_ahead(std::byte* /*to*/, const std::byte* /*from*/, std::size_t /*size*/) {}
#endif

}  // namespace

void Copier::copy_timed(std::byte* to, const std::byte* from, std::size_t size) {
  if (!can_copy_ahead()) return impl::copy(View::of(to, size), View::of(from, size));
  const std::size_t doublings = std::bit_width(size / worth_timing) - 1;
  Contest& contest = contests_[std::min(doublings, contests_.size() - 1)];
  const std::size_t way = contest.choose(2);
  const auto began = std::chrono::steady_clock::now();
  if (way == 0) {
    std::memcpy(to, from, size);
  } else {
    copy_ahead(to, from, size);
  }
  contest.record(way, size, std::chrono::steady_clock::now() - began);
}

}  // namespace weft::impl
