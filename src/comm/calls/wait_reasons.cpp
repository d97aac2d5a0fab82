#include "comm/calls/wait_reasons.hpp"

#include "base/error.hpp"
#include "coll/collective_task.hpp"
#include "comm/calls/requests.hpp"
#include "comm/collective_state.hpp"
#include "progress/context.hpp"

namespace weft::impl {
namespace {

// Each rank would list as many for the coordinator. A wait on a larger group counts as one on any
// rank.
constexpr int most_listed = 256;

std::optional<std::vector<int>> members_of(const Group& group) {
  if (group.size() > most_listed) return std::nullopt;
  const std::vector<Process> members = group.members();
  return std::vector<int>{members.begin(), members.end()};
}

WaitDescription awaiting_on(const Communicator& communicator, const std::string& what,
                            std::optional<std::vector<int>> waits_for) {
  const watchdog::CollectiveLog* const log = communicator.collective_state().log;
  if (log == nullptr) return {what};
  return {fmt::format("{} on {}", what, log->name()), log->key(), std::move(waits_for)};
}

std::string describe_tag(const Envelope& key) {
  return key.tag == Envelope::open_tag ? "any tag" : fmt::format("tag {}", key.tag);
}

const char* describe_step(Action action) {
  if (action == Action::send) return "to receive";
  return action == Action::recv ? "to send" : "to signal";
}

}  // namespace

WaitDescription awaiting_message(const Communicator& communicator, const Envelope& key) {
  if (key.source == any_source) {
    return awaiting_on(communicator, "a message from any rank with " + describe_tag(key),
                       members_of(communicator.peers()));
  }
  const Process source = communicator.peers()[key.source];
  return awaiting_on(
      communicator,
      fmt::format("a message from {} with {}", processes().describe(source), describe_tag(key)),
      std::vector<int>{source});
}

WaitDescription awaiting_members(const Communicator& communicator, const std::string& what) {
  return awaiting_on(communicator, what, members_of(communicator.collective_state().everyone));
}

WaitDescription awaiting_collective(const Communicator& communicator,
                                    const WaitReason& wait_reason) {
  const Group& everyone = communicator.collective_state().everyone;
  std::string what = "the other ranks";
  if (wait_reason.kind == WaitReason::Kind::buffer)
    what = "the ranks to finish earlier collectives";
  if (wait_reason.kind == WaitReason::Kind::step) {
    what = fmt::format("{} {}, in step {} of {}", processes().describe(everyone[wait_reason.peer]),
                       describe_step(wait_reason.action), wait_reason.step + 1, wait_reason.steps);
  }
  return awaiting_members(communicator, what);
}

WaitDescription awaiting(const Request& request) {
  const Communicator& communicator = communicator_of(request);
  std::unique_lock entered{communicator.context().lock()};
  const bool is_still = communicator.context().is_quiet() && !is_complete(request);
  const auto* const task = dynamic_cast<const CollectiveTask*>(request.task.get());
  const WaitReason wait_reason = is_still && task != nullptr ? task->wait_reason() : WaitReason{};
  const Envelope key = request.key;
  const Process peer = request.peer;
  entered.unlock();

  if (request.kind == Request::Kind::collective)
    return awaiting_collective(communicator, wait_reason);
  if (request.kind == Request::Kind::receive) return awaiting_message(communicator, key);
  if (request.kind == Request::Kind::file) return awaiting_members(communicator, "a read or write");
  if (request.kind != Request::Kind::send || peer < 0) return {};
  return awaiting_on(communicator,
                     fmt::format("{} to receive {} bytes with {}", processes().describe(peer),
                                 request.data.size, describe_tag(key)),
                     std::vector<int>{peer});
}

Holdup holdup_of_message(const Communicator& communicator, const Envelope& key) {
  if (key.source < 0) return {.grace = {}};
  return {key.traffic() == Traffic::user ? int{communicator.peers()[key.source]} : int{key.source},
          {}};
}

Holdup holdup_of_collective(const Communicator& communicator, const WaitReason& wait_reason,
                            std::size_t fragment_bytes) {
  if (wait_reason.kind == WaitReason::Kind::transfer) return Holdup::none();
  const bool is_named = wait_reason.kind == WaitReason::Kind::step && wait_reason.peer >= 0;
  const Group& everyone = communicator.collective_state().everyone;
  return Holdup::after_copy(is_named ? int{everyone[wait_reason.peer]} : Holdup::unknown,
                            fragment_bytes);
}

Holdup holdup_of(const Request& request) {
  const Communicator& communicator = communicator_of(request);
  const auto entered = communicator.context().enter();
  if (is_complete(request) || request.kind == Request::Kind::file) return Holdup::none();
  if (request.kind == Request::Kind::receive) {
    const bool is_matched = request.remaining != 0;
    return is_matched ? Holdup::none() : holdup_of_message(communicator, request.key);
  }
  if (request.kind == Request::Kind::send) {
    if (request.awaits_cts) return request.is_matched ? Holdup::none() : Holdup{request.peer, {}};
    // The data is free to go, so the receiver is late only if it takes none for long.
    return {request.peer,
            Holdup{}.grace + Holdup::after_copy(request.peer, request.data.size).grace};
  }
  const auto* const task = dynamic_cast<const CollectiveTask*>(request.task.get());
  if (task == nullptr) return Holdup::after_copy(Holdup::unknown, weight_of(request));
  if (communicator.context().tasks().is_running()) return Holdup::none();
  return holdup_of_collective(communicator, task->wait_reason(), task->fragment_bytes());
}

}  // namespace weft::impl
