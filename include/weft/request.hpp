#pragma once

#include <weft/detail/access.hpp>
#include <weft/export.hpp>
#include <weft/types.hpp>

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
    if (state_.core != nullptr) release();
  }

  /// True from the start of the operation until a wait or a test has reported its end.
  [[nodiscard]] bool active() const { return state_.active; }
  /// What the last completed operation found.
  [[nodiscard]] Status status() const { return state_.status; }

  /// Returns once the operation has ended, or throws its error. Either way it is no longer active.
  Status wait();
  /// As `wait`, but returns false rather than block.
  [[nodiscard]] bool test();
  /// Withdraws a send or a receive that is not yet matched. `wait().cancelled` says if it was.
  void cancel();
  /// Runs a persistent request, which must not be active, once more.
  void start();
  /// Gives an active request to `callback`, which is called with it once the operation has ended.
  /// There `wait` returns its status at once, or throws its error. This object is left empty.
  /// The callback may start any nonblocking operation. If it throws, the job is aborted.
  template <std::invocable<Request&> Callback>
  void then(RunIn place, Callback callback) {
    continue_with(place, std::make_unique<detail::ContinuationOf<Callback>>(std::move(callback)));
  }

 private:
  friend detail::Access;

  void continue_with(RunIn place, std::unique_ptr<detail::Continuation> continuation);
  void release() noexcept;

  detail::RequestState state_;
};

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
