#include "p2p/request_pool.hpp"

#include <bit>
#include <span>

#include "base/error.hpp"

namespace weft::impl {

// A later pool may have the same address, and must not take these requests for its own.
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
  // So that giving a request back never allocates.
  spare_.reserve(std::bit_ceil((own_batches_.size() + 1) * batch_size));
  Request* const batch = own_batches_.emplace_back(new Request[batch_size]);
  for (std::uint32_t i = batch_size; i-- > 0;) {
    batch[i].id = RequestId{static_cast<std::uint32_t>(index) * batch_size + i};
    batch[i].pool = this;
    spare_.push_back(&batch[i]);
  }
  batches_[index].store(batch, std::memory_order_release);
}

void RequestPool::complete_async(Request& request) {
  request.is_async = false;
  async_.store(count_async() - 1, std::memory_order_relaxed);
  RequestListener* const listener = std::exchange(request.listener, nullptr);
  complete(request);
  if (listener != nullptr) listener->on_complete();
}

void RequestPool::settle(Request& request, std::size_t amount) {
  WEFT_ASSERT(amount <= request.remaining);
  request.remaining -= amount;
  if (request.remaining != 0) return;
  if (SchemeTuner* const tuner = std::exchange(request.tuner, nullptr)) {
    tuner->record_end(request.scheme, request.status.bytes, request.began);
  }
  complete(request);
}

void RequestPool::fail_request(Request& request, std::exception_ptr error) {
  request.error = std::move(error);
  request.remaining = 0;
  request.bytes_asked = 0;
  request.awaits_cts = false;
  request.tuner = nullptr;
  request.exposure.reset();
  complete(request);
}

Completion RequestPool::hold_open(Request& request) {
  ++request.remaining;
  return Completion::to<&RequestPool::on_sent>(*this, request.id);
}

void RequestPool::send_for(Request& request, Endpoint& to, const Header& header,
                           const View& payload) {
  if (to.send(header, payload, hold_open(request)) == Sent::at_once) --request.remaining;
}

// A send fails only with its endpoint, whose failure then ends the request.
void RequestPool::on_sent(std::uint64_t request, bool succeeded) {
  if (succeeded) settle(*find(RequestId{static_cast<std::uint32_t>(request)}), 1);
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
  request.room_maker = nullptr;
  request.task.reset();
  request.error = nullptr;
}

}  // namespace weft::impl
