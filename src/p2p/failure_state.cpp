#include "p2p/failure_state.hpp"

#include <limits>

#include "base/error.hpp"

namespace weft::impl {

void FailureState::watch(const Group& members, CommunicatorKey key) {
  const std::lock_guard lock{mutex_};
  members_ = &members;
  key_ = key;
  error_ = nullptr;
  sound_at_ = unrevoked_at_ = 0;
}

void FailureState::set(std::exception_ptr error) {
  const std::lock_guard lock{mutex_};
  error_ = std::move(error);
  sound_at_ = std::numeric_limits<std::size_t>::max();
}

std::exception_ptr FailureState::look() const {
  const std::size_t failures = count_failures();
  if (is_revoked()) {
    return std::make_exception_ptr(Error{Errc::revoked, "the communicator has been revoked"});
  }
  const std::lock_guard lock{mutex_};
  if (!error_ && members_ != nullptr) error_ = loss_among(*members_);
  if (!error_) sound_at_ = failures;
  return error_;
}

void FailureState::throw_any() const {
  if (const std::exception_ptr failure = look()) std::rethrow_exception(failure);
}

bool FailureState::look_for_revocation() const {
  const std::size_t revocations = processes().count_revocations();
  const std::lock_guard lock{mutex_};
  if (processes().is_revoked(key_)) return true;
  unrevoked_at_ = revocations;
  return false;
}

}  // namespace weft::impl
