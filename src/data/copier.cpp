#include "data/copier.hpp"

#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace weft::impl {
namespace {

constexpr std::size_t streaming = 2;

// A reader finds little of so long a target in nearby caches, however it was written.
constexpr std::size_t beyond_private_caches = 2 << 20;

// The reader of what was streamed waits for memory once before its prefetcher gets going, and then
// takes about as long as the writer did.
std::chrono::nanoseconds with_cost_to_reader(std::chrono::nanoseconds writing) {
  return 2 * writing + std::chrono::nanoseconds{200};
}

#ifdef __x86_64__

void copy_streaming(std::byte* to, const std::byte* from, std::size_t size) {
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

// The hardware's prefetcher stops at each page, and follows two streams faster than one. Nothing
// is asked for beyond the ends, where another core may be writing.
[[gnu::target("avx2,prfchw")]] void copy_in_two_streams(std::byte* to, const std::byte* from,
                                                        std::size_t size) {
  constexpr std::size_t ahead = 1024;
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % cache_line;
  const std::size_t half = (size - head) / (2 * cache_line) * cache_line;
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

void copy_prefetching(std::byte* to, const std::byte* from, std::size_t size) {
  __builtin_cpu_supports("avx2") ? copy_in_two_streams(to, from, size) : copy_bytes(to, from, size);
}

constexpr std::array loops{copy_bytes, copy_prefetching, copy_streaming};

#else

constexpr std::array loops{copy_bytes};

#endif

}  // namespace

// On the heap, since `dlopen` has only a few hundred bytes for the library's thread-local storage.
Copier& Copier::of_this_thread(For reader) {
  // An `atexit` handler may still call after the thread's destructors have run.
  thread_local std::array<Copier, 2>* copiers = nullptr;
  thread_local const struct Owner {
    ~Owner() { delete std::exchange(copiers, nullptr); }
  } owner;
  if (copiers == nullptr) {
    copiers = new std::array{Copier{For::this_core}, Copier{For::another_core}};
  }
  return (*copiers)[static_cast<std::size_t>(reader)];
}

void Copier::stream(const View& to, const View& from) {
  if (copy_loops.pinned || streaming >= loops.size() || from.size < worth_timing ||
      !to.is_contiguous() || !from.is_contiguous()) {
    return copy(to, from);
  }
  if (copy_loops.is_counted) copy_loops.bytes[streaming] += from.size;
  loops.back()(to.base, from.base, from.size);
}

void Copier::copy_timed(std::byte* to, const std::byte* from, std::size_t size) {
  const bool fits_cache = size < beyond_private_caches;
  const bool may_stream = reader_ == For::another_core || !fits_cache;
  const std::size_t ways = std::min(loops.size(), streaming + may_stream);
  const std::size_t loop = tuner_.choose(size, (1U << ways) - 1);
  const auto began = std::chrono::steady_clock::now();
  loops[loop](to, from, size);
  const auto took = std::chrono::steady_clock::now() - began;
  tuner_.record(loop, size, loop == streaming && fits_cache ? with_cost_to_reader(took) : took);
}

}  // namespace weft::impl
