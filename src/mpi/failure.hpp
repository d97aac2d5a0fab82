// Raising the MPI error classes that `Errc` lacks, and the checks that all chapters share.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace weft::mpi {

class ErrorTarget;
using impl::fail;

#ifdef MPIX_ERR_REVOKED
inline constexpr int process_failed = MPIX_ERR_PROC_FAILED;
inline constexpr int process_failed_pending = MPIX_ERR_PROC_FAILED_PENDING;
inline constexpr int communicator_revoked = MPIX_ERR_REVOKED;
#else  // the standard ABI has no classes for fault tolerance
inline constexpr int process_failed = MPI_ERR_PROC_ABORTED;
inline constexpr int process_failed_pending = MPI_ERR_PENDING;
inline constexpr int communicator_revoked = MPI_ERR_COMM;
#endif

struct Failure : std::runtime_error {
  Failure(int error_code, const std::string& cause, std::shared_ptr<ErrorTarget> on = {})
      : std::runtime_error{cause}, code{error_code}, target{std::move(on)} {}

  /// An error class, or a code from the program's callback.
  int code;
  /// Whose handler hears of it, where that is not among the call's arguments.
  std::shared_ptr<ErrorTarget> target;
  /// The call returns `code` itself, and not a new code that carries the text.
  bool is_verbatim = false;
};

[[noreturn, gnu::cold]] void throw_failure(int error_class, const std::string& cause);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(int error_class,
                                                 fmt::format_string<Args...> format, Args... args) {
  throw_failure(error_class, fmt::format(format, std::move(args)...));
}

/// Fails with the code that one of the program's callbacks returned, unless that is success.
void check_callback(int code, const char* callback);

/// What the exception that is being handled means to MPI.
[[gnu::cold]] Failure current_failure();

/// Runs `work`, whose errors go to the handler of an object that is not among the call's arguments.
template <class Work>
void raising_on(const std::shared_ptr<ErrorTarget>& target, Work work) try {
  work();
} catch (const std::exception&) {
  Failure failure = current_failure();
  failure.target = target;
  throw failure;
}

/// Names an argument in an error, at no cost until there is one.
class Argument {
 public:
  constexpr Argument(const char* name) : parameters_{name} {}
  /// One of a list of parameter declarations.
  constexpr Argument(const char* parameters, int index) : parameters_{parameters}, index_{index} {}

  [[nodiscard]] std::string_view name() const;

 private:
  const char* parameters_;
  int index_ = 0;
};

[[noreturn, gnu::cold]] void fail_null(Argument argument);
[[noreturn, gnu::cold]] void fail_negative(int error_class, Argument argument, MPI_Count value);

template <class T>
T* not_null(T* pointer, Argument argument) {
  if (pointer == nullptr) [[unlikely]] {
    fail_null(argument);
  }
  return pointer;
}

inline std::size_t not_negative(MPI_Count value, Argument argument,
                                int error_class = MPI_ERR_COUNT) {
  if (value < 0) [[unlikely]] {
    fail_negative(error_class, argument, value);
  }
  return static_cast<std::size_t>(value);
}

/// An array argument, which may be null only if it is empty.
template <class T>
std::span<T> array_of(T* array, std::size_t length, Argument argument) {
  return {length == 0 ? array : not_null(array, argument), length};
}

/// A size for the caller, or MPI_UNDEFINED if it does not fit.
template <class Count>
Count count_or_undefined(std::size_t value) {
  constexpr auto most = static_cast<std::size_t>(std::numeric_limits<Count>::max());
  return value > most ? MPI_UNDEFINED : static_cast<Count>(value);
}

/// Writes as much of `text` as fits in `room` bytes with its terminator, and gives that length.
int write_text(std::string_view text, char* to, std::size_t room, Argument argument);

}  // namespace weft::mpi

template <>
struct fmt::formatter<weft::mpi::Argument> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(const weft::mpi::Argument& argument, fmt::format_context& context) const {
    return fmt::format_to(context.out(), "{}", argument.name());
  }
};
