// What a messenger does for a process that is about to leave its job, or to exit.
#include <algorithm>

#include "boot/departures.hpp"
#include "message/messenger.hpp"
#include "remote/access.hpp"

namespace weft::impl {

// Cancelling them would send a thread that waits for one back into a program that has finalised.
void Messenger::stop_matching() {
  for (Request* const request : requests_.list_taken()) {
    if (request->is_linked() && request->key.traffic() == Traffic::user) unpost(*request);
  }
}

bool Messenger::has_sent_all() {
  const auto is_served = [](const Peer* peer) {
    return (!peer->is_listed_as_busy &&
            (!peer->link || peer->link->has_left(peer->link->mark()))) ||
           peer->is_lost || departures().contains(peer->process);
  };
  return std::ranges::all_of(peers_.list(), is_served) && (!remote_ || remote_->is_flushed());
}

}  // namespace weft::impl
