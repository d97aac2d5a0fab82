#include "message/request_pool.hpp"

#include "base/error.hpp"

namespace weft::impl {

void RequestPool::add_batch() {
  const std::size_t index = batch_count_++;
  if (index >= batches_.size()) {
    fail(Errc::memory, "more than {} requests are open at once", max_requests);
  }
  auto* const batch = new Request[batch_size];
  for (std::uint32_t i = batch_size; i-- > 0;) {
    batch[i].id = RequestId{static_cast<std::uint32_t>(index) * batch_size + i};
    batch[i].pool = this;
    spare_.push_back(&batch[i]);
  }
  batches_[index].store(batch, std::memory_order_release);
}

void RequestPool::drop_holdings(Request& request) {
  request.layout.reset();
  request.task.reset();
  request.error = nullptr;
}

}  // namespace weft::impl
