#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

#include "base/local_socket.hpp"

namespace weft::impl {

/// What a process sleeps on, and every source of work for it rings. It may lie in shared memory,
/// where zeroed bytes are a valid doorbell.
class Doorbell {
 public:
  using Ticket = std::uint32_t;

  /// One load, unless a thread is asleep. No fence orders the load after the work that it
  /// announces, because that would stall every send; `Backoff` makes up for it.
  void ring() {
    if ((word_.load(std::memory_order_relaxed) & armed) != 0) [[unlikely]] {
      wake();
    }
  }

  /// As `ring`, for work that a sequentially consistent store has announced. This ring is never
  /// missed.
  void ring_in_order() {
    if ((word_.load() & armed) != 0) wake();
  }

  /// Asks to be rung. Look for work once more between this and `sleep`.
  Ticket arm() {
    const Ticket ticket = word_.fetch_or(armed) | armed;
    if (sleepers_ != nullptr) sleepers_->fetch_or(own_bit_);
    return ticket;
  }
  /// From now on `arm` sets this bit too, so that one load tells of many doorbells. For the owner.
  void enlist(std::atomic<std::uint64_t>& sleepers, std::uint64_t bit) {
    sleepers_ = &sleepers;
    own_bit_ = bit;
  }
  [[nodiscard]] bool has_rung(Ticket ticket) const { return word_.load() != ticket; }
  /// Returns once the bell has rung since `arm`, or after `limit`.
  void sleep(Ticket ticket, std::chrono::nanoseconds limit);

  /// From now on a ring sends to this socket, for a sleeper that has other descriptors to poll.
  /// `sleep` no longer serves, and a thread that is in it stays there until its limit.
  void divert_to(SocketName socket) { socket_.store(socket, std::memory_order_release); }
  /// Only while the socket is polled does a ring send to it. Ask `has_rung` after turning this on.
  void set_polled(bool is_polled) { is_polled_.store(is_polled); }
  /// Whether some ringer has failed to reach that socket, as one in another network namespace does.
  [[nodiscard]] bool misses_rings() const { return misses_rings_.load(std::memory_order_relaxed); }

 private:
  // The other bits count rings, so that a thread which arms anew cannot hide a ring from another
  // thread.
  static constexpr std::uint32_t armed = 1;

  void wake();

  std::atomic<std::uint32_t> word_{0};
  std::atomic<bool> is_polled_{false};
  std::atomic<bool> misses_rings_{false};
  std::atomic<SocketName> socket_{SocketName::none};
  /// An address in the owner's process.
  std::atomic<std::uint64_t>* sleepers_ = nullptr;
  std::uint64_t own_bit_ = 0;
};

}  // namespace weft::impl
