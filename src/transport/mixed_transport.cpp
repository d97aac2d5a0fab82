#include "transport/mixed_transport.hpp"

namespace weft::impl {
namespace {

using namespace std::chrono_literals;

// The most that a quiet network's next packet is delayed, for a few percent of the waiting time.
constexpr auto between_looks = 4us;
// About a round trip on a slow network.
constexpr auto stays_busy = 50us;
// A poll of a busy network brings about this many messages, and a poll of the node may bring one.
constexpr int turns_after_network = 16;

}  // namespace

bool MixedTransport::poll(PacketSink& sink) {
  const bool found_here = local_->poll(sink);
  if (neighbours_ == Neighbours::none) return network_->poll(sink) || found_here;
  if (found_here && sink.has_served_last_receive && local_turns_ > 0) {
    --local_turns_;
    return true;
  }
  const Clock::time_point now = Clock::now();
  if (now < next_look_ && now >= busy_until_) return found_here;
  const bool found_there = network_->poll(sink);
  local_turns_ = found_there ? turns_after_network : 0;
  if (found_there) {
    busy_until_ = now + stays_busy;
  } else if (found_here) {
    busy_until_ = {};  // the work has moved to the node
  }
  next_look_ = Clock::now() + between_looks;
  return found_here || found_there;
}

std::chrono::nanoseconds MixedTransport::prepare_to_sleep() {
  next_look_ = {};
  return std::min(local_->prepare_to_sleep(), network_->prepare_to_sleep());
}

}  // namespace weft::impl
