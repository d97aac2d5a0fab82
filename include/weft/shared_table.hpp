// Constant data that each node holds once.
#pragma once

#include <weft/communicator.hpp>
#include <weft/detail/callable.hpp>
#include <weft/detail/values.hpp>
#include <weft/export.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace weft {

namespace detail {

struct SharedBytes {
  std::shared_ptr<const std::byte> start;
  std::size_t size = 0;
};

/// Only the root's `count` and `fill` matter.
WEFT_EXPORT SharedBytes share_bytes(const Communicator& communicator, Rank root, std::size_t count,
                                    std::size_t value_size,
                                    const Callable<void(std::span<std::byte>)>& fill);

}  // namespace detail

/// A read-only array: a write to it is a segmentation fault. Copies refer to the same memory, which
/// is freed when the node's last has gone. It may outlive the job.
template <class T>
class SharedTable {
 public:
  using value_type = T;

  SharedTable() = default;
  explicit SharedTable(detail::SharedBytes bytes) : bytes_{std::move(bytes)} {}

  [[nodiscard]] std::size_t size() const { return bytes_.start ? bytes_.size / sizeof(T) : 0; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] const T* data() const { return reinterpret_cast<const T*>(bytes_.start.get()); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  const T& operator[](std::size_t index) const { return data()[index]; }

 private:
  detail::SharedBytes bytes_;
};

/// Every rank makes the call. The root's `fill` is given `count` values of zero bytes to fill in,
/// so the table never exists twice on a node. If it throws, the call fails on every rank.
template <class T, std::invocable<std::span<T>> Fill>
[[nodiscard]] SharedTable<T> share(const Communicator& communicator, detail::RankArgument root,
                                   std::size_t count, Fill fill) {
  detail::require_sendable<T>();
  return SharedTable<T>{
      detail::share_bytes(communicator, root, count, sizeof(T), [&](std::span<std::byte> table) {
        fill(std::span{reinterpret_cast<T*>(table.data()), count});
      })};
}

/// A copy of the root's `data`. That of the other ranks only gives the type, and may be empty.
template <class Data, class T = std::remove_const_t<detail::ElementOf<const Data>>>
[[nodiscard]] SharedTable<T> share(const Communicator& communicator, detail::RankArgument root,
                                   const Data& data) {
  const std::span<const T> values = detail::as_span(data);
  return share<T>(communicator, root, values.size(), [&](std::span<T> table) {
    std::uninitialized_copy(values.begin(), values.end(), table.begin());
  });
}

}  // namespace weft
