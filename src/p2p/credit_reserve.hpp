// The credit that a rank may lend to its senders beyond WEFT_CREDIT. Its contexts share it.
#pragma once

#include <atomic>
#include <cstddef>

namespace weft::impl {

class CreditReserve {
 public:
  static constexpr std::size_t total = 256 << 20;

  [[nodiscard]] bool has(std::size_t amount) const { return amount <= left_; }
  /// Takes all of it or nothing.
  bool take(std::size_t amount) {
    std::size_t left = left_;
    while (amount <= left && !left_.compare_exchange_weak(left, left - amount)) {
    }
    return amount <= left;
  }
  void give_back(std::size_t amount) { left_ += amount; }

 private:
  std::atomic<std::size_t> left_ = total;
};

}  // namespace weft::impl
