// Requests never move and are never freed, so an id finds one from any thread without a lock.
#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "message/request.hpp"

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

  /// An inactive request, which keeps `scope` alive.
  Request& take(Request::Kind kind, Scope& scope) {
    if (spare_.empty()) [[unlikely]] {
      add_batch();
    }
    Request& request = *spare_.back();
    spare_.pop_back();
    request.state.store(Request::State::inactive, std::memory_order_relaxed);
    request.kind = kind;
    request.scope = &scope;
    ++scope.open_requests;
    return request;
  }

  [[gnu::always_inline]] void give_back(Request& request) {
    request.state.store(Request::State::unused, std::memory_order_relaxed);
    request.mode = SendMode::standard;
    request.is_persistent = false;
    request.is_abandoned = false;
    request.observer = nullptr;
    if (request.layout || request.task || request.error) [[unlikely]] {
      drop_holdings(request);
    }
    --request.scope->open_requests;
    spare_.push_back(&request);
  }

  /// Those that are taken, in no order.
  [[nodiscard]] std::vector<Request*> list_taken() const;

 private:
  static constexpr std::uint32_t batch_size = 128;

  void add_batch();
  static void drop_holdings(Request& request);

  static inline std::array<std::atomic<Request*>, max_requests / batch_size> batches_{};
  static inline std::atomic<std::size_t> batch_count_{0};

  std::vector<Request*> own_batches_;
  std::vector<Request*> spare_;
};

}  // namespace weft::impl
