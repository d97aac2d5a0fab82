// How a receiver in the sender's node has an offered message moved, and who copies which part.
#include <algorithm>

#include "message/messenger.hpp"

namespace weft::impl {
namespace {

// About what the receiver copies while its answer reaches the sender and the sender's comes back.
constexpr std::size_t head_start = 6 << 10;

bool lies_in_one_piece(const Offer& offer) {
  return offer.access == Offer::Access::direct || offer.access == Offer::Access::mapped;
}

/// Starts the clock for `Messenger::record_route`.
Route enter_contest(Request& receive, std::unique_ptr<RouteChooser>& chooser, bool may_stream) {
  if (!chooser) chooser = std::make_unique<RouteChooser>(may_stream);
  receive.chooser = chooser.get();
  receive.began = std::chrono::steady_clock::now();
  receive.route = chooser->choose(receive.status.bytes);
  return receive.route;
}

}  // namespace

// An end can copy if the other's buffer is in the pool. Where both can, the timings tell whether
// the sender is there to help, and how. Its stream needs no packets, and goes past the caches.
bool Messenger::fetch_by_pool(Peer& peer, Request& receive, const Offer& offer) {
  const std::size_t size = receive.status.bytes;
  if (size == 0) return false;
  if (reads_.empty()) pool_.trim();
  const std::byte* const source = offer.access == Offer::Access::mapped
                                      ? pool_.reach(peer.process, offer.memory.key, size)
                                      : nullptr;
  const std::optional<FileOffset> target = pool_.locate(receive.data.part(0, size), peer.process);
  const auto leave_to_sender = [&](FileOffset place, Answer::Writing writing) {
    ask(receive, {.length = size, .address = place, .writing = writing});
    settle(receive, 1);
    return true;
  };
  if (source == nullptr) return target && leave_to_sender(*target, Answer::Writing::mapped);
  std::size_t own = size;
  if (target && size > peer.limits.eager) {
    const Route route = enter_contest(receive, peer.pool_routes, true);
    if (route == Route::stream) return leave_to_sender(*target, Answer::Writing::past_caches);
    if (route == Route::split) {
      own = (size + head_start) / line_pair * cache_line;
      ask_for_rest(receive,
                   {.offset = own, .address = *target, .writing = Answer::Writing::cached});
    }
  }
  pool_.bytes_read += own;
  start_own_share({.receive = &receive, .size = own, .mapped = source});
  return true;
}

void Messenger::fetch_by_attaching(Peer& peer, Request& receive, const Offer& offer) {
  const Route route = choose_route(peer, receive, offer);
  if (route == Route::stream)
    return end_own_share({.receive = &receive, .size = receive.status.bytes});
  const auto target = reinterpret_cast<RemoteAddress>(receive.data.base);
  const std::size_t own = receive.status.bytes / (route == Route::split ? 2 : 1);
  if (route == Route::split) ask_for_rest(receive, {.offset = own, .address = target});
  start_own_share(
      {.receive = &receive, .size = own, .link = &link_to(peer), .address = offer.memory.address});
}

void Messenger::ask_for_rest(Request& receive, Answer rest) {
  rest.length = receive.status.bytes - rest.offset;
  rest.is_last = 0;
  ask(receive, rest);
}

void Messenger::start_own_share(OwnShare share) {
  if (share.size >= Crew::worth_sharing && options_.crew != nullptr && options_.crew->has_hands()) {
    return reads_.add(share);
  }
  if (share.mapped != nullptr) {
    pool_.reader.copy(share.receive->data, View::of(share.mapped, share.size));
    share.has_succeeded = true;
  } else {
    share.read();
  }
  end_own_share(share);
}

// What has not been read is streamed.
void Messenger::end_own_share(const OwnShare& share) {
  ask(*share.receive, {.length = share.has_succeeded ? 0 : share.size});
  settle(*share.receive, 1);
}

void Messenger::run_reads() {
  reads_.run(*options_.crew, [&](const OwnShare& share) { end_own_share(share); });
}

Route Messenger::choose_route(Peer& peer, Request& receive, const Offer& offer) {
  if (receive.status.bytes <= peer.limits.eager || !lies_in_one_piece(offer) ||
      !receive.data.is_contiguous() || !link_to(peer).reaches_memory()) {
    return Route::stream;
  }
  return enter_contest(receive, peer.routes, !options_.insist_on_single_copy);
}

void Messenger::record_route(Request& receive) {
  Peer& peer = peers_[receive.peer];
  const auto now = std::chrono::steady_clock::now();
  // Time spent behind an earlier message from the same peer is that message's.
  const auto began = std::max(receive.began, std::exchange(peer.last_long_receive, now));
  receive.chooser->record(receive.status.bytes, std::exchange(receive.route, Route::unmeasured),
                          now - began);
}

}  // namespace weft::impl
