// Taking turns among the requests of an array, so that one which is posted again and again starves
// no other.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>

#include "base/integers.hpp"

namespace weft::impl {

/// Where this thread's next search of that array begins. It remembers only a few arrays. One that
/// takes the place of another begins anywhere, since it may have been forgotten before.
inline std::size_t& turn_in(const void* array) {
  struct Turn {
    const void* array;
    std::size_t next;
  };
  thread_local std::array<Turn, 8> turns{};
  thread_local std::size_t arrivals = 0;
  for (Turn& turn : turns) {
    if (turn.array == array) return turn.next;
  }
  Turn& oldest = turns[arrivals++ % turns.size()];
  oldest = {array, oldest.array == nullptr ? 0 : scramble(scramble(arrivals)) >> 32};
  return oldest.next;
}

/// The index of an item that `is_ready`, going on after the last choice in this array.
template <class Item>
std::optional<std::size_t> next_ready(std::span<Item> items, const auto& is_ready) {
  std::size_t& first = turn_in(items.data());
  for (std::size_t step = 0; step < items.size(); ++step) {
    const std::size_t index = (first + step) % items.size();
    if (!is_ready(items[index])) continue;
    first = index + 1;
    return index;
  }
  return std::nullopt;
}

}  // namespace weft::impl
