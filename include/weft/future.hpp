// Operations that end with a value, chains of operations, and coroutines that await them.
#pragma once

#include <weft/error.hpp>
#include <weft/export.hpp>
#include <weft/request.hpp>

#include <chrono>
#include <coroutine>
#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace weft {

namespace detail {

template <class T>
using Slot = std::shared_ptr<std::optional<T>>;

}  // namespace detail

/// A request that owns its result.
template <class T>
class Future {
 public:
  /// Empty: `get` throws.
  Future() = default;
  Future(detail::Slot<T> slot, Request request)
      : slot_{std::move(slot)}, request_{std::move(request)} {}
  /// Makes the request in place. Moving one that has just been written stalls the processor.
  template <std::invocable Start>
  Future(detail::Slot<T> slot, const Start& start) : slot_{std::move(slot)}, request_{start()} {}
  Future(Future&&) noexcept = default;
  Future& operator=(Future&& other) noexcept {
    Future replaced{std::move(other)};
    std::swap(slot_, replaced.slot_);
    std::swap(request_, replaced.request_);
    std::swap(is_spent_, replaced.is_spent_);
    return *this;
  }

  /// Waits, and gives the value or throws the operation's error. It does so only once.
  T get() {
    const bool was_spent = std::exchange(is_spent_, true);
    request_.wait();
    if (!was_spent && slot_) {
      if (std::optional<T>& value = *slot_) return std::move(*value);
    }
    detail::refuse("Future::get", Errc::request, "the future has given its value or its error");
  }
  /// Whether `get` would return at once. If the operation has failed, these throw as `get` does.
  [[nodiscard]] bool test() { return wait_for(std::chrono::seconds{}); }
  template <class Count, class Period>
  [[nodiscard]] bool wait_for(std::chrono::duration<Count, Period> limit) {
    const bool was_spent = std::exchange(is_spent_, true);
    const bool has_ended = request_.wait_for(limit);
    is_spent_ = was_spent;
    return has_ended;
  }
  /// As `Request::and_then`, and `next` takes the value.
  template <class Next>
  [[nodiscard]] auto and_then(Next next) {
    return detail::Chain<Future>::make(std::move(*this), std::move(next));
  }

 private:
  friend detail::Access;

  // The operation writes to it, so it goes after the request.
  detail::Slot<T> slot_;
  Request request_;
  bool is_spent_ = false;
};

namespace detail {

template <class T>
inline constexpr bool is_request = std::is_base_of_v<Request, T>;
template <class T>
inline constexpr bool is_operation = is_request<T>;
template <class T>
inline constexpr bool is_operation<Future<T>> = true;

/// What a coroutine shares with its request.
struct Promised;

/// An active request that only `end_promised` ends.
WEFT_EXPORT Request promise_request(std::shared_ptr<Promised>& promised);
WEFT_EXPORT void end_promised(Promised& promised, std::exception_ptr error) noexcept;
/// Between these two, cancelling the coroutine cancels `awaited`. The second says whether it did.
WEFT_EXPORT void begin_await(Promised& promised, Request& awaited);
WEFT_EXPORT bool end_await(Promised& promised);

/// Unwinds a coroutine that has been cancelled.
struct WEFT_EXPORT Cancellation{};

/// A coroutine starts in its call, and its request ends once its frame has been destroyed.
class PromiseBase {
  struct End : std::suspend_always {
    template <class Promise>
    void await_suspend(std::coroutine_handle<Promise> coroutine) const noexcept {
      const std::shared_ptr<Promised> promised = std::move(coroutine.promise().promised_);
      std::exception_ptr error = std::move(coroutine.promise().error_);
      coroutine.destroy();
      end_promised(*promised, std::move(error));
    }
  };

 public:
  std::suspend_never initial_suspend() { return {}; }
  End final_suspend() noexcept { return {}; }
  void unhandled_exception() { error_ = std::current_exception(); }
  [[nodiscard]] Promised* promised() const { return promised_.get(); }

 protected:
  Request make_request() { return promise_request(promised_); }

