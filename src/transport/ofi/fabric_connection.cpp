#include "transport/ofi/fabric_connection.hpp"

#include <poll.h>
#include <rdma/fi_tagged.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"

namespace weft::impl {
namespace {

// For each peer, so that a peer which has stopped reading holds up no other.
constexpr std::uint64_t buffers_in_flight = 16;

}  // namespace

Outbox::Outbox(OfiEndpoint& endpoint, std::size_t frame_size)
    : endpoint_{endpoint},
      frame_size_{frame_size},
      short_frame_(std::min(endpoint.domain().info().tx_attr->inject_size, frame_size)) {}

template <class Write, class Inject, class Post>
bool Outbox::transmit(Addressee& to, std::size_t size, Write write, Inject inject, Post post) {
  ssize_t result = 0;
  if (size <= short_frame_.size()) {
    write(short_frame_.data());
    result = inject(short_frame_.data());
  } else if (to.posted - to.completed < buffers_in_flight) {
    Send& send = sends_.take(*this);
    send.to = &to;
    write(send.buffer.bytes.get());
    result = post(send.buffer.bytes.get(), send.buffer.registration.descriptor(), send.context());
    if (result == 0) {
      ++to.posted;
    } else {
      sends_.give_back(send);
    }
  } else {
    return false;
  }
  if (result == 0) return true;
  if (result != -FI_EAGAIN) to.on_lost(static_cast<int>(-result));
  endpoint_.note_refusal();
  return false;
}

std::size_t Outbox::send(Addressee& to, const FrameHead& head, std::span<const Packet> packets) {
  std::size_t size = sizeof head;
  std::size_t count = 0;
  while (count < packets.size() && size + framed_size(packets[count].header.size) <= frame_size_) {
    size += framed_size(packets[count++].header.size);
  }
  packets = packets.first(count);

  fid_ep* const endpoint = endpoint_.transmitter();
  const bool is_sent = transmit(
      to, size, [&](std::byte* frame) { write_frame(frame, head, packets); },
      [&](std::byte* frame) { return ::fi_inject(endpoint, frame, size, to.address); },
      [&](std::byte* frame, void* descriptor, void* context) {
        return ::fi_send(endpoint, frame, size, descriptor, to.address, context);
      });
  return is_sent ? count : 0;
}

bool Outbox::send_tagged(Addressee& to, const MatchBits& bits, const TaggedHead& head,
                         const View& payload) {
  const std::size_t size = sizeof head + payload.size;
  fid_ep* const endpoint = endpoint_.transmitter();
  return transmit(
      to, size,
      [&](std::byte* frame) {
        std::memcpy(frame, &head, sizeof head);
        copy(View::of(frame + sizeof head, payload.size), payload);
      },
      [&](std::byte* frame) {
        return bits.data
                   ? ::fi_tinjectdata(endpoint, frame, size, *bits.data, to.address, bits.bits)
                   : ::fi_tinject(endpoint, frame, size, to.address, bits.bits);
      },
      [&](std::byte* frame, void* descriptor, void* context) {
        return bits.data
                   ? ::fi_tsenddata(endpoint, frame, size, descriptor, *bits.data, to.address,
                                    bits.bits, context)
                   : ::fi_tsend(endpoint, frame, size, descriptor, to.address, bits.bits, context);
      });
}

Outbox::Send::Send(Outbox& owner)
    : outbox{owner}, buffer{owner.endpoint_.make_buffer(owner.frame_size_, FI_SEND)} {}

void Outbox::Send::on_done(const fi_cq_tagged_entry& /*completion*/) {
  ++to->completed;
  outbox.sends_.give_back(*this);
}

void Outbox::Send::on_failed(int error) {
  to->on_lost(error);
  on_done({});
}

ReachabilityProbe::ReachabilityProbe(std::string_view endpoint) {
  sockaddr_storage address{};
  const auto size = static_cast<socklen_t>(std::min(endpoint.size(), sizeof address));
  std::memcpy(&address, endpoint.data(), size);
  if (address.ss_family != AF_INET && address.ss_family != AF_INET6) return;
  socket_ =
      FileDescriptor{::socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  if (!socket_) {
    error_ = errno == EMFILE ? EMFILE : 0;
  } else if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0 &&
             errno != EINPROGRESS) {
    error_ = errno;
  }
}

int ReachabilityProbe::failure() const {
  if (!socket_ || error_ != 0) return error_;
  pollfd watched{socket_.get(), POLLOUT, 0};
  if (::poll(&watched, 1, 0) == 0) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  // Only a connection that was accepted can be reset.
  return error == ECONNRESET || error == EPIPE ? 0 : error;
}

FabricConnection::FabricConnection(FabricPort& port, Process peer)
    : port_{port},
      head_{port.fabric.own_name().job, Rank{static_cast<int>(port.fabric.own_name().rank)}},
      peer_{peer},
      count_{port.sent.emplace_back(PacketCount{peer})} {}

Posted FabricConnection::post(const Header& header, const View& payload) {
  const Packet packet{header, payload};
  return post_some({&packet, 1}) != 0 ? Posted::done : Posted::retry;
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
  description_ =
      fmt::format("{} at {}", port_.fabric.processes().describe(peer_), listing.description);
  endpoint_name_ = listing.endpoint;
  address = port_.domain.add_address(listing.endpoint).value_or(FI_ADDR_NOTAVAIL);
  if (address == FI_ADDR_NOTAVAIL) on_lost(FI_EADDRNOTAVAIL);
  return address != FI_ADDR_NOTAVAIL;
}

// Providers refuse sends until they have a connection, and try for one for ever. The silence is
// judged in rounds of the connect timeout. Over TCP, a reachability probe runs in each round's
// second half.
void FabricConnection::note_silence() {
  Fabric& fabric = port_.fabric;
  const std::chrono::milliseconds round = fabric.timeouts().connect;
  if (!silence_) silence_.emplace();
  const auto into_round = silence_->elapsed() - silent_rounds_ * round;
  if (into_round >= round) {
    ++silent_rounds_;
    fabric.judge({peer_, description_, silent_rounds_ * fabric.timeouts().connect,
                  probe_ ? probe_->failure() : 0});
    probe_.reset();
  } else if (into_round >= round / 2 && !probe_ && fabric.device().kind == Device::Kind::tcp) {
    probe_.emplace(endpoint_name_);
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
