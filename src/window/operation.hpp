// What can be done to a window's memory, and doing it where that memory is at hand.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <mutex>

#include "data/reduction.hpp"
#include "window/control.hpp"

namespace weft::impl::window {

enum class Verb : std::uint8_t {
  put,
  get,
  accumulate,
  fetch_accumulate,
  fetch,         ///< as `get`, but atomic
  compare_swap,  ///< its operand is the new value and then the expected one
  check,         ///< only asks whether the memory is there
  locate,        ///< its result is a descriptor of the memory, or an empty one

  // These are notices, which name no memory.
  lock,
  unlock,
  granted,
  posted,
  completed,
};

constexpr bool is_atomic(Verb verb) {
  return verb >= Verb::accumulate && verb <= Verb::compare_swap;
}

/// The widest value that can be compared and swapped.
inline constexpr std::size_t widest_swap = 16;

/// Its views are as long as the memory that it is applied to, or empty if the verb has no such.
struct Operation {
  Verb verb{};
  OperatorKind op = OperatorKind::replace;
  /// The unit of the operation. Its data is cut only between elements.
  Element element = Element::byte;
  View operand;
  View result;
};

/// Applies an atomic verb to the memory, with its `UpdateLock` held.
inline void update(const View& memory, const Operation& operation) {
  const View& operand = operation.operand;
  if (operation.verb != Verb::accumulate) move_bytes(operation.result, memory);
  if (operation.verb == Verb::fetch) return;
  if (operation.verb == Verb::compare_swap) {
    if (std::memcmp(memory.base, operand.base + memory.size, memory.size) != 0) return;
    std::memcpy(memory.base, operand.base, memory.size);
  } else if (operation.op == OperatorKind::replace) {
    move_bytes(memory, operand);
  } else {
    Reduction{predefined(operation.op), predefined(operation.element)}.apply(memory, operand,
                                                                             memory);
  }
}

/// The same operation on some of its packed bytes.
inline Operation part_of(Operation operation, std::size_t offset, std::size_t bytes) {
  if (operation.verb == Verb::compare_swap || operation.verb == Verb::locate) return operation;
  if (operation.operand.size != 0) operation.operand = operation.operand.part(offset, bytes);
  if (operation.result.size != 0) operation.result = operation.result.part(offset, bytes);
  return operation;
}

/// The most bytes up to `bytes` that cut no element.
inline std::size_t whole_elements(std::size_t bytes, Element element) {
  return bytes - bytes % predefined(element).size();
}

/// Applies an atomic verb a piece at a time, so that nobody waits long for the lock.
inline void update_under(UpdateLock& lock, const View& memory, const Operation& operation) {
  constexpr std::size_t longest_piece = 64 << 10;
  if (memory.size <= longest_piece) [[likely]] {
    const std::lock_guard held{lock};
    return update(memory, operation);
  }
  const std::size_t step = whole_elements(longest_piece, operation.element);
  for (std::size_t done = 0; done < memory.size; done += step) {
    const std::size_t bytes = std::min(step, memory.size - done);
    const std::lock_guard held{lock};
    update(memory.part(done, bytes), part_of(operation, done, bytes));
  }
}

}  // namespace weft::impl::window
