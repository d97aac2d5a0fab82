#include "base/log.hpp"
#include "base/running_time.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/calls/requests.hpp"
#include "comm/collective_logging.hpp"
#include "comm/context_id_allocation.hpp"
#include "comm/job.hpp"
#include "comm/job_state.hpp"
#include "comm/recovery.hpp"
#include "data/copier.hpp"
#include "process/process_table.hpp"
#include "runtime/job_records.hpp"
#include "runtime/network.hpp"
#include "runtime/stages.hpp"
#include "watchdog/watchdog.hpp"
#include "zero_copy/dispatcher.hpp"

namespace weft::impl {
namespace {

/// Runs callbacks until `done` holds and no more are owed.
void serve_until(Condition done) {
  Callbacks& callbacks = job_state().contexts.callbacks();
  wait_until([&] {
    while (callbacks.has_ready(CallbackPlace::progress)) callbacks.run(CallbackPlace::progress);
    return done() && !callbacks.has_owed();
  });
}

/// Gives up if a rank has departed.
bool serve_ranks_until(Condition done) {
  serve_until([&] { return done() || processes().count_departures() != 0; });
  return done();
}

bool finish_together(Request& request) {
  if (!serve_ranks_until([&] { return is_complete(request); })) return false;
  wait_and_finish(request);
  return true;
}

/// The sender of a matched receive may be writing into the buffer.
bool is_matched_receive(const Request& request) {
  return request.kind == Request::Kind::receive && request.remaining != 0;
}

/// Whether only shut-down is left to wait for this request.
bool is_left_behind(const Request& request) {
  return is_matched_receive(request) ||
         (request.is_abandoned && request.kind != Request::Kind::receive);
}

/// Waits for the requests that are now `is_open` to end, but not for those of departed peers.
void finish_requests(bool (*is_open)(const Request&)) {
  const auto has_ended = [&](const Request& request) {
    return request.state == Request::State::unused || !is_open(request) ||
           (request.kind != Request::Kind::file && !request.task &&
            processes().has_departed(request.peer));
  };
  for (const std::unique_ptr<Context>& context : job_state().contexts.each()) {
    std::unique_lock lock{context->lock()};
    std::vector<Request*> open = context->requests().list_taken();
    lock.unlock();
    serve_until([&] {
      const auto entered = context->enter();
      while (!open.empty() && has_ended(*open.back())) open.pop_back();
      return open.empty();
    });
  }
}

// The sum outlives a wait that is given up, since its request may still write to it.
std::optional<std::uint64_t> add_up(Communicator& ranks, std::uint64_t share) {
  static std::uint64_t sum;
  sum = share;
  return finish_together(begin_sum(ranks, sum, true)) ? std::optional{sum} : std::nullopt;
}

/// Null if a rank has departed.
Communicator* fresh_world() {
  JobState& job = job_state();
  // No other context-id allocation has this tag, since those of a one-rank parent send no messages.
  const AllocationTag allocation{.parent_id = job.alone->id(), .traffic = Traffic::setup};
  static auto& fresh =
      *new PendingCommunicator{start_allocation(*job.world, allocation, job.world->group())};
  const auto& [made, request] = fresh;
  return finish_together(*request) ? made.get() : nullptr;
}

/// Returns only if the ranks' collectives have matched, or need not. After a revocation, or a loss
/// in another job, each rank has given up at a call of its own.
bool settle_logs(Communicator& ranks) {
  JobState& job = job_state();
  const std::optional<std::uint64_t> balance =
      add_up(ranks, job.logs.close_all(*ranks.collective_state().log, current_call()));
  if (balance.value_or(0) == 0 || settings().checks == Settings::Checks::off)
    return balance.has_value();
  const std::optional<std::uint64_t> failures = add_up(ranks, count_failures());
  if (failures == 0 && ranks.rank() == 0) {
    job.watchdog->begin_audit();
    serve_until([&] { return !job.watchdog->is_auditing(); });
  }
  return failures.has_value();
}

// All ranks are leaving, so no call waits for a receive here. An RTS that is already in its
// shared-memory channel still meets a receive that was freed.
void stop_receiving() {
  poll();
  for (const std::unique_ptr<Context>& context : job_state().contexts.each()) {
    const auto entered = context->enter();
    context->p2p().stop_matching();
  }
  finish_requests(is_matched_receive);
}

void finish_callbacks() {
  serve_until([] { return true; });
}

/// Its I/O thread is still at work.
bool is_file_access(const Request& request) {
  return request.kind == Request::Kind::file && !is_complete(request);
}

bool has_sent_all(Context& context) {
  const auto entered = context.enter();
  return context.endpoints().has_sent_all();
}

void finish_sends(bool (*is_open)(const Request&)) {
  finish_requests(is_open);
  for (const std::unique_ptr<Context>& context : job_state().contexts.each()) {
    serve_until([&] { return has_sent_all(*context); });
  }
}

/// The job's final sums do not wait for requests with another job's processes.
bool is_left_with_guest(const Request& request) {
  const bool is_unwatched_send =
      request.kind == Request::Kind::send && (request.is_abandoned || request.observer != nullptr);
  return (is_unwatched_send || is_matched_receive(request)) && !processes().is_own(request.peer);
}

// Each rank serves its peers' transfers in the second sum, which also holds the rank until the
// watchdog's audit of the collective logs is over.
bool meet_on(Communicator* ranks) {
  if (ranks == nullptr || !settle_logs(*ranks)) return false;
  stop_receiving();
  return add_up(*ranks, 0).has_value();
}

// The last sums need a new communicator if the world is revoked, which fails the first sum on every
// rank. They also do if mismatched collectives may have run, since the ranks' counts of calls may
// differ.
bool meet_for_last_time() {
  job_state().monitor.note_leaving();
  if (processes().count_departures() != 0) return false;
  try {
    if (settings().checks == Settings::Checks::on) return meet_on(job_state().world.get());
  } catch (const Error& error) {
    if (error.code() != Errc::revoked) throw;
  }
  return meet_on(fresh_world());
}

// A launcher's fence would wait for the lost. The first agreement shows that no survivor needs more
// than its decision, and the second that all have that. But one who has left answers nobody, so the
// second is given up if a further loss holds it up.
void meet_survivors() {
  constexpr std::chrono::seconds patience{1};
  Communicator& world = *job_state().world;
  if (!finish_together(begin_last_agreement(world, 0))) return;
  Request& second = begin_last_agreement(world, 1);
  RunningTime waited;
  serve_until([&] {
    return (is_complete(second) && has_sent_all(world.context())) || waited.elapsed() > patience;
  });
  abandon(second);
}

/// After a loss, survivors skip the steps that need all ranks.
void unless_lost(const auto& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.code() != Errc::lost || !job_state().launcher.keeps_going()) throw;
  }
}

