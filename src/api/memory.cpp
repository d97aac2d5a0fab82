#include <weft/memory.hpp>
#include <weft/shared_table.hpp>

#include "api/edge.hpp"
#include "comm/memory_pool.hpp"
#include "zero_copy/shared_table.hpp"

namespace weft::detail {

void* pool_allocate(std::size_t count, std::size_t size, std::size_t alignment) {
  return as_call("Allocator::allocate", [&] {
    if (!impl::is_in_job())
      fail(Errc::communicator, "the pool needs a weft::Job, and there is none");
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
      fail(Errc::memory, "{} values of {} bytes are not available", count, size);
    }
    return impl::pool_allocate(bytes, alignment);
  });
}

void pool_release(void* start) noexcept { impl::pool_release(start); }

SharedBytes share_bytes(const Communicator& communicator, Rank root, std::size_t count,
                        std::size_t value_size, const Callable<void(std::span<std::byte>)>& fill) {
  return as_call("share", [&] {
    auto [start, size] =
        impl::lending::share_table(core_of(communicator), root, count, value_size, fill);
    return SharedBytes{std::move(start), size};
  });
}

}  // namespace weft::detail
