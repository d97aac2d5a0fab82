// Taking turns among the requests of an array, so that one which is posted again and again starves
// no other. A new array starts at its first request, as programs expect.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "base/integers.hpp"

namespace weft::impl {

/// Where a thread's next search begins, in each of a few arrays.
class Turns {
 public:
  static Turns& of_this_thread() {
    thread_local constinit Turns turns;
    return turns;
  }

  /// An array that takes the place of another begins anywhere, since it may itself have lost its
  /// place before.
  template <class Item>
  std::size_t& in(std::span<Item> items) {
    const void* const array = static_cast<const void*>(items.data());
    if (Turn* const known = find(array)) return known->next;
    if (Turn* const free = find(nullptr)) return (*free = {array, 0}).next;
    Turn& evicted = turns_[evictions_++ % turns_.size()];
    return (evicted = {array, scramble(scramble(evictions_)) >> 32}).next;
  }

  /// None of its requests is waiting for a turn, so the next array at that address is a new one.
  template <class Item>
  void forget(std::span<Item> items) {
    if (Turn* const known = find(static_cast<const void*>(items.data()))) *known = {};
  }

 private:
  struct Turn {
    const void* array = nullptr;
    std::size_t next = 0;
  };

  Turn* find(const void* array) {
    auto* const found = std::ranges::find(turns_, array, &Turn::array);
    return found != turns_.end() ? found : nullptr;
  }

  std::array<Turn, 8> turns_{};
  std::size_t evictions_ = 0;
};

/// The index of an item that `is_ready`, going on after the last choice in this array.
template <class Item>
std::optional<std::size_t> next_ready(std::span<Item> items, const auto& is_ready,
                                      const auto& is_active) {
  if (std::ranges::none_of(items, is_ready)) return std::nullopt;
  Turns& turns = Turns::of_this_thread();
  std::size_t& next = turns.in(items);
  std::size_t index = next % items.size();
  while (!is_ready(items[index])) index = (index + 1) % items.size();
  next = index + 1;
  if (std::ranges::none_of(items.subspan(next), is_active) &&
      std::ranges::none_of(items.first(index), is_active)) {
    turns.forget(items);
  }
  return index;
}

}  // namespace weft::impl
