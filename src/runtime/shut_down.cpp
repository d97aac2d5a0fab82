#include "base/log.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/calls/requests.hpp"
#include "comm/collective_logging.hpp"
#include "comm/context_id_allocation.hpp"
#include "comm/job.hpp"
#include "comm/job_state.hpp"
#include "data/copier.hpp"
#include "process/process_table.hpp"
#include "runtime/job_records.hpp"
#include "runtime/membership.hpp"
#include "runtime/network.hpp"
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

/// Null if a rank has departed. Where collectives that do not match may run, the ranks of the world
/// may have begun different numbers of them, and the world's next collective would never end.
Communicator* last_communicator() {
  JobState& job = job_state();
  if (settings().checks == Settings::Checks::on) return job.world.get();
  // No other context-id allocation has this tag, since those of a one-rank parent send no messages.
  const AllocationTag allocation{.parent_id = job.alone->id(), .traffic = Traffic::setup};
  static auto& fresh =
      *new PendingCommunicator{start_allocation(*job.world, allocation, job.world->group())};
  const auto& [made, request] = fresh;
  return finish_together(*request) ? made.get() : nullptr;
}

/// Returns only if the ranks' collectives have matched, or need not.
bool settle_logs(Communicator& ranks) {
  watchdog::Watchdog& own_watchdog = *job_state().watchdog;
  const std::optional<std::uint64_t> balance =
      add_up(ranks, own_watchdog.logs().close_all(*ranks.collective_state().log, current_call()));
  if (balance.value_or(0) != 0 && settings().checks != Settings::Checks::off && ranks.rank() == 0) {
    own_watchdog.begin_audit();
    serve_until([&] { return !own_watchdog.is_auditing(); });
  }
  return balance.has_value();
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

void finish_sends() {
  finish_requests(is_left_behind);
  for (const std::unique_ptr<Context>& context : job_state().contexts.each()) {
    serve_until([&] {
      const auto entered = context->enter();
      return context->endpoints().has_sent_all();
    });
  }
}

// Each rank serves its peers' transfers in the second sum, which also holds the rank until the
// watchdog's audit of the collective logs is over.
bool meet_for_last_time() {
  job_state().watchdog->monitor().note_leaving();
  Communicator* const ranks = processes().count_departures() == 0 ? last_communicator() : nullptr;
  if (ranks == nullptr || !settle_logs(*ranks)) return false;
  stop_receiving();
  return add_up(*ranks, 0).has_value();
}

/// After a loss, survivors skip the steps that need all ranks. The launcher's fence still keeps
/// them together.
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

void leave_together(JobState& job) {
  if (the_network) {
    job.watchdog->monitor().park_other_threads();
    // Entering a context orders what those threads did in it before what follows.
    for (const std::unique_ptr<Context>& context : job.contexts.each()) {
      const auto entered = context->enter();
    }
    the_network->leave(wait_until);
  } else if (job.launcher.keeps_going()) {
    job.launcher.barrier_while(job.contexts.doorbell(), wait_until);
  }
}

}  // namespace

void set_idle(bool becomes_idle) {
  static bool is_idle = false;
  if (becomes_idle == is_idle) return;
  if (becomes_idle) finish_sends();
  const bool is_in_ring = job_state().watchdog->set_idle(becomes_idle);
  // Ranks that cannot hear of the exit would wait for this rank for ever.
  job_state().launcher.set_idle(becomes_idle && is_in_ring);
  is_idle = becomes_idle;
}

void shut_down() {
  JobState& job = job_state();
  finish_callbacks();
  unless_lost([] { finish_requests(is_file_access); });
  lending::Dispatcher::close_all();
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
  // Only a launcher that keeps going ends a fence without a rank that has departed.
  if (have_all_come || job.launcher.keeps_going()) leave_together(job);
  hand_in_profile();
  job.watchdog->stop();
  job.launcher.leave();
}

}  // namespace weft::impl
