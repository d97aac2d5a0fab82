#include "core/leaving.hpp"

#include "boot/departures.hpp"
#include "core/activation.hpp"
#include "core/agreement.hpp"
#include "core/checks.hpp"
#include "core/collectives.hpp"
#include "core/job.hpp"
#include "core/runtime.hpp"
#include "watch/watch.hpp"

namespace weft::impl {
namespace {

/// Runs callbacks until `done` holds and no more are owed.
void serve_until(Condition done) {
  Callbacks& callbacks = runtime().contexts.callbacks();
  wait_until([&] {
    while (callbacks.has_ready(CallbackPlace::progress)) callbacks.run(CallbackPlace::progress);
    return done() && !callbacks.has_owed();
  });
}

/// Gives up if a rank has departed.
bool serve_ranks_until(Condition done) {
  serve_until([&] { return done() || departures().count() != 0; });
  return done();
}

bool finish_together(Request& request) {
  if (!serve_ranks_until([&] { return is_complete(request); })) return false;
  wait_and_finish(request);
  return true;
}

/// Its sender may be writing into its buffer.
bool is_matched_receive(const Request& request) {
  return request.kind == Request::Kind::receive && request.remaining != 0;
}

/// Nobody else will wait for it.
bool is_left_behind(const Request& request) {
  return is_matched_receive(request) ||
         (request.is_abandoned && request.kind != Request::Kind::receive);
}

/// Waits for the requests that are now `is_open` to end, but not for those of departed peers.
void finish_requests(bool (*is_open)(const Request&)) {
  const auto has_ended = [&](const Request& request) {
    return request.state == Request::State::unused || !is_open(request) ||
           (!request.task && departures().contains(request.peer));
  };
  for (const std::unique_ptr<Context>& context : runtime().contexts.each()) {
    std::unique_lock lock{context->lock()};
    std::vector<Request*> open = context->messenger().requests().list_taken();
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

/// Null if a rank has departed. Where collectives that do not match may run, the ranks of the
/// world may have begun different numbers of them, and its next one would never end.
Communicator* last_communicator() {
  Runtime& job = runtime();
  if (settings().checks == Settings::Checks::on) return job.world.get();
  // No other agreement has this lineage, since the offspring of one rank need no messages.
  const Lineage lineage{.parent_id = job.alone->id(), .traffic = Traffic::setup};
  static auto& fresh =
      *new PendingCommunicator{start_establishing(*job.world, lineage, job.world->group())};
  const auto& [made, request] = fresh;
  return finish_together(*request) ? made.get() : nullptr;
}

/// Returns only if the ranks' collectives have matched, or need not.
bool settle_ledgers(Communicator& ranks) {
  watch::Watch& watch = *runtime().watch;
  const std::optional<std::uint64_t> balance =
      add_up(ranks, watch.ledgers().close_all(*ranks.venue().ledger, current_call()));
  if (balance.value_or(0) != 0 && settings().checks != Settings::Checks::off && ranks.rank() == 0) {
    watch.begin_audit();
    serve_until([&] { return !watch.is_auditing(); });
  }
  return balance.has_value();
}

// All ranks are leaving, so no call waits for a receive here. An offer that is already in its
// channel still meets a receive that was freed.
void stop_receiving() {
  poll();
  for (const std::unique_ptr<Context>& context : runtime().contexts.each()) {
    const auto entered = context->enter();
    context->messenger().stop_matching();
  }
  finish_requests(is_matched_receive);
}

}  // namespace

void finish_callbacks() {
  serve_until([] { return true; });
}

void finish_sends() {
  finish_requests(is_left_behind);
  for (const std::unique_ptr<Context>& context : runtime().contexts.each()) {
    serve_until([&] {
      const auto entered = context->enter();
      return context->messenger().has_sent_all();
    });
  }
}

// Each rank serves its peers' transfers in the second sum, which also holds it for an audit.
bool meet_for_last_time() {
  runtime().watch->witness().note_leaving();
  Communicator* const ranks = departures().count() == 0 ? last_communicator() : nullptr;
  if (ranks == nullptr || !settle_ledgers(*ranks)) return false;
  stop_receiving();
  return add_up(*ranks, 0).has_value();
}

}  // namespace weft::impl
