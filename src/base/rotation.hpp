#pragma once

#include <cstddef>
#include <optional>
#include <span>

namespace weft::impl {

/// The index of an item that `is_ready`. In the array of this thread's last call it goes on after
/// that call's choice, so that a request which is posted again and again starves no other.
template <class Item>
std::optional<std::size_t> next_ready(std::span<Item> items, const auto& is_ready) {
  thread_local const Item* last_array = nullptr;
  thread_local std::size_t last_choice = 0;
  const std::size_t first = items.data() == last_array ? last_choice + 1 : 0;
  for (std::size_t turn = 0; turn < items.size(); ++turn) {
    const std::size_t index = (first + turn) % items.size();
    if (!is_ready(items[index])) continue;
    last_array = items.data();
    return last_choice = index;
  }
  return std::nullopt;
}

}  // namespace weft::impl
