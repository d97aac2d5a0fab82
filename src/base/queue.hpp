#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace weft::impl {

/// First in, first out. Unlike `std::deque` it allocates only to grow.
template <class T>
class Queue {
 public:
  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] std::size_t size() const { return tail_ - head_; }
  T& front() { return at(head_); }
  T& operator[](std::size_t index) { return at(head_ + index); }

  void push(T value) { push_slot() = std::move(value); }
  /// Adds an item that the caller is to overwrite. It may hold what an earlier one left.
  T& push_slot() {
    make_room();
    return at(tail_++);
  }
  /// After this, the next push cannot fail.
  void make_room() {
    if (size() == items_.size()) grow();
  }
  T pop() { return std::move(at(head_++)); }

 private:
  T& at(std::size_t position) { return items_[position & (items_.size() - 1)]; }

  void grow() {
    std::vector<T> larger(items_.empty() ? 8 : 2 * items_.size());
    const std::size_t count = size();
    for (std::size_t i = 0; i < count; ++i) larger[i] = pop();
    items_ = std::move(larger);
    head_ = 0;
    tail_ = count;
  }

  std::vector<T> items_;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
};

}  // namespace weft::impl
