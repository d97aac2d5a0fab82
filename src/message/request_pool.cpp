#include "message/request_pool.hpp"

#include <bit>
#include <span>

#include "base/error.hpp"

namespace weft::impl {

// A later pool may have this one's address.
RequestPool::~RequestPool() {
  for (Request* const batch : own_batches_) {
    for (Request& request : std::span{batch, batch_size}) request.pool = nullptr;
  }
}

void RequestPool::add_batch() {
  const std::size_t index = batch_count_++;
  if (index >= batches_.size()) {
    fail(Errc::memory, "more than {} requests are open at once", max_requests);
  }
  // So that giving one back never allocates.
  spare_.reserve(std::bit_ceil((own_batches_.size() + 1) * batch_size));
  Request* const batch = own_batches_.emplace_back(new Request[batch_size]);
  for (std::uint32_t i = batch_size; i-- > 0;) {
    batch[i].id = RequestId{static_cast<std::uint32_t>(index) * batch_size + i};
    batch[i].pool = this;
    spare_.push_back(&batch[i]);
  }
  batches_[index].store(batch, std::memory_order_release);
}

std::vector<Request*> RequestPool::list_taken() const {
  std::vector<Request*> taken;
  for (Request* const batch : own_batches_) {
    for (Request& request : std::span{batch, batch_size}) {
      if (request.state != Request::State::unused) taken.push_back(&request);
    }
  }
  return taken;
}

void RequestPool::drop_holdings(Request& request) {
  request.layout.reset();
  request.task.reset();
  request.error = nullptr;
}

}  // namespace weft::impl
