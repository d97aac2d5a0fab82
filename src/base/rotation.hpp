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
    [[gnu::tls_model("initial-exec")]] thread_local constinit Turns turns;
    return turns;
  }

  /// 0 for an array that has no turn.
  template <class Item>
  std::size_t peek(std::span<Item> items) {
    const Turn* const known = is_used_ ? find(static_cast<const void*>(items.data())) : nullptr;
    return known != nullptr ? known->next : 0;
  }

  /// An array that takes the place of another begins anywhere, since it may itself have lost its
  /// place before.
  template <class Item>
  std::size_t& in(std::span<Item> items) {
    const void* const array = static_cast<const void*>(items.data());
    if (Turn* const known = find(array)) return known->next;
    is_used_ = true;
    if (Turn* const free = find(nullptr)) return (*free = {array, 0}).next;
    Turn& evicted = turns_[evictions_++ % turns_.size()];
    return (evicted = {array, scramble(scramble(evictions_)) >> 32}).next;
  }

  /// None of its requests is waiting for a turn, so the next array at that address is a new one.
  template <class Item>
  void forget(std::span<Item> items) {
    if (!is_used_) return;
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
