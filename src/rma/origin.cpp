#include "rma/origin.hpp"

#include <utility>

#include "base/error.hpp"

namespace weft::impl::rma {

using enum PacketKind;

Origin::Origin(EndpointTable& endpoints, RegionTable& regions, DeferredWork& reporter)
    : endpoints_{endpoints}, regions_{regions}, reporter_{reporter} {
  endpoints.set_handler<&Origin::on_key>(*this, {rma_key});
  endpoints.set_handler<&Origin::on_get_reply>(*this, {rma_get_reply});
  endpoints.set_stream_handler<&Origin::on_get_data>(*this, rma_get_data);
  endpoints.set_handler<&Origin::on_atomic_reply>(*this, {rma_atomic_reply});
  endpoints.set_handler<&Origin::on_ack>(*this, {rma_ack});
  endpoints.add_listener(*this);
}

Started Origin::start(Endpoint& target, const Operation& wanted, const Notification& notification) {
  if (!target.has_failed()) target.connection();  // it may throw, while nothing has changed
  Operation& operation = add(wanted);
  operation.target = &target;
  operation.until = notification.until;
  operation.observer = &notification.observer;
  operation.label = notification.label;
  operation.is_followed = notification.is_followed;
  if (target.has_failed()) [[unlikely]] {
    end(operation, Ack::lost);
    return {operation.route, false};
  }
  operation.is_starting = true;
  auto& state = target.state<TargetState>();
  state.waiting.push(&operation);
  launch_waiting(state);
  operation.is_starting = false;
  if (operation.state != Operation::State::ended) return {operation.route, false};
  retire(operation);
  return {operation.route, true};
}

Operation& Origin::add(const Operation& wanted) {
  if (spare_ids_.empty()) [[unlikely]] {
    operations_.emplace_back();
    spare_ids_.push_back(static_cast<OperationId>(operations_.size() - 1));
  }
  Operation& operation = operations_[spare_ids_.back()] = wanted;
  operation.id = spare_ids_.back();
  spare_ids_.pop_back();
  operation.state = Operation::State::local;
  if (Region* const own = operation.local.region) ++own->holds;
  return operation;
}

void Origin::retire(Operation& operation) {
  operation.state = Operation::State::unused;
  spare_ids_.push_back(operation.id);
}

void Origin::launch_unblocked() {
  while (!unblocked_.empty()) launch_waiting(*unblocked_.pop());
}

void Origin::launch_waiting(TargetState& target) {
  while (!target.waiting.empty() &&
         (target.overtakable == 0 || target.waiting.front()->kind != rma_signal)) {
    launch(*target.waiting.pop());
  }
}

void Origin::launch(Operation& operation) {
  if (operation.route != Route::rdma) return ask(operation);
  set_overtakable(operation, true);
  if (Region* const own = operation.local.region) regions_.register_for_use(*own);
  if (operation.keying == Keying::carried) return use_rdma(operation);
  operation.state = Operation::State::wants_key;
  const PacketKind request = operation.reads() ? rma_read_key_request : rma_write_key_request;
  operation.send =
      send_to(*operation.target, {header_of(request, operation.id, 1), operation.body});
}

void Origin::use_rdma(Operation& operation) {
  operation.state = Operation::State::local;
  const RemoteBuffer start{operation.registered, RemoteBuffer::Kind::registered};
  const Route route = endpoints_.router().transfer(
      *operation.target, {.direction = operation.reads() ? Direction::read : Direction::write,
                          .local = operation.local.memory,
                          .remote = start + operation.body.range.offset,
                          .done = Completion::to<&Origin::on_transferred>(*this, operation.id),
                          .may_register = operation.local.may_register()});
  if (route == Route::packets) on_transferred(operation.id, false);
}

// After a failure, the target either serves the packets or says what is wrong.
void Origin::on_transferred(std::uint64_t id, bool succeeded) {
  Operation& operation = operations_[id];
  if (operation.keying == Keying::on_request) {
    send_to(*operation.target, {header_of(rma_key_release, operation.id, succeeded ? 1 : 0)},
            succeeded ? Completion::to<&Origin::on_sent>(*this, id) : Completion{});
  } else if (succeeded) {
    end(operation, Ack::granted);
  }
  if (succeeded) return;
  operation.route = Route::packets;
  ask(operation);
}

/// The target's memory is not registered. For a get, it may still be able to write to the origin's.
void Origin::do_without_key(Operation& operation) {
  if (operation.reads() && operation.local.may_register()) {
    operation.landing = endpoints_.transport().expose(operation.local.bytes(), {.write = true});
  }
  operation.route = operation.landing ? Route::get_by_write : Route::packets;
  if (operation.landing) {
    const RemoteMemory where = operation.landing->where();
    operation.kind = rma_get_by_write;
    operation.body.operand = {where.address, where.key};
  }
  ask(operation);
}

void Origin::ask(Operation& operation) {
  const bool is_awaited = operation.until == Until::applied;
  operation.state = is_awaited ? Operation::State::wants_reply : Operation::State::local;
  set_overtakable(operation, operation.reads());
  operation.send =
      add_to(*operation.target,
             {header_of(operation.kind, operation.id, is_awaited ? 1 : 0), operation.body,
              operation.kind == rma_put ? operation.local.memory : View{}},
             is_awaited ? Completion{} : Completion::to<&Origin::on_sent>(*this, operation.id));
  if (!operation.is_starting || !operation.is_followed) operation.target->push();
}

// A send fails only with its endpoint, and then `on_peer_failed` ends the operation.
void Origin::on_sent(std::uint64_t id, bool succeeded) {
  if (succeeded) end(operations_[id], Ack::granted);
}

bool Origin::admits(Endpoint& from, const Header& header, Payload payload) {
  const Inflow& inflow = from.state<TargetState>().inflow;
  if (header.kind == rma_get_data) return inflow.admits(header);
  return payload.size() == body_size_of(header.kind) &&
         (header.kind == rma_ack || inflow.left == 0) && expects(from, header);
}

bool Origin::expects(const Endpoint& from, const Header& header) const {
  if (id_in(header) >= operations_.size()) return false;
  const Operation& operation = operations_[id_in(header)];
  // A put must not end while the backlog still points to its memory.
  if (operation.target != &from || from.is_pending(operation.send)) return false;
  const bool wants_key = operation.state == Operation::State::wants_key;
  const bool wants_reply = operation.state == Operation::State::wants_reply;
  if (header.kind == rma_key) return wants_key;
  if (header.kind == rma_atomic_reply) return wants_reply && operation.kind == rma_atomic;
  if (header.kind == rma_get_reply) return wants_reply && operation.reads();
  if (value_in(header) > static_cast<std::uint64_t>(Ack::unregistered)) return false;
  if (ack_in(header) == Ack::granted) {
    return wants_reply && operation.kind != rma_get && operation.kind != rma_atomic;
  }
  return wants_key || (wants_reply && ack_in(header) != Ack::unregistered);
}

void Origin::on_key(Endpoint& /*from*/, const Header& header, Payload payload) {
  Operation& operation = operations_[id_in(header)];
  WEFT_ASSERT(operation.state == Operation::State::wants_key);
  const RemoteRange key = body_in<Body>(payload).range;
  operation.registered = {key.offset, key.id};
  use_rdma(operation);
}

void Origin::on_get_reply(Endpoint& from, const Header& header, Payload /*payload*/) {
  Operation& operation = operations_[id_in(header)];
  WEFT_ASSERT(operation.state == Operation::State::wants_reply);
  const View& memory = operation.local.memory;
  operation.route = Route::packets;
  from.state<TargetState>().inflow = {header, memory, memory.size};
  if (memory.size == 0) end(operation, Ack::granted);
}

View Origin::place_for(Endpoint& from, const Header& header) {
  const Inflow& inflow = from.state<TargetState>().inflow;
  return inflow.admits(header) ? inflow.next(header.size) : View{};
}

void Origin::on_get_data(Endpoint& from, const Header& header, Payload payload) {
  Inflow& inflow = from.state<TargetState>().inflow;
  WEFT_ASSERT(inflow.admits(header));
  if (inflow.take(payload)) end(operations_[id_in(header)], Ack::granted);
}

void Origin::on_atomic_reply(Endpoint& /*from*/, const Header& header, Payload /*payload*/) {
  Operation& operation = operations_[id_in(header)];
  operation.fetched = value_in(header);
  end(operation, Ack::granted);
}

void Origin::on_ack(Endpoint& from, const Header& header, Payload /*payload*/) {
  Operation& operation = operations_[id_in(header)];
  if (ack_in(header) == Ack::unregistered) return do_without_key(operation);
  // The target may cut a get short.
  if (Inflow& inflow = from.state<TargetState>().inflow; id_in(inflow.first) == operation.id) {
    inflow.left = 0;
  }
  end(operation, ack_in(header));
}

void Origin::on_peer_failed(Process peer, const std::exception_ptr& /*error*/) {
  Endpoint& target = endpoints_[peer];
  target.state<TargetState>().waiting = {};
  for (Operation& operation : operations_) {
    const bool is_open =
        operation.state != Operation::State::unused && operation.state != Operation::State::ended;
    if (is_open && operation.target == &target) end(operation, Ack::lost);
  }
}

void Origin::set_overtakable(Operation& operation, bool can_be_overtaken) {
  auto& target = operation.target->state<TargetState>();
  const bool could_be = std::exchange(operation.can_be_overtaken, can_be_overtaken);
  if (could_be) --target.overtakable;
  if (can_be_overtaken) ++target.overtakable;
  if (!could_be || target.overtakable != 0 || target.waiting.empty()) return;
  unblocked_.push(&target);
  endpoints_.defer(reporter_);
}

void Origin::end(Operation& operation, Ack ack) {
  WEFT_ASSERT(operation.state != Operation::State::unused &&
              operation.state != Operation::State::ended);
  set_overtakable(operation, false);
  operation.state = Operation::State::ended;
  operation.ack = ack;
  operation.landing.reset();
  if (ack == Ack::granted && operation.is_transfer()) {
    end_transfer(operation.route, operation.use, operation.local);
  }
  if (Region* const own = operation.local.region) {
    own->end_use_of_key();
    regions_.release(*own);
  }
  if (operation.is_starting) return;
  ended_.push(&operation);
  endpoints_.defer(reporter_);
}

Started Origin::end_transfer(Route route, Permission use, const Local& here) {
  ++transfers_[static_cast<std::size_t>(route)];
  if (Region* const own = here.region) {
    regions_.note_access(*own, opposite(use), {own->id, here.offset, here.memory.size});
  }
  return {route, true};
}

bool Origin::report_next() {
  if (ended_.empty()) return false;
  Operation& operation = *ended_.pop();
  const Process target = operation.target->peer();
  Ended ended{operation.label, operation.route, nullptr, operation.fetched};
  if (operation.ack == Ack::lost) {
    ended.error = loss_of(target);
  } else if (operation.ack != Ack::granted) {
    ended.error = std::make_exception_ptr(
        refusal(operation.ack, operation.use, target, operation.body.range));
  }
  retire(operation);
  operation.observer->on_ended(ended);
  return true;
}

}  // namespace weft::impl::rma