void log_timed_choice(const char* setting, const TimedChoice& choice) {
  const std::string shares = choice.describe();
  if (!shares.empty()) log_line("rank 0's long transfers by {}: {}", setting, shares);
}

void park_other_threads(JobState& job) {
  job.monitor.park_other_threads();
  // Entering a context orders what those threads did in it before what follows.
  for (const std::unique_ptr<Context>& context : job.contexts.each()) {
    const auto entered = context->enter();
  }
}

void leave_together(JobState& job) {
  const bool may_lose = job.launcher.keeps_going();
  if (the_network != nullptr) {
    park_other_threads(job);
    may_lose ? the_network->leave_by(meet_survivors, wait_until) : the_network->leave(wait_until);
  } else if (may_lose) {
    meet_survivors();
  }
}

}  // namespace

void set_idle(bool becomes_idle) {
  static bool is_idle = false;
  if (becomes_idle == is_idle) return;
  watchdog::Watchdog* const own_watchdog = job_state().watchdog.get();
  if (becomes_idle && own_watchdog != nullptr) finish_sends(is_left_behind);
  const bool is_in_ring = own_watchdog == nullptr || own_watchdog->set_idle(becomes_idle);
  // Ranks that cannot hear of the exit would wait for this rank for ever.
  job_state().launcher.set_idle(becomes_idle && is_in_ring);
  is_idle = becomes_idle;
}

void shut_down() {
  JobState& job = job_state();
  finish_callbacks();
  unless_lost([] { finish_requests(is_file_access); });
  lending::Dispatcher::close_all();
  if (processes().size() > job.launcher.size()) finish_sends(is_left_with_guest);
  // A rank gets here only after its receives, so this also sees abandoned sends to their end.
  bool have_all_come = true;
  unless_lost([&] { have_all_come = meet_for_last_time(); });
  if (!have_all_come) set_idle(true);
  job.contexts.engine().stop();
  if (job.self == 0) {
    log_timed_choice("WEFT_RENDEZVOUS", rendezvous_schemes);
    log_timed_choice("WEFT_COPY", copy_loops);
  }
  unless_lost([&] { end_records(have_all_come); });
  if (have_all_come) leave_together(job);
  hand_in_profile();
  job.watchdog->stop();
}

void resume() {
  JobState& job = job_state();
  job.monitor.note_return();
  job.contexts.engine().resume();
  job.watchdog->resume();
}

void suspend() {
  finish_callbacks();
  set_idle(true);
  job_state().contexts.engine().stop();
  job_state().watchdog->stop();
}

void close_network() {
  if (the_network != nullptr) the_network->close();
}

}  // namespace weft::impl
