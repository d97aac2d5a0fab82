#include "p2p/rendezvous.hpp"

#include <algorithm>
#include <bit>

#include "p2p/peer_state.hpp"

namespace weft::impl {
namespace {

// The receiver idles during a pipeline's first packet and the sender during its last, so there are
// several. Much shorter ones would cost more in overhead than they save.
constexpr std::size_t packets_per_pipeline = 4;
constexpr std::size_t least_packet_size = 4 << 10;
// About what the receiver copies while its CTS reaches the sender and the FIN comes back.
constexpr std::size_t head_start = 6 << 10;

// Over a network a send gets one CTS, which asks for packets or for nothing.
bool fits(const Cts& cts, const Request& send) {
  return cts.is_last == 1 && cts.address == 0 && cts.writing == Cts::Writing::cma &&
         cts.offset == 0 && cts.length <= send.data.size;
}

bool continues(const Request& receive, std::uint64_t offset, std::size_t size) {
  return size != 0 && size <= receive.bytes_asked &&
         offset == receive.status.bytes - receive.bytes_asked;
}

/// Starts the clock, which stops when the receive completes.
Route choose_route(Request& receive, std::unique_ptr<RouteChooser>& chooser, bool may_pipeline) {
  if (!chooser) chooser = std::make_unique<RouteChooser>(may_pipeline);
  receive.chooser = chooser.get();
  receive.began = std::chrono::steady_clock::now();
  receive.route = chooser->choose(receive.status.bytes);
  return receive.route;
}

}  // namespace

Rendezvous::Rendezvous(EndpointTable& endpoints, RequestPool& requests, const Options& options)
    : endpoints_{endpoints}, requests_{requests}, options_{options} {
  endpoints.set_handler<&Rendezvous::on_cts>(*this, {PacketKind::cts});
  endpoints.set_handler<&Rendezvous::on_cancelled>(*this, {PacketKind::cancelled});
  endpoints.set_handler<&Rendezvous::on_data>(*this, {PacketKind::data});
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

void Rendezvous::send(Request& send, Endpoint& to, Rts::Cause cause) {
  Rts rts = make_rts(to, send);
  rts.cause = cause;
  requests_.send_for(send, to, {PacketKind::rts, 0, send.key}, View::of(&rts, sizeof rts));
  send.awaits_cts = true;
}

Rts Rendezvous::make_rts(Endpoint& to, Request& send) {
  const View& data = send.data;
  const auto address = reinterpret_cast<RemoteAddress>(data.base);
  if (const std::optional<FileOffset> offset = pool_.locate(data, to)) {
    return {data.size, {address, *offset}, send.id, Rts::Access::mapped};
  }
  if (data.size <= to.limits().eager || !data.is_contiguous()) {
    return {.size = data.size, .sender = send.id};
  }
  send.exposure = to.connection().expose({data.base, data.size}, Direction::read);
  if (send.exposure) return {data.size, send.exposure->where(), send.id, Rts::Access::exposed};
  return {data.size, {address}, send.id, Rts::Access::direct};
}

void Rendezvous::on_cts(Endpoint& from, const Header& header, Payload payload) {
  Request& send = *RequestPool::find(request_in(header));
  WEFT_ASSERT(send.kind == Request::Kind::send && send.remaining != 0);
  const auto cts = body_in<Cts>(payload);
  send.awaits_cts = false;
  send.exposure.reset();
  if (write_as_asked(from, send, cts)) {
    requests_.send_for(send, from, header_of(PacketKind::fin, cts.receiver, cts.length), {});
  } else if (cts.length != 0) {
    const std::size_t packet_size =
        std::max(std::bit_ceil(cts.length / packets_per_pipeline), least_packet_size);
    from.add_bulk(PendingSend::stream(header_of(PacketKind::data, cts.receiver, cts.offset),
                                      send.data.part(cts.offset, cts.length),
                                      std::min(packet_size, from.limits().payload),
                                      requests_.hold_open(send)));
  }
  if (cts.is_last != 0) requests_.settle(send, 1);
}

/// Puts what the CTS asks for into the receiver's memory, if that is open and in reach.
bool Rendezvous::write_as_asked(Endpoint& to, const Request& send, const Cts& cts) {
  if (cts.address == 0) return false;
  const RemoteAddress start = cts.address + cts.offset;
  const View part = send.data.part(cts.offset, cts.length);
  if (cts.writing == Cts::Writing::cma) return to.connection().write(start, {part.base, part.size});
  if (shared_reads_.empty()) pool_.trim();
  std::byte* const target = pool_.reach(to, start, part.size);
  if (target == nullptr) return false;
  pool_.write(target, part, cts.writing);
  return true;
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
  send.exposure.reset();
  send.status.cancelled = true;
  requests_.settle(send, 1);
}

void Rendezvous::receive(Request& receive, Endpoint& from, const Rts& rts) {
  receive.peer = from.peer();
  receive.sender = rts.sender;
  receive.remaining = 1;
  if ((from.peer() == endpoints_.site().self && copy_from_self(receive, rts)) ||
      read_by_rdma(receive, from, rts) || fetch_by_pool(receive, from, rts) ||
      fetch_by_cma(receive, from, rts)) {
    return;
  }
  end_own_share({.receive = &receive, .size = receive.status.bytes});
}

// A message to oneself is copied at once: programs drop the receive buffer after one test.
bool Rendezvous::copy_from_self(Request& receive, const Rts& rts) {
  const Request* const send = requests_.find_own(rts.sender);
  // An RTS that came over a network is not trusted to name a send.
  if (send == nullptr || !send->awaits_cts || send->data.size != rts.size) return false;
  copy(receive.data, send->data.part(0, receive.status.bytes));
  end_own_share({.receive = &receive, .has_succeeded = true});
  return true;
}

bool Rendezvous::read_by_rdma(Request& receive, Endpoint& from, const Rts& rts) {
  return rts.access == Rts::Access::exposed && receive.status.bytes > from.limits().eager &&
         receive.data.is_contiguous() &&
         from.connection().start({.direction = Direction::read,
                                  .remote = rts.memory,
                                  .local = {receive.data.base, receive.status.bytes},
                                  .done = Completion::to<&Rendezvous::on_read>(*this, receive.id)});
}

void Rendezvous::on_read(std::uint64_t request, bool succeeded) {
  Request& receive = *RequestPool::find(RequestId{static_cast<std::uint32_t>(request)});
  end_own_share({.receive = &receive, .size = receive.status.bytes, .has_succeeded = succeeded});
}

// Either side can copy if the other's buffer is in the pool. Where both can, the timings tell
// whether the sender is there to help, and how. A sender that copies all bypasses the caches.
bool Rendezvous::fetch_by_pool(Request& receive, Endpoint& from, const Rts& rts) {
  const std::size_t size = receive.status.bytes;
  if (size == 0) return false;
  if (shared_reads_.empty()) pool_.trim();
  const std::byte* const source =
      rts.access == Rts::Access::mapped ? pool_.reach(from, rts.memory.key, size) : nullptr;
  const std::optional<FileOffset> target = pool_.locate(receive.data.part(0, size), from);
  const auto leave_to_sender = [&](FileOffset place, Cts::Writing writing) {
    send_cts(receive, {.length = size, .address = place, .writing = writing});
    requests_.settle(receive, 1);
    return true;
  };
  if (source == nullptr) return target && leave_to_sender(*target, Cts::Writing::mapped);
  std::size_t own = size;
  if (target && size > from.limits().eager) {
    const Route route = choose_route(receive, P2pState::of(from).pool_routes, true);
    if (route == Route::pipelined) return leave_to_sender(*target, Cts::Writing::past_caches);
    if (route == Route::cooperative) {
      own = (size + head_start) / line_pair * cache_line;
      ask_for_rest(receive, {.offset = own, .address = *target, .writing = Cts::Writing::cached});
    }
  }
  pool_.bytes_read += own;
  start_own_share({.receive = &receive, .size = own, .mapped = source});
  return true;
}

bool Rendezvous::fetch_by_cma(Request& receive, Endpoint& from, const Rts& rts) {
  const bool is_one_piece = rts.access == Rts::Access::direct || rts.access == Rts::Access::mapped;
  if (receive.status.bytes <= from.limits().eager || !is_one_piece ||
      !receive.data.is_contiguous() || !from.connection().allows_cma()) {
    return false;
  }
  const Route route =
      choose_route(receive, P2pState::of(from).routes, !options_.insist_on_single_copy);
  if (route == Route::pipelined) return false;
  const std::size_t own = receive.status.bytes / (route == Route::cooperative ? 2 : 1);
  if (route == Route::cooperative) {
    ask_for_rest(receive,
                 {.offset = own, .address = reinterpret_cast<RemoteAddress>(receive.data.base)});
  }
  start_own_share({.receive = &receive,
                   .size = own,
                   .connection = &from.connection(),
                   .address = rts.memory.address});
  return true;
}

void Rendezvous::send_cts(Request& receive, Cts cts) {
  cts.receiver = receive.id;
  receive.remaining += cts.length;
  receive.bytes_asked += cts.length;
  requests_.send_for(receive, endpoints_[receive.peer], header_of(PacketKind::cts, receive.sender),
                     View::of(&cts, sizeof cts));
}

/// Has the sender write all from `rest.offset` on, while the receiver reads what comes before.
void Rendezvous::ask_for_rest(Request& receive, Cts rest) {
  rest.length = receive.status.bytes - rest.offset;
  rest.is_last = 0;
  send_cts(receive, rest);
}

void Rendezvous::start_own_share(OwnShare share) {
  const ThreadPool* const threads = options_.thread_pool;
  if (share.size >= ThreadPool::worth_sharing && threads != nullptr && threads->has_workers()) {
    shared_reads_.push_back(share);
    return endpoints_.defer(*this);
  }
  if (share.mapped != nullptr) {
    pool_.reader.copy(share.receive->data, View::of(share.mapped, share.size));
    share.has_succeeded = true;
  } else {
    read(share);
  }
  end_own_share(share);
}

void Rendezvous::read(OwnShare& share) {
  const View& target = share.receive->data;
  if (share.mapped != nullptr) copy(target, View::of(share.mapped, share.size));
  share.has_succeeded =
      share.mapped != nullptr || share.connection->read(share.address, {target.base, share.size});
}

// What has not been read is pipelined.
void Rendezvous::end_own_share(const OwnShare& share) {
  send_cts(*share.receive, {.length = share.has_succeeded ? 0 : share.size});
  requests_.settle(*share.receive, 1);
}

void Rendezvous::run_deferred() {
  options_.thread_pool->share(*this, shared_reads_.size());
  for (const OwnShare& share : shared_reads_) end_own_share(share);
  shared_reads_.clear();
}

void Rendezvous::on_data(Endpoint& /*from*/, const Header& header, Payload payload) {
  Request& receive = *RequestPool::find(request_in(header));
  copy(receive.data.part(value_in(header), payload.size()),
       View::of(payload.data(), payload.size()));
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
