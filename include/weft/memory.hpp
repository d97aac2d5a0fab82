// The pool: memory that the node's other ranks map and that the network has registered. Messages,
// collectives and transfers copy straight between such buffers.
#pragma once

#include <weft/detail/values.hpp>
#include <weft/export.hpp>

#include <cstddef>
#include <memory>
#include <utility>

namespace weft {

namespace detail {

/// Needs a job.
[[nodiscard]] WEFT_EXPORT void* pool_allocate(std::size_t count, std::size_t size,
                                              std::size_t alignment);
/// Also works after the job has ended.
WEFT_EXPORT void pool_release(void* start) noexcept;

struct Adopt {};
struct Uninitialized {};

}  // namespace detail

/// Puts a standard container in the pool: `std::vector<double, weft::Allocator<double>>`.
template <class T>
struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <class Other>
  constexpr Allocator(const Allocator<Other>&) noexcept {}

  [[nodiscard]] T* allocate(std::size_t count) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): containers also allocate pointers
    return static_cast<T*>(detail::pool_allocate(count, sizeof(T), alignof(T)));
  }
  void deallocate(T* start, std::size_t) noexcept {
    detail::pool_release(static_cast<void*>(start));
  }

  friend bool operator==(Allocator, Allocator) { return true; }
};

/// For a `Buffer` that is about to be overwritten.
inline constexpr detail::Uninitialized uninitialized;

/// An array in the pool. It may outlive the job.
template <class T>
class Buffer {
 public:
  using value_type = T;

  Buffer() = default;
  Buffer(std::size_t count, detail::Uninitialized)
      : data_{count != 0 ? Allocator<T>{}.allocate(count) : nullptr}, size_{count} {
    detail::require_sendable<T>();
  }
  explicit Buffer(std::size_t count, const T& value = T{}) : Buffer{count, uninitialized} {
    std::uninitialized_fill_n(data_, size_, value);
  }
  Buffer(detail::Adopt, T* block, std::size_t count) : data_{block}, size_{count} {}
  Buffer(Buffer&& other) noexcept
      : data_{std::exchange(other.data_, nullptr)}, size_{std::exchange(other.size_, 0)} {}
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer replaced{std::move(other)};
    std::swap(data_, replaced.data_);
    std::swap(size_, replaced.size_);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) Allocator<T>{}.deallocate(data_, size_);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace weft
