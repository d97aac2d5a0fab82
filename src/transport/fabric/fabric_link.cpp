#include "transport/fabric/fabric_link.hpp"

#include "base/error.hpp"

namespace weft::impl {
namespace {

// A frame costs about the same whatever it holds up to this size.
constexpr std::size_t short_payload = 1 << 10;
constexpr int longest_burst = 8;

}  // namespace

FabricLink::FabricLink(FabricPort& port, Process peer)
    : port_{port},
      head_{.job_key = port.fabric.options().job_key, .source = port.fabric.launcher().self()},
      peer_{peer},
      count_{port.sent.emplace_back(PacketCount{peer})} {}

// The tail of a burst is refused, so that the caller holds it and hands it over in one batch. Its
// requests stay incomplete until then, so nothing is left behind by a sender that goes away.
Posted FabricLink::post(const Header& header, const View& payload) {
  if (std::exchange(burst_began_, port_.polls) != port_.polls) burst_ = 0;
  if (header.size <= short_payload && burst_ == longest_burst) {
    port_.has_sent = true;
    return Posted::retry;
  }
  const Packet packet{header, payload};
  if (post_some({&packet, 1}) == 0) return Posted::retry;
  if (header.size <= short_payload) ++burst_;
  return Posted::done;
}

std::size_t FabricLink::post_some(std::span<const Packet> packets) {
  if (!resolve()) return 0;
  const std::size_t count = port_.outbox.send(*this, head_, packets);
  if (note_outcome(count != 0)) ++head_.sequence;
  return count;
}

bool FabricLink::note_outcome(bool is_sent) {
  if (is_sent) {
    ++count_.sent;
    if (!std::exchange(has_connected_, true)) knock_.reset();
    port_.has_sent = true;
  } else if (!has_connected_) {
    note_silence();
  }
  return is_sent;
}

std::unique_ptr<Exposure> FabricLink::expose(std::span<std::byte> memory, Direction use) {
  return port_.transfers.expose(memory, use);
}

bool FabricLink::start(const RemoteTransfer& transfer) {
  port_.has_sent = true;
  return resolve() && port_.transfers.start(address, transfer);
}

bool FabricLink::resolve() {
  if (address != FI_ADDR_NOTAVAIL) return true;
  if (port_.fabric.is_leaving()) return false;
  const Fabric::Listing listing = port_.fabric.look_up(peer_, port_.context);
  description_ = fmt::format("rank {} at {}", peer_, listing.description);
  endpoint_name_ = listing.endpoint;
  address = port_.domain.add_address(listing.endpoint).value_or(FI_ADDR_NOTAVAIL);
  if (address == FI_ADDR_NOTAVAIL) on_lost(FI_EADDRNOTAVAIL);
  return address != FI_ADDR_NOTAVAIL;
}

// Providers refuse sends until they have a connection, and try for one for ever.
void FabricLink::note_silence() {
  if (has_timed_out_) return;
  Fabric& fabric = port_.fabric;
  const auto now = Fabric::Clock::now();
  const Fabric::Clock::duration timeout = fabric.options().connect_timeout;
  if (!silent_since_) silent_since_ = now;
  if (!knock_ && now - *silent_since_ >= timeout / 2 && !fabric.start_up_began() &&
      fabric.device().kind == Device::Kind::tcp) {
    knock_.emplace(endpoint_name_);
    silent_since_ = now - timeout / 2;  // it gets its half, however long this rank was away
  }
  if (now - *silent_since_ < timeout) return;

  has_timed_out_ = true;
  if (const int error = knock_ ? knock_->failure(fabric.launcher().size()) : 0) {
    fabric.give_up(
        fmt::format("cannot reach {} within {} s: {}", description_,
                    fabric.options().connect_timeout.count(), describe_fabric_error(error)),
        peer_);
  }
  knock_.reset();
  if (port_.silent_peer.empty()) port_.silent_peer = description_;
}

void FabricLink::on_lost(int error) {
  port_.fabric.give_up(
      fmt::format("cannot reach {}: {}", description_, describe_fabric_error(error)), peer_);
}

}  // namespace weft::impl
