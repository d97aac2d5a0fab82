#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <span>
#include <string_view>

#include "api/fixture.hpp"
#include "support/absence.hpp"
#include "support/placement.hpp"

namespace weft::test {

inline bool is_set(const char* variable, std::string_view value) {
  const char* const found = std::getenv(variable);
  return found != nullptr && found == value;
}

/// So many ints are too long for any packet.
inline constexpr int many = 100'000;

template <class Range>
Ints as_ints(const Range& values) {
  return {values.begin(), values.end()};
}

/// What callbacks have noted, on whichever threads.
template <class T>
class Notes {
 public:
  void add(T note) {
    const std::lock_guard lock{mutex_};
    notes_.push_back(std::move(note));
  }
  std::vector<T> all() const {
    const std::lock_guard lock{mutex_};
    return notes_;
  }
  /// Calls nothing of the library.
  [[nodiscard]] bool reach(std::size_t count) const {
    return eventually([&] { return all().size() >= count; });
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> notes_;
};

class Lending : public Api {
 protected:
  // A blocking collective in a node takes no lock, so ThreadSanitizer would not see that it orders
  // this thread and the engine by way of the other ranks. A request takes one.
  void meet() const { world.ibarrier().wait(); }

  /// Gives `own` to the previous rank, and returns that of the next.
  template <class T>
  T of_next(T own) const {
    T theirs;
    world.exchange(own, previous, theirs, next);
    return theirs;
  }
  template <class T>
  std::vector<T> of_all(T own) const {
    std::vector<T> all(ranks);
    world.iallgather(own, all).wait();
    return all;
  }

  static bool is_all_network() {
    return is_set("WEFT_TRANSPORT", "tcp") || is_set("WEFT_TRANSPORT", "fabric");
  }
  [[nodiscard]] bool has_network() const {
    return is_all_network() || std::ssize(ranks_beside(me, ranks)) != ranks;
  }
  [[nodiscard]] bool can_register() const { return has_network() && is_on_libfabric(); }
  [[nodiscard]] bool shares_memory(int one, int other) const {
    return !is_all_network() && std::ranges::count(ranks_beside(one, ranks), other) != 0;
  }
  /// Of a long transfer that `maker` makes with private memory of `owner`.
  [[nodiscard]] Route route_between(int maker, int owner) const {
    if (maker == owner) return Route::own_process;
    if (!shares_memory(maker, owner)) return is_on_libfabric() ? Route::network : Route::packets;
    const bool is_denied = ::process_vm_readv(::getpid(), nullptr, 0, nullptr, 0, 0) != 0;
    return is_denied || is_set("WEFT_SINGLE_COPY", "never") ? Route::packets : Route::cross_memory;
  }
  [[nodiscard]] Route usual_route() const { return route_between(me, next); }
};

inline Route finished(Transfer transfer) {
  transfer.wait();
  return transfer.route();
}

}  // namespace weft::test
