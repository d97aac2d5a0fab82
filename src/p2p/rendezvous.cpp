#include "p2p/rendezvous.hpp"

#include <algorithm>
#include <bit>

#include "p2p/peer_state.hpp"
#include "trace/observation.hpp"

namespace weft::impl {
namespace {

// The receiver idles during a pipeline's first packet and the sender during its last, so there are
// several. Much shorter ones would cost more in overhead than they save.
constexpr std::size_t packets_per_pipeline = 4;
constexpr std::size_t least_packet_size = 4 << 10;
// About what the receiver copies while its CTS reaches the sender and the FIN comes back.
constexpr std::size_t head_start = 6 << 10;

// Packets are of one length, since a chunk is warm only as far as its last packet reached.
std::size_t packet_size_for(std::size_t length, const Endpoint& to) {
  const std::size_t longest = to.limits().payload;
  if (!to.is_in_node()) return longest;  // a network is a pipeline by itself
  const std::size_t most =
      std::min(std::max(std::bit_ceil(length / packets_per_pipeline), least_packet_size), longest);
  const std::size_t packets = (length + most - 1) / most;
  return std::min(round_up((length + packets - 1) / packets, line_pair), most);
}

// Over a network a send gets one CTS apart from notices, which asks for packets or for nothing.
bool fits(const Cts& cts, const Request& send) {
  return (cts.is_last == 1 || cts.is_notice()) && cts.kind == RemoteBuffer::Kind::none &&
         cts.offset == 0 && cts.length <= send.data.size;
}

bool continues(const Request& receive, std::uint64_t offset, std::size_t size) {
  return size != 0 && size <= receive.bytes_asked &&
         offset == receive.status.bytes - receive.bytes_asked;
}

/// How many of the message's first bytes its receiver gets by itself.
std::size_t own_share_of(const Request& receive) {
  const std::size_t size = receive.status.bytes;
  if (receive.scheme != Scheme::cooperative) return size;
  return std::min(size, (size + head_start) / line_pair * cache_line);
}

}  // namespace

Rendezvous::Rendezvous(EndpointTable& endpoints, RequestPool& requests, bool insists_on_single_copy)
    : endpoints_{endpoints},
      router_{endpoints.router()},
      requests_{requests},
      insists_on_single_copy_{insists_on_single_copy} {
  endpoints.set_handler<&Rendezvous::on_cts>(*this, {PacketKind::cts});
  endpoints.set_handler<&Rendezvous::on_cancelled>(*this, {PacketKind::cancelled});
  endpoints.set_stream_handler<&Rendezvous::on_data>(*this, PacketKind::data);
  endpoints.set_handler<&Rendezvous::on_fin>(*this, {PacketKind::fin});
}

// A FIN is never admitted, since only processes of one node write to each other.
bool Rendezvous::admits(Endpoint& from, const Header& header, Payload payload) {
  const Request* const request = requests_.find_own(request_in(header));
  if (request == nullptr || request->peer != from.peer()) return false;
  if (header.kind == PacketKind::data) return continues(*request, value_in(header), payload.size());
  if (header.kind == PacketKind::cancelled) return request->awaits_cts;
  return header.kind == PacketKind::cts && request->awaits_cts && payload.size() == sizeof(Cts) &&
         fits(body_in<Cts>(payload), *request);
}

View Rendezvous::place_for(Endpoint& from, const Header& header) {
  const Request* const receive = requests_.find_own(request_in(header));
  const bool is_due = receive != nullptr && receive->peer == from.peer() &&
                      continues(*receive, value_in(header), header.size);
  return is_due ? receive->data.part(value_in(header), header.size) : View{};
}

void Rendezvous::send(Request& send, Endpoint& to, Rts::Cause cause) {
  const auto [memory, kind] = open_to_receiver(to, send);
  const Rts rts{send.data.size, memory, send.id, kind, advice_for(to, send.data.size), cause};
  requests_.send_for(send, to, {PacketKind::rts, 0, send.key}, View::of(&rts, sizeof rts));
  send.is_matched = false;
  send.awaits_cts = true;
  ++open_sends_;
}

// The lower of two processes decides for both.
Rts::Advice Rendezvous::advice_for(Endpoint& to, std::size_t size) const {
  if (!to.is_in_node() || to.peer() <= endpoints_.site().self || size <= to.limits().eager) {
    return Rts::Advice::none;
  }
  const std::optional<Scheme> best = router_.work_tuner(to).best(size);
  return !best ? Rts::Advice::none : best == Scheme::put ? Rts::Advice::put : Rts::Advice::get;
}

void Rendezvous::send_with_payload(Request& send, Endpoint& to) {
  Header header{PacketKind::eager_sync, 0, send.key};
  header.envelope.tag |= std::uint64_t{send.id} << sender_shift;
  requests_.send_for(send, to, header, send.data);
  send.is_matched = false;
  send.awaits_cts = true;
  ++open_sends_;
}

RemoteBuffer Rendezvous::open_to_receiver(Endpoint& to, Request& send) {
  const View& data = send.data;
  const RemoteBuffer buffer = router_.describe(data, to);
  if (buffer.kind != RemoteBuffer::Kind::plain || data.size <= to.limits().eager) return buffer;
  send.exposure = to.connection().expose({data.base, data.size}, Direction::read);
  return send.exposure ? RemoteBuffer{send.exposure->where(), RemoteBuffer::Kind::registered}
                       : buffer;
}

void Rendezvous::on_cts(Endpoint& from, const Header& header, Payload payload) {
  Request& send = *RequestPool::find(request_in(header));
  WEFT_ASSERT(send.kind == Request::Kind::send && send.remaining != 0);
  const auto cts = body_in<Cts>(payload);
  if (is_profiling()) note_work(send.data.size);
  if (cts.is_notice()) {
    send.is_matched = true;
    return;
  }
  if (std::exchange(send.awaits_cts, false)) --open_sends_;
  send.exposure.reset();
  if (cts.length == 0) return requests_.settle(send, 1);
  const View part = send.data.part(cts.offset, cts.length);
  const Transfer put{.direction = Direction::write,
                     .local = part,
                     .remote = cts.target(),
                     .streams = cts.streams != 0};
  if (router_.transfer(from, put) != Route::packets) {
    requests_.send_for(send, from, header_of(PacketKind::fin, cts.receiver, cts.length), {});
  } else {
    from.add_bulk(PendingSend::stream(header_of(PacketKind::data, cts.receiver, cts.offset), part,
                                      packet_size_for(cts.length, from),
                                      requests_.hold_open(send)));
  }
  if (cts.is_last != 0) requests_.settle(send, 1);
}

void Rendezvous::cancel(Request& send) {
  const Rts rts{.sender = send.id};
  requests_.send_for(send, endpoints_[send.peer], {PacketKind::cancel, 0, send.key},
                     View::of(&rts, sizeof rts));
}

void Rendezvous::on_cancelled(Endpoint& /*from*/, const Header& header, Payload /*payload*/) {
  end_cancelled(*RequestPool::find(request_in(header)));
}

void Rendezvous::end_cancelled(Request& send) {
  WEFT_ASSERT(send.awaits_cts);
  send.awaits_cts = false;
  --open_sends_;
  send.exposure.reset();
  send.status.cancelled = true;
  requests_.settle(send, 1);
}

void Rendezvous::receive(Request& receive, Endpoint& from, const Rts& rts) {
  receive.peer = from.peer();
  receive.sender = rts.sender;
  receive.remaining = 1;
  receive.work_tuner = nullptr;
  if (is_profiling()) note_work(receive.status.bytes);
  if (from.peer() == endpoints_.site().self && copy_from_self(receive, rts)) return;

  const std::size_t size = receive.status.bytes;
  Transfer get{Direction::read, receive.data.part(0, size), rts.buffer(),
               Completion::to<&Rendezvous::on_got>(*this, receive.id)};
  get.may_use_cma = size > from.limits().eager;
  const RemoteBuffer target = router_.describe(get.local, from);
  const bool is_in_pool = target.kind == RemoteBuffer::Kind::mapped;
  receive.scheme =
      choose_scheme(receive, from, router_.route_for(from, get), is_in_pool, rts.advice);
  if (receive.scheme == Scheme::put) {
    // Where the receiver could read instead, a put can win only by streaming.
    send_cts(receive, {.length = size, .streams = receive.tuner != nullptr},
             is_in_pool ? target : RemoteBuffer{});
    return requests_.settle(receive, 1);
  }
  const std::size_t own = own_share_of(receive);
  if (own != size) send_cts(receive, {.offset = own, .length = size - own, .is_last = 0}, target);
  // The sender could not otherwise tell this copy from a receive that comes late.
  if (is_profiling() && own == size && get.may_use_cma) send_cts(receive, {.is_last = 0});
  get.local.size = Bytes{own};
  get.tuner = receive.work_tuner;
  if (router_.transfer(from, get) == Route::packets) on_got(receive.id, false);
}

void Rendezvous::acknowledge(Request& receive, Endpoint& from, RequestId sender) {
  receive.peer = from.peer();
  receive.sender = sender;
  receive.remaining = 1;
  send_cts(receive, {});
}

// A message to oneself is copied at once: programs drop the receive buffer after one test.
bool Rendezvous::copy_from_self(Request& receive, const Rts& rts) {
  const Request* const send = requests_.find_own(rts.sender);
  // An RTS that came over a network is not trusted to name a send.
  if (send == nullptr || !send->awaits_cts || send->data.size != rts.size) return false;
  copy(receive.data, send->data.part(0, receive.status.bytes));
  on_got(receive.id, true);
  return true;
}

// A plain copy beats a system call, so an end that alone can map the other's buffer copies. Where
// the two are equal, the timings tell whether the sender is there to help, and how.
Scheme Rendezvous::choose_scheme(Request& receive, Endpoint& from, Route get, bool is_in_pool,
                                 Rts::Advice advice) const {
  const std::size_t size = receive.status.bytes;
  const bool is_long = size > from.limits().eager;
  if (get == Route::mapped && !(is_in_pool && is_long)) return Scheme::get;
  if (get != Route::mapped && (get == Route::packets || is_in_pool || !is_long)) return Scheme::put;
  if (get == Route::rdma) return Scheme::get;

  // A process that is sending too has no time to help, and neither, most likely, has its peer.
  if ((open_sends_ != 0 || endpoints_.has_own_work()) && !rendezvous_schemes.pinned) {
    if (is_in_pool || insists_on_single_copy_) return Scheme::get;
    if (advice != Rts::Advice::none) return advice == Rts::Advice::put ? Scheme::put : Scheme::get;
    receive.work_tuner = &router_.work_tuner(from);
    return receive.work_tuner->prefers_packets(size) ? Scheme::put : Scheme::get;
  }
  P2pState& sender = P2pState::of(from);
  std::unique_ptr<SchemeTuner>& schemes = is_in_pool ? sender.pool_schemes : sender.schemes;
  if (!schemes) schemes = std::make_unique<SchemeTuner>();
  receive.tuner = schemes.get();
  receive.began = SchemeTuner::Clock::now();
  return schemes->choose(size, is_in_pool || !insists_on_single_copy_);
}

// What could not be read is pipelined.
void Rendezvous::on_got(std::uint64_t request, bool succeeded) {
  Request& receive = *RequestPool::find(RequestId{static_cast<std::uint32_t>(request)});
  send_cts(receive, {.length = succeeded ? 0 : own_share_of(receive)});
  requests_.settle(receive, 1);
}

void Rendezvous::send_cts(Request& receive, Cts cts, const RemoteBuffer& target) {
  cts.receiver = receive.id;
  cts.open(target);
  receive.remaining += cts.length;
  receive.bytes_asked += cts.length;
  requests_.send_for(receive, endpoints_[receive.peer], header_of(PacketKind::cts, receive.sender),
                     View::of(&cts, sizeof cts));
}

void Rendezvous::on_data(Endpoint& /*from*/, const Header& header, Payload payload) {
  Request& receive = *RequestPool::find(request_in(header));
  if (is_profiling()) note_work(receive.status.bytes);
  WorkTuner* const tuner = receive.work_tuner;
  const auto began = tuner != nullptr ? WorkTuner::Clock::now() : WorkTuner::Clock::time_point{};
  store(receive.data.part(value_in(header), payload.size()), payload);
  if (tuner != nullptr) {
    tuner->record_packet(receive.status.bytes, payload.size(), WorkTuner::Clock::now() - began);
  }
  count_delivered(receive, payload.size());
}

void Rendezvous::on_fin(Endpoint& /*from*/, const Header& header, Payload /*payload*/) {
  count_delivered(*RequestPool::find(request_in(header)), value_in(header));
}

void Rendezvous::count_delivered(Request& receive, std::size_t size) {
  WEFT_ASSERT(receive.kind == Request::Kind::receive && size <= receive.bytes_asked);
  receive.bytes_asked -= size;
  requests_.settle(receive, size);
}

}  // namespace weft::impl
