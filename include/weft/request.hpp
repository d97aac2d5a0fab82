#pragma once

#include <weft/detail/access.hpp>
#include <weft/export.hpp>
#include <weft/types.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <utility>

namespace weft {

namespace impl {
struct Request;
}

namespace detail {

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

 private:
  friend detail::Access;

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

}  // namespace weft