 private:
  std::shared_ptr<Promised> promised_;
  std::exception_ptr error_;
};

template <class Operation>
class Awaiter {
 public:
  Awaiter(RunIn place, Operation& operation) : place_{place}, operation_{operation} {}

  bool await_ready() { return operation_.test(); }
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> coroutine) {
    Promised* promised = nullptr;
    if constexpr (std::is_base_of_v<PromiseBase, Promise>)
      promised = coroutine.promise().promised();
    if (promised != nullptr) begin_await(*promised, request());
    request().then(place_, [this, coroutine, promised](Request& ended) {
      is_cancelled_ = promised != nullptr && end_await(*promised);
      request() = std::move(ended);
      coroutine.resume();
    });
  }
  auto await_resume() {
    if (is_cancelled_) throw Cancellation{};  // NOLINT(*-exception-baseclass)
    if constexpr (is_request<Operation>) {
      return operation_.wait();
    } else {
      return operation_.get();
    }
  }

 private:
  Request& request() {
    if constexpr (is_request<Operation>) {
      return operation_;
    } else {
      return Access::request(operation_);
    }
  }

  RunIn place_;
  Operation& operation_;
  bool is_cancelled_ = false;
};

struct RequestPromise : PromiseBase {
  Request get_return_object() { return make_request(); }
  void return_void() {}
};

template <class T>
struct FuturePromise : PromiseBase {
  Future<T> get_return_object() { return {slot, make_request()}; }
  void return_value(T value) { slot->emplace(std::move(value)); }

  Slot<T> slot = std::make_shared<std::optional<T>>();
};

}  // namespace detail

/// `co_await` gives a request's `Status` or a future's value, or throws. If the operation has yet
/// to end, the coroutine goes on in an engine thread.
template <class Operation>
  requires detail::is_operation<std::remove_reference_t<Operation>>
auto operator co_await(Operation&& operation) {
  return detail::Awaiter{RunIn::engine, operation};
}

/// For `co_await`, to choose where the coroutine goes on.
template <class Operation>
  requires detail::is_operation<std::remove_reference_t<Operation>>
[[nodiscard]] auto resume_in(RunIn place, Operation&& operation) {
  return detail::Awaiter{place, operation};
}

}  // namespace weft

template <class... Parameters>
struct std::coroutine_traits<weft::Request, Parameters...> {
  using promise_type = weft::detail::RequestPromise;
};
template <class T, class... Parameters>
struct std::coroutine_traits<weft::Future<T>, Parameters...> {
  using promise_type = weft::detail::FuturePromise<T>;
};

namespace weft::detail {

template <class First>
struct Chain {
  using Given = decltype(std::declval<Awaiter<First>>().await_resume());

  template <class Next>
  static auto make(First first, Next next) {
    if constexpr (std::invocable<Next&, Given>) {
      return link(std::move(first), std::move(next));
    } else if constexpr (std::invocable<Next&>) {
      return link(std::move(first), [next = std::move(next)](Given) mutable { return next(); });
    } else {
      static_assert(never<Next>,
                    "weft: and_then takes a function of nothing, or of the request's weft::Status "
                    "or the future's value");
    }
  }

 private:
  template <class Next>
  static auto link(First first, Next next) {
    using Result = std::decay_t<std::invoke_result_t<Next&, Given>>;
    if constexpr (std::is_void_v<Result> || is_request<Result>) {
      return run<Request, Result>(std::move(first), std::move(next));
    } else {
      using Whole = std::conditional_t<is_operation<Result>, Result, Future<Result>>;
      return run<Whole, Result>(std::move(first), std::move(next));
    }
  }

#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"  // GCC blames the frame for holding a lambda
#endif
  template <class Whole, class Result, class Next>
  static Whole run(First first, Next next) {
    Given given = co_await first;
    if constexpr (std::is_void_v<Result>) {
      next(std::move(given));
    } else if constexpr (!is_operation<Result>) {
      co_return next(std::move(given));
    } else if constexpr (Result second = next(std::move(given)); is_request<Result>) {
      co_await second;
    } else {
      co_return co_await second;
    }
  }
#pragma GCC diagnostic pop
};

}  // namespace weft::detail
