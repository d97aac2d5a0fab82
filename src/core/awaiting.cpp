#include "core/awaiting.hpp"

#include "base/error.hpp"
#include "core/requests.hpp"
#include "core/venue.hpp"
#include "engine/context.hpp"

namespace weft::impl {
namespace {

// Each rank would list as many in every survey. Beyond this, any rank is taken to be a helper.
constexpr int most_helpers = 256;

std::optional<std::vector<int>> helpers_in(const Group& group) {
  if (group.size() > most_helpers) return std::nullopt;
  const std::vector<Process> members = group.members();
  return std::vector<int>{members.begin(), members.end()};
}

Awaited awaiting_on(const Communicator& communicator, const std::string& what,
                    std::optional<std::vector<int>> helpers) {
  const watch::Ledger* const ledger = communicator.venue().ledger;
  if (ledger == nullptr) return {what};
  return {fmt::format("{} on {}", what, ledger->name()), ledger->key(), std::move(helpers)};
}

std::string describe_tag(const Envelope& key) {
  return key.tag == Envelope::open_tag ? "any tag" : fmt::format("tag {}", key.tag);
}

const char* describe_step(Action action) {
  if (action == Action::send) return "to receive";
  return action == Action::recv ? "to send" : "to signal";
}

}  // namespace

Awaited awaiting_message(const Communicator& communicator, const Envelope& key) {
  if (key.source == any_source) {
    return awaiting_on(communicator, "a message from any rank with " + describe_tag(key),
                       helpers_in(communicator.peers()));
  }
  const Process source = communicator.peers()[key.source];
  return awaiting_on(communicator,
                     fmt::format("a message from rank {} with {}", source, describe_tag(key)),
                     std::vector<int>{source});
}

Awaited awaiting_collective(const Communicator& communicator, const Holdup& holdup) {
  const Group& everyone = communicator.venue().everyone;
  std::string what = "the other ranks";
  if (holdup.kind == Holdup::Kind::buffer) what = "the ranks to finish earlier collectives";
  if (holdup.kind == Holdup::Kind::step) {
    what = fmt::format("rank {} {}, in step {} of {}", everyone[holdup.peer],
                       describe_step(holdup.action), holdup.step + 1, holdup.steps);
  }
  return awaiting_on(communicator, what, helpers_in(everyone));
}

Awaited awaiting(const Request& request) {
  const Communicator& communicator = communicator_of(request);
  std::unique_lock entered{communicator.context().lock()};
  const bool is_still = communicator.context().is_quiet() && !is_complete(request);
  const auto* const task = dynamic_cast<const CollectiveTask*>(request.task.get());
  const Holdup holdup = is_still && task != nullptr ? task->holdup() : Holdup{};
  const Envelope key = request.key;
  const Process peer = request.peer;
  entered.unlock();

  if (request.kind == Request::Kind::collective) return awaiting_collective(communicator, holdup);
  if (request.kind == Request::Kind::receive) return awaiting_message(communicator, key);
  if (request.kind != Request::Kind::send) return {};
  return awaiting_on(communicator,
                     fmt::format("rank {} to receive {} bytes with {}", peer, request.data.size,
                                 describe_tag(key)),
                     std::vector<int>{peer});
}

}  // namespace weft::impl
