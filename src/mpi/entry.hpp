// Defines an MPI function once, and gets from that its PMPI_ name, its large-count form, the
// checks on its arguments and the handling of its errors:
//
//   WEFT_MPI(MPI_Comm_rank, Comm& comm, int& rank) { rank = comm.core().rank(); }
//
// The C parameters are those in mpi.h. The definition may take each as it is, or as:
//
//   T&                 a pointer that must not be null
//   Object&            the handle of an object with a `table` (see `HandleTable`)
//   const Object*      the same, where the null handle is allowed
//   Rank, Tag          an `int` that may be one of MPI's special values
//   std::string_view   a C string
//   any class that is constructed from the C value and an `Argument`
//
// It reports an error by throwing. That goes to the handler of its first `ErrorTarget` parameter.
#pragma once

#include <mpi.h>

#include <boost/preprocessor/cat.hpp>
#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/size.hpp>

#include <atomic>
#include <concepts>
#include <exception>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "mpi/abi/abi.hpp"
#include "mpi/failure.hpp"
#include "trace/call_history.hpp"
#include "trace/caller.hpp"

namespace weft::mpi {

/// Of the world model alone.
enum class Phase { before_init, running, finalized };
inline constinit std::atomic<Phase> phase{Phase::before_init};

/// One for the world model while it runs, and one for each session.
inline constinit std::atomic<int> open_models{0};

inline bool is_running() { return open_models.load(std::memory_order_relaxed) != 0; }

/// When a function may be called.
enum class When : bool { running, any_time };

[[noreturn, gnu::cold]] void fail_not_running();

/// Hands the exception that is being handled to an error handler, and gives its error code.
/// `target` is null for a call that concerns no object, or an invalid one.
[[gnu::cold]] int report_error(const char* call, ErrorTarget* target);

/// Runs `work` as the MPI function `call`. `find_target` is asked only after an error.
template <When when = When::running, class Work, class FindTarget>
[[gnu::always_inline]] inline int guard(const char* call, Work work, FindTarget find_target) {
  try {
    const impl::InCall in_call{impl::Activity::mpi_call,
                               {call, impl::take_caller(__builtin_return_address(0))}};
    if (when == When::running && !is_running()) [[unlikely]] {
      fail_not_running();
    }
    work();
    return MPI_SUCCESS;
  } catch (const std::exception&) {
    return report_error(call, find_target());
  }
}

template <When when = When::running, class Work>
[[gnu::always_inline]] inline int guard(const char* call, Work work) {
  return guard<when>(call, work, [] { return nullptr; });
}

template <class To, class From>
[[gnu::always_inline]] inline To convert(From value, [[maybe_unused]] Argument argument) {
  using Object = std::remove_cvref_t<std::remove_pointer_t<To>>;
  if constexpr (requires { Object::table; }) {
    if constexpr (std::is_reference_v<To>) {
      return Object::table.at(value, argument);
    } else {
      return Object::table.is_null(value) ? nullptr : &Object::table.at(value, argument);
    }
  } else if constexpr (std::is_reference_v<To>) {
    return *static_cast<std::remove_reference_t<To>*>(not_null(value, argument));
  } else if constexpr (std::same_as<To, Rank>) {
    return abi::to_rank(value);
  } else if constexpr (std::same_as<To, Tag>) {
    return abi::to_tag(value);
  } else if constexpr (std::same_as<To, std::string_view>) {
    return not_null(value, argument);
  } else if constexpr (std::is_class_v<To> && !std::same_as<To, From>) {
    return To{value, argument};
  } else {
    return value;
  }
}

template <class To, class From>
[[gnu::always_inline]] inline void consider_target([[maybe_unused]] From value,
                                                   [[maybe_unused]] ErrorTarget*& target) {
  using Object = std::remove_cvref_t<To>;
  if constexpr (std::is_reference_v<To> && std::is_convertible_v<Object*, ErrorTarget*>) {
    if (target == nullptr) target = Object::table.find(value);
    if constexpr (requires { Object::default_target(); }) {
      if (target == nullptr) target = Object::default_target().get();
    }
  }
}

template <When when, auto body, class... To, int... index, class... From>
[[gnu::always_inline]] inline int enter(const char* call, const char* parameters, void (*)(To...),
                                        std::integer_sequence<int, index...>, From... value) {
  return guard<when>(
      call,
      [&]() __attribute__((always_inline)) { body(convert<To>(value, {parameters, index})...); },
      [&]() __attribute__((always_inline)) {
        ErrorTarget* target = nullptr;
        (consider_target<To>(value, target), ...);
        return target;
      });
}

template <When when, auto body, class... From>
[[gnu::always_inline]] inline int enter(const char* call, const char* parameters, From... value) {
  return enter<when, body>(call, parameters, body,
                           std::make_integer_sequence<int, sizeof...(From)>{}, value...);
}

template <std::size_t index, class... Parameters>
std::tuple_element_t<index, std::tuple<Parameters...>> parameter_of(int (*)(Parameters...));

}  // namespace weft::mpi

