// How the ranks of a file talk, on the file's own communicator.
#pragma once

#include <exception>
#include <vector>

#include "base/backoff.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/common_error.hpp"

namespace weft::impl::io {

namespace tags {
inline constexpr Tag runs{0};
inline constexpr Tag data{1};
inline constexpr Tag forwarded_call{2};
inline constexpr Tag forwarded_data{3};
inline constexpr Tag forwarded_reply{4};
}  // namespace tags

/// Whether some of the ranks share no memory.
bool has_network(const Communicator& communicator);

template <class T>
View view_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return View::of(&value, sizeof value);
}

/// The error that `work` throws, or null.
std::exception_ptr attempt(const auto& work) try {
  work();
  return nullptr;
} catch (const std::exception&) {
  return std::current_exception();
}

/// As `share_outcome`, and fails unless all ranks give the same value for this argument.
void agree_on(Communicator& communicator, const std::exception_ptr& error, std::int64_t value,
              const char* argument);

/// A rank that hears of a loss leaves its call, so these waits fail once any rank is lost.
void await(Communicator& communicator, Condition done, const char* what);
/// Takes null too.
Status await(Request* request);

/// Requests in flight. Those that an exception leaves behind are cancelled and seen to their end.
class Requests {
 public:
  Requests() = default;
  ~Requests();
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;

  /// Takes null too.
  void add(Request* request);
  void await_all();
  /// For a thread that is about to wait for storage.
  void leave_to_engine();

 private:
  std::vector<Request*> open_;
};

}  // namespace weft::impl::io
