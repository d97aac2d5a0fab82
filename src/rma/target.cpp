#include "rma/target.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.hpp"
#include "endpoint/transfer.hpp"

namespace weft::impl::rma {
namespace {

using enum PacketKind;

Permission permission_for(PacketKind kind, const Body& body) {
  if (kind == rma_signal) return Permission::signal;
  if (kind == rma_atomic) return std::bit_cast<Update>(body.operand).use();
  return kind == rma_write_key_request ? Permission::write : Permission::read;
}

}  // namespace

Target::Target(EndpointTable& endpoints, RegionTable& regions)
    : endpoints_{endpoints}, regions_{regions} {
  endpoints.set_handler<&Target::on_put>(*this, {rma_put});
  endpoints.set_handler<&Target::on_request>(
      *this, {rma_get, rma_get_by_write, rma_signal, rma_atomic, rma_read_key_request,
              rma_write_key_request});
  endpoints.set_handler<&Target::on_copied>(*this, {rma_was_read, rma_was_written});
  endpoints.set_stream_handler<&Target::on_data>(*this, rma_data);
  endpoints.set_handler<&Target::on_key_release>(*this, {rma_key_release});
  endpoints.add_listener(*this);
}

Target::OriginState& Target::state_of(Endpoint& origin) {
  if (!origin.has_state<OriginState>()) [[unlikely]] {
    origins_.push_back(&origin);
  }
  return origin.state<OriginState>();
}

// A range is admitted whatever it says, so that its origin hears why it is refused.
bool Target::admits(Endpoint& from, const Header& header, Payload payload) {
  const OriginState& origin = state_of(from);
  if (header.kind == rma_data) return origin.inflow.admits(header);
  if (origin.inflow.left != 0 || payload.size() != body_size_of(header.kind)) return false;
  if (header.kind == rma_key_release) {
    return std::ranges::count(origin.key_holders, id_in(header), &Use::operation) != 0;
  }
  const auto [range, operand] = body_in<Body>(payload);
  if (header.kind == rma_atomic) return std::bit_cast<Update>(operand).suits(range.length);
  return header.kind != rma_was_read && header.kind != rma_was_written;  // those stay in a node
}

View Target::place_for(Endpoint& from, const Header& header) {
  const OriginState& origin = state_of(from);
  const Region* const region = origin.put.region;
  const bool is_open = region != nullptr && region->state != Region::State::dropped;
  return is_open && origin.inflow.admits(header) ? origin.inflow.next(header.size) : View{};
}

void Target::on_peer_failed(Process peer, const std::exception_ptr& /*error*/) {
  Endpoint& from = endpoints_[peer];
  OriginState& origin = state_of(from);
  while (!origin.key_holders.empty()) release_key(from, origin.key_holders.back().operation, false);
  if (Region* const region = std::exchange(origin.put.region, nullptr)) regions_.release(*region);
  origin.inflow = {};
}

void Target::on_put(Endpoint& from, const Header& header, Payload payload) {
  OriginState& origin = state_of(from);
  WEFT_ASSERT(origin.inflow.left == 0);
  const RemoteRange range = body_in<Body>(payload).range;
  const auto [region, ack] = regions_.look_up(Permission::write, range);
  origin.inflow = {.first = header, .left = range.length};
  origin.put = {id_in(header), region, Permission::write, range};
  origin.put_ack = ack;
  if (region != nullptr) {
    origin.inflow.target = region->memory.part(range.offset, range.length);
    ++region->holds;
  }
  if (range.length == 0) end_put(from);
}

void Target::on_request(Endpoint& from, const Header& header, Payload payload) {
  const auto body = body_in<Body>(payload);
  const Permission permission = permission_for(header.kind, body);
  const auto [region, ack] = regions_.look_up(permission, body.range);
  const Use use{id_in(header), region, permission, body.range};
  if (region == nullptr) {
    if (wants_ack(header)) send_to(from, {ack_for(use.operation, ack)});
  } else if (header.kind == rma_signal) {
    if (wants_ack(header)) reply(from, use, {ack_for(use.operation, ack)});
    region->raise(body.range);
  } else if (header.kind == rma_atomic) {
    apply_atomic(from, use, std::bit_cast<Update>(body.operand));
  } else if (header.kind == rma_get) {
    send_contents(from, use);
  } else if (header.kind == rma_get_by_write) {
    write_contents(from, use, {body.operand[0], body.operand[1]});
  } else {
    send_key(from, use);
  }
}

void Target::on_copied(Endpoint& /*from*/, const Header& header, Payload payload) {
  const RemoteRange range = body_in<Body>(payload).range;
  if (Region* const region = regions_.find_held(range.id)) {
    regions_.note_access(*region,
                         header.kind == rma_was_read ? Permission::read : Permission::write, range);
    --region->place.region->untold;
  }
}

void Target::on_data(Endpoint& from, const Header& header, Payload payload) {
  OriginState& origin = state_of(from);
  WEFT_ASSERT(origin.inflow.admits(header));
  const Region* const region = origin.put.region;
  if (region != nullptr && region->state == Region::State::dropped) origin.inflow.target = {};
  if (origin.inflow.take(payload)) end_put(from);
}

void Target::on_key_release(Endpoint& from, const Header& header, Payload /*payload*/) {
  release_key(from, id_in(header), value_in(header) != 0);
}

void Target::end_put(Endpoint& from) {
  OriginState& origin = state_of(from);
  const Use put = std::exchange(origin.put, {});
  const bool is_awaited = wants_ack(origin.inflow.first);
  if (put.region == nullptr) {
    if (is_awaited) send_to(from, {ack_for(put.operation, origin.put_ack)});
    return;
  }
  const bool was_cut = put.region->state == Region::State::dropped;
  regions_.note_access(*put.region, put.use, put.range);
  if (is_awaited) reply(from, put, {ack_for(put.operation, was_cut ? Ack::unknown : Ack::granted)});
  regions_.release(*put.region);
}

void Target::apply_atomic(Endpoint& from, const Use& use, const Update& update) {
  if (!use.region->can_update(use.range)) {
    return reply(from, use, {ack_for(use.operation, Ack::misaligned)});
  }
  const FloatModesScope modes{update.atomic.float_modes};
  const std::uint64_t before =
      update.apply_to(use.region->memory.base + use.range.offset, use.range.length);
  reply(from, use, {header_of(rma_atomic_reply, use.operation, before)});
}

void Target::send_contents(Endpoint& to, const Use& read) {
  reply(to, read,
        {.header = header_of(rma_get_reply, read.operation),
         .data = read.region->memory.part(read.range.offset, read.range.length)});
}

void Target::send_key(Endpoint& to, const Use& holder) {
  Region& region = *holder.region;
  regions_.register_for_use(region);
  if (!region.has_key()) return reply(to, holder, {ack_for(holder.operation, Ack::unregistered)});
  state_of(to).key_holders.push_back(holder);
  ++region.holds;
  ++region.key_holders;
  const RemoteMemory where = region.registration->where();
  reply(to, holder, {header_of(rma_key, holder.operation), {{where.key, where.address}}});
}

void Target::release_key(Endpoint& from, OperationId operation, bool was_used) {
  const Use holder = take_use(state_of(from).key_holders, operation);
  --holder.region->key_holders;
  holder.region->end_use_of_key();
  if (was_used) regions_.note_access(*holder.region, holder.use, holder.range);
  regions_.release(*holder.region);
}

void Target::write_contents(Endpoint& to, const Use& read, const RemoteMemory& landing) {
  const View memory = read.region->memory.part(read.range.offset, read.range.length);
  const std::uint64_t label = std::uint64_t(to.peer()) << 32 | read.operation;
  const Transfer write{.direction = Direction::write,
                       .local = memory,
                       .remote = {landing, RemoteBuffer::Kind::registered},
                       .done = Completion::to<&Target::on_written>(*this, label),
                       .may_register = read.region->may_register()};
  if (endpoints_.router().transfer(to, write) == Route::packets) return send_contents(to, read);
  state_of(to).writes.push_back(read);
  ++read.region->holds;
}

void Target::on_written(std::uint64_t label, bool succeeded) {
  Endpoint& to = endpoints_[Process{static_cast<int>(label >> 32)}];
  const Use read = take_use(state_of(to).writes, static_cast<OperationId>(label));
  if (read.region->state == Region::State::dropped) {
    send_to(to, {ack_for(read.operation, Ack::unknown)});
  } else if (succeeded) {
    regions_.note_access(*read.region, read.use, read.range);
    reply(to, read, {ack_for(read.operation, Ack::granted)});
  } else {
    send_contents(to, read);
  }
  regions_.release(*read.region);
}

// The hold keeps the region's owner in its withdrawal, and so polling, until the reply has gone.
void Target::reply(Endpoint& to, const Use& use, const Outgoing& packet) {
  if (to.has_failed()) return;
  ++use.region->holds;
  const Completion done = Completion::to<&Target::on_replied>(*this, to.peer());
  state_of(to).replies.push({use, packet.header.kind, add_to(to, packet, done)});
  to.push();
}

void Target::on_replied(std::uint64_t origin, bool succeeded) {
  const Reply sent = state_of(endpoints_[Process{static_cast<int>(origin)}]).replies.pop();
  if (succeeded && sent.kind == rma_get_reply) {
    regions_.note_access(*sent.use.region, Permission::read, sent.use.range);
  }
  regions_.release(*sent.use.region);
}

void Target::recall(const Region& region) {
  for (Endpoint* const origin : origins_) {
    Queue<Reply>& replies = state_of(*origin).replies;
    for (std::size_t index = 0; index < replies.size(); ++index) {
      auto& [use, kind, send] = replies[index];
      const bool needs_memory = kind == rma_get_reply || kind == rma_key;
      if (use.region != &region || !needs_memory || !origin->is_pending(send)) continue;
      origin->replace(send, ack_for(use.operation, Ack::unknown));
      if (std::exchange(kind, rma_ack) == rma_key) release_key(*origin, use.operation, false);
    }
  }
}

Target::Use Target::take_use(std::vector<Use>& uses, OperationId operation) {
  const auto found = std::ranges::find(uses, operation, &Use::operation);
  WEFT_ASSERT(found != uses.end());
  const Use use = std::exchange(*found, uses.back());
  uses.pop_back();
  return use;
}

}  // namespace weft::impl::rma
