#pragma once

#include <weft/detail/access.hpp>
#include <weft/export.hpp>
#include <weft/types.hpp>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace weft {

namespace impl {
struct Request;
}

class Request;

/// Where a callback runs.
enum class RunIn : unsigned char {
  engine,    ///< on a thread of Weft's, as soon as the operation has ended
  progress,  ///< on the program's thread, in its next call of `progress()`
};

namespace detail {

/// Unlike `std::function`, it can hold a callback that owns its buffers.
struct Continuation {
  virtual ~Continuation() = default;
  virtual void run(Request& ended) = 0;
};

template <class Callback>
struct ContinuationOf final : Continuation {
  explicit ContinuationOf(Callback&& given) : callback{std::move(given)} {}
  void run(Request& ended) override { callback(ended); }
  Callback callback;
};

/// What a request keeps for its operation, and what the wait or test that sees it succeed does.
struct Epilogue {
  virtual ~Epilogue() = default;
  virtual void run(const Status& /*status*/) {}

  /// It runs first.
  std::unique_ptr<Epilogue> earlier;
};

/// What `and_then` does. <weft/future.hpp> defines it.
template <class First>
struct Chain;

/// A limit of any length, which may be negative, within the clock's range.
template <class Count, class Period>
constexpr std::chrono::nanoseconds clamp_limit(std::chrono::duration<Count, Period> limit) {
  constexpr std::chrono::years longest{100};
  const std::chrono::duration<double> seconds = limit;
  if (seconds >= longest) return longest;
  return seconds.count() > 0 ? std::chrono::ceil<std::chrono::nanoseconds>(limit)
                             : std::chrono::nanoseconds{};
}

struct RequestState {
  /// Also null while active, for a send that went at once.
  impl::Request* core = nullptr;
  /// The call that made it, for errors.
  const char* call = "Request";
  Status status{};
  /// How many exceptions were in flight when it was made.
  int exceptions = 0;
  bool active = false;
  bool persistent = false;
  bool is_coroutine = false;
  bool has_run_epilogue = false;
  std::unique_ptr<Epilogue> epilogue{};
};

}  // namespace detail

/// An operation that runs in the background. Its buffers must be left alone while it is active.
class WEFT_EXPORT Request {
 public:
  /// Not active.
  Request() = default;
  Request(Request&& other) noexcept : state_{std::exchange(other.state_, {})} {}
  /// Ends this request as the destructor does.
  Request& operator=(Request&& other) noexcept {
    Request replaced{std::move(other)};
    std::swap(state_, replaced.state_);
    return *this;
  }
  /// Waits, and aborts the job if the operation failed. If an exception is unwinding it, it cancels
  /// first and drops the error.
  ~Request() {
    if (state_.core != nullptr || state_.epilogue) release();
  }

  /// True from the start of the operation until a wait or a test has reported its end.
  [[nodiscard]] bool active() const { return state_.active; }
  /// What the last completed operation found.
  [[nodiscard]] Status status() const { return state_.status; }

  /// Returns once the operation has ended, or throws its error. Either way it is no longer active.
  Status wait();
  /// As `wait`, but returns false rather than block.
  [[nodiscard]] bool test();
  /// As `wait`, but returns false once `limit` has passed. The operation then goes on.
  template <class Count, class Period>
  [[nodiscard]] bool wait_for(std::chrono::duration<Count, Period> limit) {
    return wait_at_most(detail::clamp_limit(limit));
  }
  /// Withdraws a send or a receive that is not yet matched. `wait().cancelled` says if it was.
  void cancel();
  /// Runs a persistent request, which must not be active, once more.
  void start();
  /// Gives an active request to `callback`, which is called with it once the operation has ended.
  /// There `wait` returns its status at once, or throws its error. This object is left empty.
  /// The callback may start any nonblocking operation. If it throws, the job is aborted.
  template <class Callback>
  void then(RunIn place, Callback callback) {
    if constexpr (std::invocable<Callback&, Request&>) {
      continue_with(place, std::make_unique<detail::ContinuationOf<Callback>>(std::move(callback)));
    } else {
      static_assert(detail::never<Callback>,
                    "weft: write the callback as [](weft::Request& ended) { ended.wait(); ... }");
    }
  }
  /// Calls `next`, with the `Status` if it takes one, once this operation has succeeded. Gives a
  /// request for both, or a `Future` if `next` gives a value. This object is left empty.
  template <class Next, class Self = Request>
  [[nodiscard]] auto and_then(Next next) {
    return detail::Chain<Self>::make(std::move(*this), std::move(next));
  }

 private:
  friend detail::Access;

  void continue_with(RunIn place, std::unique_ptr<detail::Continuation> continuation);
  bool wait_at_most(std::chrono::nanoseconds limit);
  void release() noexcept;

  detail::RequestState state_;
};

namespace detail {

inline Request with_epilogue(Request request, std::unique_ptr<Epilogue> epilogue) {
  RequestState& state = Access::state(request);
  epilogue->earlier = std::move(state.epilogue);
  state.epilogue = std::move(epilogue);
  return request;
}

}  // namespace detail

WEFT_EXPORT void start_all(std::span<Request> requests);
/// Ends all of them, and only then throws the first error.
WEFT_EXPORT void wait_all(std::span<Request> requests);
/// As `wait_all` if all have ended. If not, it returns false and all stay active.
[[nodiscard]] WEFT_EXPORT bool test_all(std::span<Request> requests);
/// Ends one active request and returns its index; nothing if none is active.
WEFT_EXPORT std::optional<std::size_t> wait_any(std::span<Request> requests);
/// As `wait_any`, but returns nothing rather than block.
[[nodiscard]] WEFT_EXPORT std::optional<std::size_t> test_any(std::span<Request> requests);

/// Moves all work along once, runs the `RunIn::progress` callbacks that are due, and says how many.
WEFT_EXPORT std::size_t progress();
/// For `poll` or `epoll`: readable while `progress()` has a callback to run. Do not read or close
/// it.
[[nodiscard]] WEFT_EXPORT int progress_descriptor();

}  // namespace weft
