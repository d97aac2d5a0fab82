// Bounds the tagged messages of one peer that wait unmatched in a provider. Some providers stop
// reading a connection when there are too many, or when they do not know the sender's address.
//
// So the window starts shut, and the receiver moves it on as messages come out of the provider. A
// sender that finds the window shut sends a notice, and the receiver then posts drain receives.
// Each end keeps one `MatchWindow` for both directions. It does no I/O.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace weft::impl {

class MatchWindow {
 public:
  /// What libfabric 2's tcp holds for each peer.
  static constexpr std::uint64_t size = 64;

  /// What one end tells the other. The counts only grow, so notices may overtake each other.
  struct Notice {
    /// How many messages the other end may have sent in all.
    std::uint64_t limit = 0;
    std::uint64_t sent = 0;
    /// How many of those sent are cancellations, which only a drain receive can bring out.
    std::uint64_t cancellations = 0;
  };

  /// Whether a message may be sent now.
  bool ask() {
    if (own_.sent < peer_.limit) return true;
    if (!std::exchange(has_asked_, true)) is_notice_due_ = true;
    return false;
  }

  void count_sent(bool is_cancellation) {
    ++own_.sent;
    if (!is_cancellation) return;
    ++own_.cancellations;
    is_notice_due_ = true;
  }

  /// One of the peer's messages has come out of the provider.
  void count_taken(bool is_cancellation) {
    ++taken_;
    if (is_cancellation) ++cancellations_taken_;
    move_on();
  }

  void accept(const Notice& notice) {
    if (notice.limit > peer_.limit) has_asked_ = false;
    peer_ = {std::max(peer_.limit, notice.limit), std::max(peer_.sent, notice.sent),
             std::max(peer_.cancellations, notice.cancellations)};
    move_on();
  }

  [[nodiscard]] bool is_notice_due() const { return is_notice_due_; }
  [[nodiscard]] const Notice& notice() const { return own_; }
  void count_notice() { is_notice_due_ = false; }

  [[nodiscard]] bool needs_draining() const {
    return (own_.limit != 0 && peer_.sent >= own_.limit) ||
           peer_.cancellations > cancellations_taken_;
  }

 private:
  void move_on() {
    if (own_.limit > taken_ + size / 2) return;
    own_.limit = taken_ + size;
    is_notice_due_ = true;
  }

  Notice own_;
  Notice peer_;
  std::uint64_t taken_ = 0;
  std::uint64_t cancellations_taken_ = 0;
  bool has_asked_ = false;
  bool is_notice_due_ = false;
};

}  // namespace weft::impl
