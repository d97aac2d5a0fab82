#include "runtime/membership.hpp"

#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "base/error.hpp"
#include "base/settings.hpp"
#include "comm/construction.hpp"
#include "comm/job.hpp"
#include "runtime/stages.hpp"

namespace weft::impl {
namespace {

enum class Stage : std::uint8_t { outside, unjoined, joined, left, returned, closed };

std::mutex membership_mutex;
Stage stage = Stage::outside;
/// The process that has reached the launcher, which a forked child is not.
pid_t holder = 0;
bool has_unused_membership = false;
bool has_unjoined_communicators = false;
/// A start-up is not tried again. The error is never destroyed, since `exit` may need it.
const std::exception_ptr* failed_start = nullptr;

void start_with_others() {
  if (failed_start != nullptr) std::rethrow_exception(*failed_start);
  JobState* const unjoined = the_job_state;
  try {
    start_up();
  } catch (...) {
    failed_start = new std::exception_ptr{std::current_exception()};
    throw;
  }
  if (has_unjoined_communicators) job_state().contexts.pair_with(unjoined->contexts);
  stage = Stage::joined;
}

void join_unless_absent(std::optional<std::chrono::seconds> limit) {
  if (stage != Stage::unjoined && failed_start == nullptr) return;
  the_launcher->expect_absences(limit);
  start_with_others();
}

// Other ranks may be making a communicator without this one, and cannot start up without it.
void join_for_others_sake() try {
  join_unless_absent(settings().join_timeout);
} catch (const Error& error) {
  if (error.code() != Errc::lost) throw;
}

// The launcher's farewell is final, so it waits for the last moment at which a session may begin.
void close_at_exit(int /*status*/, void* /*unused*/) try {
  if (holder != ::getpid() || is_in_job()) return;
  const std::lock_guard lock{membership_mutex};
  if (std::exchange(stage, Stage::closed) == Stage::closed) return;
  close_network();
  the_launcher->leave();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): an exit has nobody to tell
}

void rejoin_at(const StorePlace& place) {
  if (place.self != the_launcher->self() || place.size != the_launcher->size()) {
    fail(Errc::unsupported,
         "this process is rank {} of {} for life, and cannot become rank {} of {}",
         the_launcher->self(), the_launcher->size(), place.self, place.size);
  }
  the_launcher->change_store(place.store);
}

void leave_for_now() {
  if (stage == Stage::unjoined) {
    set_idle(false);
    join_for_others_sake();
  }
  if (stage == Stage::joined) shut_down();
  if (stage == Stage::returned) suspend();
  if (stage != Stage::unjoined) stage = Stage::left;
  has_left_job = true;
  the_launcher->set_idle(true);
  // Each time, so that it runs before the exit handlers of libraries that were loaded meanwhile.
  if (::on_exit(close_at_exit, nullptr) != 0) throw std::bad_alloc{};
}

}  // namespace

void join_job(Callers callers, Joining joining, const StorePlace* given) {
  const std::lock_guard lock{membership_mutex};
  if (the_launcher == nullptr) {
    find_launcher(given);
    holder = ::getpid();
  } else if (given != nullptr) {
    rejoin_at(*given);
  }
  if (stage == Stage::closed || (stage == Stage::left && holder != ::getpid())) {
    fail(Errc::unsupported, "this process has already left its job");
  }
  if (memberships == 0 && has_left_job) the_launcher->set_idle(false);
  if (stage == Stage::left) {
    resume();
    stage = Stage::returned;
  }
  if (stage != Stage::outside) set_idle(false);
  // A job of one waits for nobody, and the parents of a spawned job wait for it.
  const bool is_now =
      joining == Joining::now || the_launcher->size() == 1 || the_launcher->parentage();
  if (is_now && stage < Stage::joined) start_with_others();
  if (stage == Stage::outside) {
    start_unjoined();
    stage = Stage::unjoined;
  }
  if (callers == Callers::concurrent) allow_concurrent_calls(job_state());
  ++memberships;
}

void require_joined() {
  const std::lock_guard lock{membership_mutex};
  join_unless_absent(std::nullopt);
}

CommunicatorPtr create_in_session(const Group& group, Tag tag) {
  std::unique_lock lock{membership_mutex};
  if (stage == Stage::unjoined && group.size() <= 1) {
    has_unjoined_communicators = true;
  } else {
    join_unless_absent(std::nullopt);
    lock.unlock();
  }
  return create_from_group(group, tag);
}

void leave_job() {
  const std::lock_guard lock{membership_mutex};
  if (memberships == 1) leave_for_now();
  if (memberships == 2 && has_unused_membership) set_idle(true);
  --memberships;
}

void set_membership_unused(bool is_unused) {
  const std::lock_guard lock{membership_mutex};
  has_unused_membership = is_unused;
  if (is_unused && memberships == 1) set_idle(true);
}

}  // namespace weft::impl