/// The name in the core library, such as weft_mpich_MPI_Send, to which abi/stubs.cpp jumps.
#define WEFT_MPI_PRIVATE(name) BOOST_PP_CAT(WEFT_ABI_PREFIX, name)

/// Starts the definition of a function that needs no conversions and cannot fail, or that calls
/// `guard` itself. The first declaration has the compiler compare it with that in mpi.h.
#define WEFT_MPI_PLAIN(type, name, ...) \
  extern "C" type name(__VA_ARGS__);    \
  extern "C" WEFT_EXPORT type WEFT_MPI_PRIVATE(name)(__VA_ARGS__)

#define WEFT_MPI_PARAMETER(z, index, name) decltype(parameter_of<index>(::name)) c##index

/// Starts the C function `name`, whose `arity` parameters are called c0, c1 and so on.
#define WEFT_MPI_SYMBOL(name, arity) \
  WEFT_MPI_PLAIN(int, name, BOOST_PP_ENUM(arity, WEFT_MPI_PARAMETER, name))

#define WEFT_MPI_ENTRY(when, name, body, ...)                                               \
  WEFT_MPI_SYMBOL(name, BOOST_PP_VARIADIC_SIZE(__VA_ARGS__)) {                              \
    return enter<when, body>(#name, #__VA_ARGS__,                                           \
                             BOOST_PP_ENUM_PARAMS(BOOST_PP_VARIADIC_SIZE(__VA_ARGS__), c)); \
  }

#define WEFT_MPI_WHEN(when, name, ...)                 \
  static inline void name##_body(__VA_ARGS__);         \
  WEFT_MPI_ENTRY(when, name, name##_body, __VA_ARGS__) \
  static inline void name##_body(__VA_ARGS__)

#define WEFT_MPI(name, ...) WEFT_MPI_WHEN(When::running, name, __VA_ARGS__)

/// For a function that may also be called before MPI_Init and after MPI_Finalize.
#define WEFT_MPI_ANY_TIME(name, ...) WEFT_MPI_WHEN(When::any_time, name, __VA_ARGS__)

/// Also defines `name`_c. The definition takes counts as `Count` (int or MPI_Count), and positions
/// in bytes as `Offset` (MPI_Aint or MPI_Count).
#define WEFT_MPI_COUNTED(name, ...)                                                         \
  template <class Count, class Offset>                                                      \
  [[gnu::always_inline]] static inline void name##_body(__VA_ARGS__);                       \
  WEFT_MPI_ENTRY(When::running, name, (name##_body<int, MPI_Aint>), __VA_ARGS__)            \
  WEFT_MPI_ENTRY(When::running, name##_c, (name##_body<MPI_Count, MPI_Count>), __VA_ARGS__) \
  template <class Count, class Offset>                                                      \
  static inline void name##_body(__VA_ARGS__)

/// Exports the function `current`, defined earlier in the file, under an old name too.
#define WEFT_MPI_OLD_NAME(name, current)                         \
  extern "C" WEFT_EXPORT decltype(::name) WEFT_MPI_PRIVATE(name) \
      __attribute__((alias(BOOST_PP_STRINGIZE(WEFT_MPI_PRIVATE(current)))))

#define WEFT_MPI_HANDLE_AS_INTEGER(prefix, Handle, to, from)                         \
  WEFT_MPI_PLAIN(int, prefix##to, Handle handle) { return abi::to_integer(handle); } \
  WEFT_MPI_PLAIN(Handle, prefix##from, int handle) { return abi::from_integer<Handle>(handle); }

/// Defines the conversions of each kind of handle to `int` and back, with these suffixes.
#define WEFT_MPI_HANDLES_AS_INTEGERS(to, from)                         \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Comm, MPI_Comm, to, from)             \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Errhandler, MPI_Errhandler, to, from) \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_File, MPI_File, to, from)             \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Group, MPI_Group, to, from)           \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Info, MPI_Info, to, from)             \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Message, MPI_Message, to, from)       \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Op, MPI_Op, to, from)                 \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Request, MPI_Request, to, from)       \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Session, MPI_Session, to, from)       \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Type, MPI_Datatype, to, from)         \
  WEFT_MPI_HANDLE_AS_INTEGER(MPI_Win, MPI_Win, to, from)
