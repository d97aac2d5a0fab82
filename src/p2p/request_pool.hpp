// A context's requests, from their making to their end.
//
// Requests never move and are never freed, so an id finds one from any thread without a lock.
#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "base/error.hpp"
#include "endpoint/endpoint.hpp"
#include "p2p/request.hpp"

namespace weft::impl {

class RequestPool {
 public:
  RequestPool() = default;
  ~RequestPool();
  RequestPool(const RequestPool&) = delete;
  RequestPool& operator=(const RequestPool&) = delete;

  /// Null for an id that was never given out.
  static Request* find(RequestId id) {
    if (id >= max_requests) return nullptr;
    Request* const batch = batches_[id / batch_size].load(std::memory_order_acquire);
    return batch == nullptr ? nullptr : batch + id % batch_size;
  }

  /// As `find`, and null also for the request of another pool.
  [[nodiscard]] Request* find_own(RequestId id) const {
    Request* const request = find(id);
    return request != nullptr && request->pool == this ? request : nullptr;
  }

  /// An inactive request, which keeps `communicator` alive.
  Request& take(Request::Kind kind, CommunicatorBase& communicator) {
    if (spare_.empty()) [[unlikely]] {
      add_batch();
    }
    Request& request = *spare_.back();
    spare_.pop_back();
    request.state.store(Request::State::inactive, std::memory_order_relaxed);
    request.kind = kind;
    request.communicator = &communicator;
    ++communicator.open_requests;
    return request;
  }

  [[gnu::always_inline]] void give_back(Request& request) {
    WEFT_ASSERT(request.pool == this && request.state != Request::State::unused);
    request.state.store(Request::State::unused, std::memory_order_relaxed);
    request.mode = SendMode::standard;
    request.is_persistent = false;
    request.is_abandoned = false;
    request.observer = nullptr;
    if (request.layout || request.task || request.error) [[unlikely]] {
      drop_holdings(request);
    }
    --request.communicator->open_requests;
    spare_.push_back(&request);
  }

  /// Ends an active request, and hands it to whoever owns it.
  [[gnu::always_inline]] void complete(Request& request) {
    WEFT_ASSERT(request.state != Request::State::unused && request.remaining == 0);
    if (request.is_async) [[unlikely]] {
      return complete_async(request);
    }
    if (request.observer == nullptr && !request.is_abandoned) {
      request.state.store(Request::State::complete, std::memory_order_release);
      return;
    }
    if (request.observer != nullptr) request.observer->on_complete(request);
    give_back(request);
  }
  /// Subtracts `amount` from what remains of a send or a receive, and completes it at 0.
  void settle(Request& request, std::size_t amount);
  /// Completes a send or a receive whose buffer nothing will touch again.
  void fail_request(Request& request, std::exception_ptr error);

  /// The request stays incomplete until this completion has been called. Its owner so goes on
  /// calling the library, and the peer is not left waiting.
  Completion hold_open(Request& request);
  /// Sends a packet that holds the request open until it has gone.
  void send_for(Request& request, Endpoint& to, const Header& header, const View& payload);

  /// Counts an active request among those under async progress, until it ends.
  void make_async(Request& request) {
    if (std::exchange(request.is_async, true)) return;
    async_.store(count_async() + 1, std::memory_order_relaxed);
  }
  /// Any thread may ask.
  [[nodiscard]] std::size_t count_async() const { return async_.load(std::memory_order_relaxed); }

  /// The requests in use, in no order.
  [[nodiscard]] std::vector<Request*> list_taken() const;

 private:
  static constexpr std::uint32_t batch_size = 128;

  void add_batch();
  void complete_async(Request& request);
  void on_sent(std::uint64_t request, bool succeeded);
  static void drop_holdings(Request& request);

  static inline std::array<std::atomic<Request*>, max_requests / batch_size> batches_{};
  static inline std::atomic<std::size_t> batch_count_{0};

  std::vector<Request*> own_batches_;
  std::vector<Request*> spare_;
  std::atomic<std::size_t> async_ = 0;
};

}  // namespace weft::impl
