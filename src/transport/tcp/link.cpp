#include "transport/tcp/link.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace weft::impl::tcp {
namespace {

using namespace std::chrono_literals;

// Then other peers, and the steps that wait for this data, get their turn.
constexpr std::size_t most_read_at_once = 1 << 20;
// What follows a long payload is likely to be another, which should not be staged.
constexpr std::size_t staged_after_place = 512;

}  // namespace

void Link::open(Socket socket) {
  socket_ = std::move(socket);
  state_ = State::open;
}

void Link::close() {
  if (state_ == State::broken) --port_.broken_links;
  if (std::exchange(is_full_, false)) --port_.full_links;
  drop_rest();
  socket_ = {};
  state_ = State::closed;
}

std::size_t Link::post_some(std::span<const Packet> packets) {
  if (state_ != State::open || is_full_) return state_ == State::closed ? packets.size() : 0;
  PacketWriter& writer = port_.writer;
  writer.lay_out(packets, PacketWriter::Copy::where_cheaper);
  ssize_t result = write(writer.parts());
  // The processor then meets the fault, as it would in shared memory.
  if (result < 0 && errno == EFAULT) {
    writer.lay_out(packets, PacketWriter::Copy::all);
    result = write(writer.parts());
  }
  const auto written = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
  if (written != writer.size()) set_full(true);
  if (writer.count_lacking(written) != 0) {
    rest_ = &port_.spares.take();
    writer.copy_lacking(written, *rest_);
  }
  port_.has_sent |= written != 0;
  posted_ += writer.count_begun(written);
  return writer.count_begun(written);
}

// What the peer sent before an error is still to be read, so the reader breaks the link.
ssize_t Link::write(std::span<const iovec> parts) {
  const msghdr message{.msg_iov = const_cast<iovec*>(parts.data()), .msg_iovlen = parts.size()};
  const ssize_t result =
      parts.size() == 1 ? ::send(descriptor(), parts[0].iov_base, parts[0].iov_len, MSG_NOSIGNAL)
                        : ::sendmsg(descriptor(), &message, MSG_NOSIGNAL);
  if (result >= 0 || errno == EAGAIN || errno == EFAULT || errno == EINTR) return result;
  write_error_ = errno;
  ::shutdown(descriptor(), SHUT_RD);
  return 0;
}

void Link::resume() {
  if (rest_ != nullptr) {
    const iovec part{rest_->data() + rest_sent_, rest_->size() - rest_sent_};
    rest_sent_ += std::max<ssize_t>(write({&part, 1}), 0);
    if (rest_sent_ != rest_->size()) return;
    drop_rest();
  }
  if (write_error_ == 0) set_full(false);
}

void Link::set_full(bool is_full) {
  if (std::exchange(is_full_, is_full) == is_full) return;
  port_.full_links += is_full ? 1 : -1;
  port_.epoll.change(socket_, is_full ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

void Link::drop_rest() {
  if (rest_ != nullptr) port_.spares.give_back(*std::exchange(rest_, nullptr));
  rest_sent_ = 0;
}

// A socket that is closed with bytes unread is reset, which discards those that it has not sent.
bool Link::is_delivered() const {
  int unacknowledged = 0;
  if (state_ == State::open) ::ioctl(descriptor(), SIOCOUTQ, &unacknowledged);
  return unacknowledged == 0 && rest_ == nullptr;
}

bool Link::read(PacketSink& sink) {
  std::size_t total = 0;
  for (bool has_more = true; has_more && state_ == State::open && total < most_read_at_once;) {
    std::span<std::byte> place = reader_.place(sink);
    std::span staging{port_.staging.get(), place.empty() ? Port::staging_size : staged_after_place};
    ssize_t result = receive(place, staging);
    if (result < 0 && errno == EFAULT) {  // as in `post_some`
      place = {};
      result = receive(place, staging);
    }
    if (result < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (result <= 0) {
      const int error = write_error_ != 0 ? write_error_ : result < 0 ? errno : 0;
      break_off(error != 0 ? std::generic_category().message(error) : "the other end closed it");
      return true;
    }
    const auto count = static_cast<std::size_t>(result);
    const std::size_t placed = std::min(count, place.size());
    if (!reader_.take(place.first(placed), sink) ||
        !reader_.take(staging.first(count - placed), sink)) {
      break_off("it has brought a length that no rank sends");
    }
    total += count;
    has_more = count == place.size() + staging.size();
  }
  if (const std::uint64_t dropped = reader_.take_dropped(); dropped != 0) {
    port_.network.count_dropped(dropped, "a message");
  }
  return total != 0;
}

ssize_t Link::receive(std::span<std::byte> place, std::span<std::byte> staging) {
  if (place.empty()) return ::recv(descriptor(), staging.data(), staging.size(), 0);
  std::array<iovec, 2> parts{{{place.data(), place.size()}, {staging.data(), staging.size()}}};
  msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return ::recvmsg(descriptor(), &message, 0);
}

void Link::break_off(std::string cause) {
  close();
  state_ = State::broken;
  ++port_.broken_links;
  cause_ = std::move(cause);
  broken_for_ = RunningTime{};
}

// The news of a loss goes from rank to rank.
void Link::await_explanation() {
  const JoinedNetwork& network = port_.network;
  if (!network.is_leaving() && !network.processes().is_gone(peer_)) {
    if (broken_for_.elapsed() < 2s + network.processes().size() * 200us) return;
    network.give_up(
        fmt::format("the connection to {} broke{}: {}", network.processes().describe(peer_),
                    reader_.is_between_packets() ? "" : " within a message", cause_),
        peer_);
  }
  close();
}

}  // namespace weft::impl::tcp
