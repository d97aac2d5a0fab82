// What can be done to a window's memory, and doing it where that memory is at hand.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>

#include "rma/atomic.hpp"
#include "window/control.hpp"

namespace weft::impl::window {

enum class Verb : std::uint8_t {
  put,
  get,
  accumulate,
  fetch_accumulate,  ///< an accumulate whose result is what was there before
  check,             ///< only asks whether the memory is there
  locate,            ///< its result is a descriptor of the memory, or an empty one

  // These are notices, which name no memory.
  lock,
  unlock,
  granted,
  posted,
  completed,
};

constexpr bool is_atomic(Verb verb) {
  return verb == Verb::accumulate || verb == Verb::fetch_accumulate;
}

/// Its views are as long as the memory that it is applied to, or empty if the verb has no such.
struct Operation {
  Verb verb{};
  /// Data is cut only between its elements.
  rma::Atomic atomic;
  View operand;
  View result;
};

/// The same operation on some of its packed bytes.
inline Operation part_of(Operation operation, std::size_t offset, std::size_t bytes) {
  if (operation.atomic.compares != 0 || operation.verb == Verb::locate) return operation;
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
    return operation.atomic.apply(memory, operation.operand, operation.result);
  }
  const std::size_t step = whole_elements(longest_piece, operation.atomic.element);
  for (std::size_t done = 0; done < memory.size; done += step) {
    const std::size_t bytes = std::min(step, memory.size - done);
    const Operation piece = part_of(operation, done, bytes);
    const std::lock_guard held{lock};
    piece.atomic.apply(memory.part(done, bytes), piece.operand, piece.result);
  }
}

}  // namespace weft::impl::window
