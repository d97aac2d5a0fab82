#include "transport/ofi/fabric_connection.hpp"

#include <cerrno>

#include "base/error.hpp"
#include "base/log.hpp"

namespace weft::impl {
namespace {

// A frame costs about the same whatever it holds up to this size.
constexpr std::size_t short_payload = 1 << 10;
constexpr int longest_burst = 8;

}  // namespace

FabricConnection::FabricConnection(FabricPort& port, Process peer)
    : port_{port},
      head_{.job_key = port.fabric.options().job_key, .source = port.fabric.launcher().self()},
      peer_{peer},
      count_{port.sent.emplace_back(PacketCount{peer})} {}

// The tail of a burst is refused, so that it waits in the backlog and is posted in one batch. Its
// requests stay incomplete until then, so nothing is left behind by a sender that goes away.
Posted FabricConnection::post(const Header& header, const View& payload) {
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

std::size_t FabricConnection::post_some(std::span<const Packet> packets) {
  if (!resolve()) return 0;
  const std::size_t count = port_.outbox.send(*this, head_, packets);
  if (note_outcome(count != 0)) ++head_.sequence;
  return count;
}

bool FabricConnection::note_outcome(bool is_sent) {
  if (is_sent) {
    ++count_.sent;
    if (!std::exchange(has_connected_, true)) probe_.reset();
    port_.has_sent = true;
  } else if (!has_connected_) {
    note_silence();
  }
  return is_sent;
}

std::unique_ptr<Exposure> FabricConnection::expose(std::span<std::byte> memory, Direction use) {
  return port_.transfers.expose(memory, use);
}

bool FabricConnection::start(const RemoteTransfer& transfer) {
  if (port_.fabric.refuses_transfers()) return false;
  port_.has_sent = true;
  return resolve() && port_.transfers.start(address, transfer);
}

bool FabricConnection::resolve() {
  if (address != FI_ADDR_NOTAVAIL) return true;
  if (port_.fabric.is_leaving()) return false;
  const Fabric::Listing listing = port_.fabric.look_up(peer_, port_.context);
  description_ = fmt::format("rank {} at {}", peer_, listing.description);
  endpoint_name_ = listing.endpoint;
  address = port_.domain.add_address(listing.endpoint).value_or(FI_ADDR_NOTAVAIL);
  if (address == FI_ADDR_NOTAVAIL) on_lost(FI_EADDRNOTAVAIL);
  return address != FI_ADDR_NOTAVAIL;
}

// Providers refuse sends until they have a connection, and try for one for ever. The silence is
// judged in rounds of the connect timeout. Over TCP, a reachability probe runs in each round's
// second half.
void FabricConnection::note_silence() {
  const Fabric& fabric = port_.fabric;
  const std::chrono::milliseconds round = fabric.options().connect_timeout;
  if (!silence_) silence_.emplace();
  const auto into_round = silence_->elapsed() - silent_rounds_ * round;
  if (into_round >= round) {
    ++silent_rounds_;
    judge_silence(probe_ ? probe_->failure(fabric.launcher().size()) : 0);
    probe_.reset();
  } else if (into_round >= round / 2 && !probe_ && fabric.device().kind == Device::Kind::tcp) {
    probe_.emplace(endpoint_name_);
  }
}

// After start-up, a host that ignores the probe may be in an outage that will pass. A host that
// accepts the probe has a rank which is busy: at start-up for a while, and later for any time.
void FabricConnection::judge_silence(int probe_error) {
  const Fabric& fabric = port_.fabric;
  const std::chrono::seconds waited = silent_rounds_ * fabric.options().connect_timeout;
  const bool is_long = waited >= fabric.options().longest_silence();
  const bool is_lost = fabric.is_starting()
                           ? probe_error != 0 || is_long
                           : probe_error == ECONNREFUSED || (probe_error != 0 && is_long);
  if (is_lost) {
    fabric.give_up(fmt::format("cannot reach {} within {} s{}", description_, waited.count(),
                               probe_error != 0 ? ": " + describe_fabric_error(probe_error) : ""),
                   peer_);
  } else if (!std::exchange(port_.has_warned_of_silence, true)) {
    log_line("rank {}: still waiting after {} s for {}, which is busy or cannot be reached",
             fabric.launcher().self(), waited.count(), description_);
  }
}

// A provider drops the connection when it cannot write to a buffer, and may not tell the buffer's
// owner.
void FabricConnection::on_lost(int error) {
  const std::optional<std::size_t> size = port_.transfers.latest_failure(address);
  const std::string what = size ? fmt::format(
                                      "a transfer of {} bytes has broken the connection to {}, "
                                      "whose buffer may not be mapped",
                                      *size, description_)
                                : "cannot reach " + description_;
  port_.fabric.give_up(fmt::format("{}: {}", what, describe_fabric_error(error)), peer_);
}

}  // namespace weft::impl
