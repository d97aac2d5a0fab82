// What the parts of the tools interface share. Its functions give error codes, and call no handler.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/setting_reader.hpp"
#include "mpi/entry.hpp"
#include "trace/counters.hpp"

namespace weft::mpi::tools {

/// Ends a function of the tools interface with this code.
struct Refusal {
  int code;
};

inline void require(bool holds, int code) {
  if (!holds) throw Refusal{code};
}

/// What a pointer that must not be null points to.
template <class T>
T& required(T* pointer) {
  require(pointer != nullptr, MPI_T_ERR_INVALID);
  return *pointer;
}

/// For a result that the caller need not ask for.
template <class T>
void give(T* result, std::type_identity_t<T> value) {
  if (result != nullptr) *result = value;
}

/// `length` comes in as the buffer's, and goes out as the string's with its terminator.
void give_string(std::string_view text, char* buffer, int* length);

const auto& item_at(const auto& items, int index) {
  require(index >= 0 && std::cmp_less(index, items.size()), MPI_T_ERR_INVALID_INDEX);
  return items[index];
}

int index_where(const auto& items, const auto& is_wanted) {
  const auto found = std::ranges::find_if(items, is_wanted);
  require(found != items.end(), MPI_T_ERR_INVALID_NAME);
  return static_cast<int>(found - items.begin());
}

/// Handles are numbers that are never used again, so one that was freed is refused.
inline std::uintptr_t last_handle = 1;  // the standard ABI's MPI_T_PVAR_ALL_HANDLES

template <class Handle, class Object, int invalid>
class Handles {
 public:
  Handle add(Object object) {
    return objects_.emplace(reinterpret_cast<Handle>(++last_handle), std::move(object))
        .first->first;
  }
  Object& at(Handle handle) {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), invalid);
    return found->second;
  }
  void free(Handle& handle) {
    require(objects_.erase(handle) != 0, invalid);
    handle = nullptr;
  }
  auto& all() { return objects_; }

 private:
  std::map<Handle, Object> objects_;
};

/// A handle of a performance variable.
struct Meter {
  const impl::CounterRow* row = nullptr;
  /// Up to the last start or stop.
  std::uint64_t value = 0;
  /// The process's counter at that start. Nothing while it is stopped.
  std::optional<std::uint64_t> started_at;
  /// Keeps the counters going while it is started.
  std::unique_ptr<impl::Profiling> profiling;
};

using MeterSession = Handles<MPI_T_pvar_handle, Meter, MPI_T_ERR_INVALID_HANDLE>;

struct State {
  std::mutex mutex;
  int initializations = 0;
  /// As at the first initialisation, since what is said of a variable must not change.
  std::vector<impl::SettingRow> settings;
  bool were_settings_fixed = false;
  /// Indices of settings.
  Handles<MPI_T_cvar_handle, int, MPI_T_ERR_INVALID_HANDLE> controls;
  Handles<MPI_T_pvar_session, MeterSession, MPI_T_ERR_INVALID_SESSION> sessions;
};

State& state();

/// Runs `work` with the state locked, and gives its error code.
int with_state(const auto& work) try {
  const std::lock_guard lock{state().mutex};
  work();
  return MPI_SUCCESS;
} catch (const Refusal& refusal) {
  return refusal.code;
} catch (const std::bad_alloc&) {
  return MPI_T_ERR_MEMORY;
} catch (const std::exception&) {
  return MPI_T_ERR_INVALID;
}

/// The same, once the interface is initialised.
int when_initialized(const auto& work) {
  return with_state([&] {
    require(state().initializations != 0, MPI_T_ERR_NOT_INITIALIZED);
    work();
  });
}

}  // namespace weft::mpi::tools

/// Defines a function of the initialised interface, whose parameters are those in mpi.h.
#define WEFT_MPI_TOOL(name, ...)                                                             \
  static void name##_body(__VA_ARGS__);                                                      \
  WEFT_MPI_SYMBOL(name, BOOST_PP_VARIADIC_SIZE(__VA_ARGS__)) {                               \
    return when_initialized(                                                                 \
        [&] { name##_body(BOOST_PP_ENUM_PARAMS(BOOST_PP_VARIADIC_SIZE(__VA_ARGS__), c)); }); \
  }                                                                                          \
  static void name##_body(__VA_ARGS__)
