// Counters, and atomic changes of single exposed values.
#pragma once

#include <weft/descriptor.hpp>
#include <weft/detail/combiner.hpp>
#include <weft/export.hpp>
#include <weft/operators.hpp>
#include <weft/transfer.hpp>

#include <bit>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace weft {

namespace impl::lending {
class Counter;
}

/// A number that starts at 0, that any rank can add to, and that its owner can wait for.
class WEFT_EXPORT Counter {
 public:
  Counter();

  /// For a `Signal`, or for the atomic operations.
  [[nodiscard]] Descriptor<std::uint64_t> descriptor() const;
  [[nodiscard]] std::uint64_t value() const;
  /// Sleeps until it is at least this, and returns what it is.
  std::uint64_t wait(std::uint64_t at_least) const;  // NOLINT(modernize-use-nodiscard)

 private:
  struct WEFT_EXPORT Withdraw {
    void operator()(impl::lending::Counter* core) const noexcept;
  };

  std::unique_ptr<impl::lending::Counter, Withdraw> core_;
};

/// Adds to a counter with no data before it.
[[nodiscard]] WEFT_EXPORT Transfer notify(const Signal& signal);

namespace detail {

enum class Swap : unsigned char { replace, no_op, if_equal };

template <Swap>
struct Swapping {};

struct Change {
  const DescriptorState* at = nullptr;
  Category category{};
  std::size_t size = 0;
  /// A `Builtin`, or else a `Swap`.
  bool is_builtin = false;
  unsigned char op = 0;
  const void* operand = nullptr;
  const void* expected = nullptr;
  void* before = nullptr;
};

WEFT_EXPORT Transfer start_change(const char* call, const Change& change);

template <class T>
concept Atomic =
    std::is_trivially_copyable_v<T> && sizeof(T) <= 8 && std::has_single_bit(sizeof(T));

template <class T, Builtin op>
Change change_of(const Descriptor<T>& at, Predefined<op>, const T& operand, T& before) {
  constexpr Category category = category_of<T>();
  static_assert(is_defined(op, category),
                "weft: this predefined operator is not defined for the element type");
  return {&Access::state(at), category, sizeof(T), true, static_cast<unsigned char>(op),
          &operand,           nullptr,  &before};
}

template <class T, Swap op>
Change change_of(const Descriptor<T>& at, Swapping<op>, const T& operand, T& before,
                 const T* expected = nullptr) {
  return {&Access::state(at),
          Category::unsigned_integer,
          sizeof(T),
          false,
          static_cast<unsigned char>(op),
          &operand,
          expected,
          &before};
}

template <class T>
using Given = const std::type_identity_t<T>&;

}  // namespace detail

/// For `fetch_and_op`: stores the operand.
inline constexpr detail::Swapping<detail::Swap::replace> replace;
/// For `fetch_and_op`: only reads.
inline constexpr detail::Swapping<detail::Swap::no_op> no_op;

// `at` names one value of 1, 2, 4 or 8 bytes, aligned to its size. These are atomic with each other
// and with the owner's `std::atomic_ref`, but not with transfers.

/// Combines `operand` into the value with a predefined operator, and sets `before` to what it was.
template <detail::Atomic T, class Op>
[[nodiscard]] Transfer ifetch_and_op(const Descriptor<T>& at, Op op, detail::Given<T> operand,
                                     T& before) {
  return detail::start_change("ifetch_and_op", detail::change_of(at, op, operand, before));
}

template <detail::Atomic T, class Op>
T fetch_and_op(const Descriptor<T>& at, Op op, detail::Given<T> operand) {
  T before = operand;
  detail::start_change("fetch_and_op", detail::change_of(at, op, operand, before)).wait();
  return before;
}

/// Stores `desired` if the value has the bits of `expected`, and sets `before` to what it was.
template <detail::Atomic T>
[[nodiscard]] Transfer icompare_and_swap(const Descriptor<T>& at, detail::Given<T> expected,
                                         detail::Given<T> desired, T& before) {
  const detail::Swapping<detail::Swap::if_equal> op;
  return detail::start_change("icompare_and_swap",
                              detail::change_of(at, op, desired, before, &expected));
}

template <detail::Atomic T>
T compare_and_swap(const Descriptor<T>& at, detail::Given<T> expected, detail::Given<T> desired) {
  const detail::Swapping<detail::Swap::if_equal> op;
  T before = expected;
  detail::start_change("compare_and_swap", detail::change_of(at, op, desired, before, &expected))
      .wait();
  return before;
}

}  // namespace weft
