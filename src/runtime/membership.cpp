#include "runtime/membership.hpp"

#include <mutex>

#include "base/error.hpp"
#include "comm/job_state.hpp"
#include "watchdog/watchdog.hpp"

namespace weft::impl {
namespace {

std::mutex membership_mutex;
bool has_unused_membership = false;

}  // namespace

void join_job(Callers callers) {
  const std::lock_guard lock{membership_mutex};
  if (memberships == 0) {
    if (the_launcher != nullptr) fail(Errc::unsupported, "this process has already left its job");
    start_up();
  }
  if (callers == Callers::concurrent) {
    job_state().contexts.allow_threads();
    job_state().is_threaded = true;
    job_state().watchdog->monitor().allow_concurrent_calls();
    job_state().contexts.engine().allow_user_code();
  }
  set_idle(false);
  ++memberships;
}

void leave_job() {
  const std::lock_guard lock{membership_mutex};
  if (memberships == 1) shut_down();
  if (memberships == 2 && has_unused_membership) set_idle(true);
  --memberships;
}

void set_membership_unused(bool is_unused) {
  const std::lock_guard lock{membership_mutex};
  has_unused_membership = is_unused;
  if (is_unused && memberships == 1) set_idle(true);
}

}  // namespace weft::impl
