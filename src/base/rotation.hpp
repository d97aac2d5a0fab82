// Taking turns among the requests of an array, so that one which is posted again and again starves
// no other. A new array starts at its first request, as programs expect.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/integers.hpp"

namespace weft::impl {

/// Where a thread's next search begins, in each of a few arrays.
class Turns {
 public:
  static Turns& of_this_thread() {
    [[gnu::tls_model("initial-exec")]] thread_local constinit Turns turns;
    return turns;
  }

  /// 0 for an array that has no turn.
  template <class Item>
  std::size_t peek(std::span<Item> items) {
    const Turn* const known = is_used_ ? find(key_of(items)) : nullptr;
    return known != nullptr ? known->next : 0;
  }

  /// An array that may have lost its place before begins anywhere.
  template <class Item>
  std::size_t& in(std::span<Item> items) {
    const Key array = key_of(items);
    if (Turn* const known = find(array)) return known->next;
    is_used_ = true;
    if (Turn* const free = find(0)) return (*free = {array, 0}).next;
    const Filter own = filter_of(array);
    const bool was_evicted = (evicted_ & own) == own;
    Turn& oldest = turns_[evictions_++ % turns_.size()];
    evicted_ |= filter_of(oldest.array);
    return (oldest = {array, was_evicted ? scramble(scramble(evictions_)) >> 32 : 0}).next;
  }

  /// None of its requests is waiting for a turn, so the next array at that address is a new one.
  template <class Item>
  void forget(std::span<Item> items) {
    if (!is_used_) return;
    if (Turn* const known = find(key_of(items))) *known = {};
  }

 private:
  /// Of the address and the length, since programs leave arrays unfinished and reuse the memory.
  using Key = std::uint64_t;
  /// A Bloom filter of keys.
  using Filter = std::bitset<256>;

  struct Turn {
    Key array = 0;
    std::size_t next = 0;
  };

  template <class Item>
  static Key key_of(std::span<Item> items) {
    return reinterpret_cast<std::uintptr_t>(items.data()) ^ std::rotr(Key{items.size()}, 16);
  }

  static Filter filter_of(Key array) {
    Filter bits;
    for (const int shift : {32, 40, 48, 56}) bits.set(scramble(scramble(array)) >> shift & 0xff);
    return bits;
  }

  Turn* find(Key array) {
    auto* const found = std::ranges::find(turns_, array, &Turn::array);
    return found != turns_.end() ? found : nullptr;
  }

  std::array<Turn, 8> turns_{};
  Filter evicted_;
  std::size_t evictions_ = 0;
  bool is_used_ = false;
};

/// The index of an item that `is_ready`, going on after the last choice in this array.
template <class Item>
std::optional<std::size_t> next_ready(std::span<Item> items, const auto& is_ready,
                                      const auto& is_active) {
  const auto first_from = [&](std::size_t start) {
    start %= std::max<std::size_t>(items.size(), 1);
    for (std::size_t index = start; index < items.size(); ++index) {
      if (is_ready(items[index])) return std::optional{index};
    }
    for (std::size_t index = 0; index < start; ++index) {
      if (is_ready(items[index])) return std::optional{index};
    }
    return std::optional<std::size_t>{};
  };
  Turns& turns = Turns::of_this_thread();
  const std::size_t start = turns.peek(items);
  const std::optional<std::size_t> found = first_from(start);
  if (!found) return std::nullopt;
  std::size_t& next = turns.in(items);
  const std::size_t index = next == start ? *found : first_from(next).value_or(*found);
  next = index + 1;
  if (std::ranges::none_of(items.subspan(next), is_active) &&
      std::ranges::none_of(items.first(index), is_active)) {
    turns.forget(items);
  }
  return index;
}

}  // namespace weft::impl
