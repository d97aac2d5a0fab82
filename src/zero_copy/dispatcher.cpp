#include "zero_copy/dispatcher.hpp"

#include <algorithm>
#include <set>

#include "base/log.hpp"
#include "comm/calls/collectives.hpp"
#include "comm/collective_state.hpp"
#include "comm/construction.hpp"
#include "comm/job.hpp"
#include "plan/patterns/trees.hpp"
#include "zero_copy/home.hpp"

namespace weft::impl::lending {
namespace {

// Each node's leader serves its own ranks too, so it gets few children.
constexpr int nodes_per_parent = 2;

constexpr std::size_t longest_backlog = 4 << 20;
constexpr std::size_t weight_of_lending = 1 << 10;

/// The dispatchers that have not been closed. Needs the home context entered.
std::set<Dispatcher*>& open_dispatchers() {
  static auto& dispatchers = *new std::set<Dispatcher*>;
  return dispatchers;
}

std::string spell_size(std::uint32_t size, const char* unit = "") {
  return size == detail::ActionType::serialized ? "a serialized value"
                                                : fmt::format("{}{}", size, unit);
}

HandlerId agree_on_key(Communicator& ranks) {
  HandlerId key = new_handler_id();
  broadcast(ranks, View::of(&key, sizeof key), Rank{0});
  return key;
}

CommunicatorPtr duplicate_one_group(Communicator& parent) {
  if (parent.is_inter()) fail(Errc::communicator, "an intercommunicator cannot have a dispatcher");
  return duplicate(parent);
}

}  // namespace

Dispatcher::Dispatcher(Communicator& parent, CallbackPlace place)
    : ranks_{duplicate_one_group(parent)},
      key_{agree_on_key(*ranks_)},
      callbacks_{place, "Dispatcher"} {
  {
    const auto entered = home().enter();
    progress_reference_.emplace(home());
    Rpc::get().open(key_, *this);
    open_dispatchers().insert(this);
  }
  std::uint64_t others = place == CallbackPlace::engine ? 0 : 1;
  wait_and_finish(begin_sum(*ranks_, others));
  are_all_handlers_on_engines_ = others == 0;
}

Dispatcher::~Dispatcher() {
  if (callbacks_.is_running_here()) {
    abort_because(fmt::format(
        "rank {}: a weft::Dispatcher was destroyed by its own handler, so the job is aborted",
        own_process()));
  }
  close();
}

void Dispatcher::close_all() {
  const auto any_open = []() -> Dispatcher* {
    const auto entered = home().enter();
    return open_dispatchers().empty() ? nullptr : *open_dispatchers().begin();
  };
  while (Dispatcher* const dispatcher = any_open()) dispatcher->close();
}

void Dispatcher::refuse_if_in_handler(const Request& message) {
  const auto is_running_here = [](const Dispatcher* one) {
    return one->callbacks_.is_running_here();
  };
  if (const auto entered = home().enter();
      is_complete(message) || std::ranges::none_of(open_dispatchers(), is_running_here)) {
    return;
  }
  // The exception may take the buffers with it.
  wait_until([&] {
    const auto entered = home().enter();
    for (Dispatcher* const dispatcher : open_dispatchers()) {
      for (SendState& sent : dispatcher->sends_) {
        if (sent.has_request(message)) return sent.try_withdraw();
      }
    }
    return true;
  });
  fail(Errc::request,
       "a handler cannot wait for an active message, whose handler could be queued behind it");
}

void Dispatcher::close() {
  {
    const auto entered = home().enter();
    is_closing_ = true;
    Rpc::get().close(key_);
    open_dispatchers().erase(this);
  }
  work_until([&] {
    const auto entered = home().enter();
    if (backlog_.get() == 0 && receives_.empty()) progress_reference_.reset();
    return !progress_reference_;
  });
  callbacks_.finish();
}

void Dispatcher::add(const detail::Handlers& handlers) {
  const auto entered = home().enter();
  const std::uint32_t action = handlers.type.id;
  if (!handlers_.try_emplace(action, handlers).second) {
    fail(Errc::argument, "action {} already has a handler", action);
  }
}

Request* Dispatcher::send(const detail::Invocation& invocation, SendState::OnFree on_free,
                          bool is_detached) {
  if (invocation.buffer_count > most_buffers) {
    fail(Errc::count, "a message can lend {} buffers, not {}", most_buffers,
         invocation.buffer_count);
  }
  if (backlog_.get() > longest_backlog && are_all_handlers_on_engines_) throttle();
  const auto entered = home().enter();
  if (!progress_reference_)
    fail(Errc::communicator, "the job is ending, and with it the dispatcher");
  if (invocation.target != no_rank) {
    Outbox& outbox = outbox_for(invocation.target);
    if (invocation.buffer_count == 0) {
      ++sent_;
      return outbox.add(invocation, is_detached);
    }
    outbox.flush();
  }
  std::list<SendState> made;
  SendState& sent = made.emplace_back(*this, sent_);
  sent.expose(invocation);
  sent.position = made.begin();
  sends_.splice(sends_.end(), made);
  ++sent_;
  sent.weight = weight_of_lending + invocation.arguments.size();
  add_to_backlog(sent.weight);
  return sent.send(invocation, std::move(on_free), is_detached);
}

Outbox& Dispatcher::outbox_for(Rank target) {
  return outboxes_.try_emplace(target, *this, ranks_->group()[target]).first->second;
}

// Two ranks' handlers, or engines, could each wait for the other.
void Dispatcher::throttle() {
  if (callbacks_.is_running_here() || job_state().contexts.callbacks().is_engine_thread()) return;
  if (backlog_.get() <= longest_backlog) return;
  work_until([&] { return backlog_.get() <= longest_backlog / 2; });
}

// A rank counts only while none of its own messages is in flight. So if the job's total is the same
// twice running, there was a moment between the two sums at which no message was in flight.
void Dispatcher::drain() {
  if (callbacks_.is_running_here()) fail(Errc::request, "a handler cannot wait for all handlers");
  std::uint64_t earlier = 0;
  std::uint64_t total = count_all_sent();
  do {
    earlier = std::exchange(total, count_all_sent());
  } while (total != earlier);
  const auto entered = home().enter();
  if (detached_failure_) std::rethrow_exception(std::exchange(detached_failure_, nullptr));
}

std::uint64_t Dispatcher::count_all_sent() {
  std::uint64_t count = 0;
  work_until([&] {
    const auto entered = home().enter();
    count = sent_;
    return backlog_.get() == 0;
  });
  Request& sum = begin_sum(*ranks_, count);
  work_until([&] { return is_complete(sum); });
  wait_and_finish(sum);
  return count;
}

void Dispatcher::work_until(Condition done) {
  wait_until([&] {
    if (callbacks_.place() == CallbackPlace::progress || is_closing_) callbacks_.help();
    return done();
  });
}

const detail::Handlers& Dispatcher::handlers_for(const detail::ActionType& sent) const {
  const Rank self = ranks_->rank();
  const auto found = handlers_.find(sent.id);
  if (found == handlers_.end()) {
    fail(Errc::argument, "rank {} has no handler for action {}", self, sent.id);
  }
  const detail::ActionType& taken = found->second.type;
  if (sent.arguments_size != taken.arguments_size || sent.value_size != taken.value_size) {
    fail(Errc::type,
         "action {} was sent with {} of arguments and values of {} bytes, but the handler on "
         "rank {} takes {} and {}",
         sent.id, spell_size(sent.arguments_size, " bytes"), sent.value_size, self,
         spell_size(taken.arguments_size), taken.value_size);
  }
  if (sent.result_size != taken.result_size) {
    fail(Errc::type, "action {} is to return {}, but the handler on rank {} returns {}", sent.id,
         spell_size(sent.result_size, " bytes"), self, spell_size(taken.result_size));
  }
  return found->second;
}

// The root leads its own node, and each other node is led by its first rank.
std::vector<Process> Dispatcher::children_under(Rank root) const {
  const Placement& placement = ranks_->collective_state().placement;
  const auto leader_of = [&](int node) {
    return node == placement.node_of(root) ? root : placement.rank_at(node, 0);
  };
  const Rank self = ranks_->rank();
  const int own_node = placement.node_of(self);
  std::vector<Process> children;
  if (self != leader_of(own_node)) return children;

  const Team all_nodes{placement.nodes(), Rank{own_node}};
  const Team nodes = all_nodes.rotated(placement.node_of(root));
  for (const Members subtree : NaryTree{nodes, nodes_per_parent}.deepest_first()) {
    children.push_back(ranks_->group()[leader_of(nodes[subtree.first])]);
  }
  for (int local_rank = 0; local_rank < placement.size_of(own_node); ++local_rank) {
    const Rank neighbour = placement.rank_at(own_node, local_rank);
    if (neighbour != self) children.push_back(ranks_->group()[neighbour]);
  }
  return children;
}

// The failure is logged at once, because the program may be waiting for what the handler would have
// done.
void Dispatcher::note_detached_failure(const std::exception_ptr& error) {
  if (!detached_failure_) detached_failure_ = error;
  try {
    std::rethrow_exception(error);
  } catch (const Error& failure) {
    log_line("rank {}: weft::Dispatcher::invoke_detached failed: {}", own_process(),
             failure.what());
  }
}

void Dispatcher::on_message(const ReturnAddress& sender, MessageReader message) {
  ReceiveState& receive = receives_.emplace_back(*this, sender, RendezvousRequest::read(message));
  receive.position = std::prev(receives_.end());
  Queue<ReceiveState*>& line = lines_[line_of(receive)];
  line.push(&receive);
  if (line.size() == 1) receive.begin();
}

void Dispatcher::release_own_handler(std::uint64_t number) {
  const auto line = lines_.find({ranks_->rank(), true});
  if (line == lines_.end() || line->second.front()->head().number != number) return;
  line->second.front()->on_root_freed();
}

void Dispatcher::end_turn(const ReceiveState& receive) {
  const auto line = lines_.find(line_of(receive));
  line->second.pop();
  if (!line->second.empty()) return line->second.front()->begin();
  lines_.erase(line);
}

}  // namespace weft::impl::lending
