// Taking turns among the requests of an array, so that one which is posted again and again starves
// no other. A new array starts at its first request, as programs expect.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>

#include "base/integers.hpp"

namespace weft::impl {

/// Where a thread's next search begins, in each of a few arrays.
class Turns {
 public:
  struct Turn {
    const void* array = nullptr;
    std::size_t size = 0;
    std::size_t next = 0;
    /// A request that is waiting for its turn, and its handle.
    std::size_t waiting = 0;
    std::size_t handle = 0;
  };

  static Turns& of_this_thread() {
    [[gnu::tls_model("initial-exec")]] thread_local constinit Turns turns;
    return turns;
  }

  /// 0 for an array that has no turn.
  template <class Item>
  std::size_t peek(std::span<Item> items) {
    const Turn* const known = is_used_ ? find(address_of(items), items.size()) : nullptr;
    return known != nullptr ? known->next : 0;
  }

  /// An array that may have lost its place before begins anywhere.
  template <class Item>
  Turn& in(std::span<Item> items) {
    const Turn fresh{address_of(items), items.size()};
    if (Turn* const known = find(fresh.array, fresh.size)) return *known;
    is_used_ = true;
    if (Turn* const free = find(nullptr, 0)) return *free = fresh;
    Turn& oldest = turns_[evictions_++ % turns_.size()];
    const bool was_evicted = (filter_of(fresh) & ~evicted_).none();
    evicted_ |= filter_of(oldest);
    oldest = fresh;
    if (was_evicted) oldest.next = scramble(scramble(evictions_)) >> 32;
    return oldest;
  }

  /// None of these is waiting for a turn any more. Bindings such as mpi4py copy the handles for
  /// each call, so they may have had a turn at another address.
  template <class Item>
  void forget(std::span<Item> items) {
    if (!is_used_) return;
    for (Turn& turn : turns_) {
      if (turn.array == nullptr || turn.size != items.size()) continue;
      if (turn.array == address_of(items) || turn.handle == handle_of(items[turn.waiting]))
        turn = {};
    }
  }

  /// Equal for copies of a request's handle.
  template <class Item>
  static std::size_t handle_of(const Item& item) {
    if constexpr (std::is_scalar_v<Item>) {
      return std::hash<Item>{}(item);
    } else {
      return std::hash<const Item*>{}(&item);
    }
  }

 private:
  /// A Bloom filter of arrays.
  using Filter = std::bitset<256>;

  template <class Item>
  static const void* address_of(std::span<Item> items) {
    return static_cast<const void*>(items.data());
  }

  static Filter filter_of(const Turn& turn) {
    const std::uint64_t hash = scramble(scramble(std::hash<const void*>{}(turn.array)) + turn.size);
    Filter bits;
    for (const int shift : {32, 40, 48, 56}) bits.set(hash >> shift & 0xff);
    return bits;
  }

  Turn* find(const void* array, std::size_t size) {
    auto* const found = std::ranges::find_if(
        turns_, [&](const Turn& turn) { return turn.array == array && turn.size == size; });
    return found != turns_.end() ? found : nullptr;
  }

  std::array<Turn, 8> turns_{};
  Filter evicted_;
  std::size_t evictions_ = 0;
  bool is_used_ = false;
};

/// The first index from `start` on, going round, whose item passes the test.
template <class Item>
std::optional<std::size_t> first_from(std::size_t start, std::span<Item> items, const auto& test) {
  start %= std::max<std::size_t>(items.size(), 1);
  for (std::size_t index = start; index < items.size(); ++index) {
    if (std::invoke(test, items[index])) return index;
  }
  for (std::size_t index = 0; index < start; ++index) {
    if (std::invoke(test, items[index])) return index;
  }
  return std::nullopt;
}

/// The index of an item that `is_ready`, going on after the last choice in this array.
template <class Item>
std::optional<std::size_t> next_ready(std::span<Item> items, const auto& is_ready,
                                      const auto& is_active) {
  Turns& turns = Turns::of_this_thread();
  const std::size_t start = turns.peek(items);
  const std::optional<std::size_t> found = first_from(start, items, is_ready);
  if (!found) return std::nullopt;
  Turns::Turn& turn = turns.in(items);
  const std::size_t index =
      turn.next == start ? *found : first_from(turn.next, items, is_ready).value_or(*found);
  turn.next = index + 1;
  turn.waiting = first_from(turn.next, items, is_active).value_or(index);
  turn.handle = Turns::handle_of(items[turn.waiting]);
  if (turn.waiting == index) turn = {};
  return index;
}

}  // namespace weft::impl
