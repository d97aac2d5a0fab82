#include "transport/tcp/connector.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace weft::impl::tcp {
namespace {

using namespace std::chrono_literals;

// These are descriptors that the user's program cannot have meanwhile.
constexpr std::size_t most_callers = 128;
constexpr std::chrono::steady_clock::duration longest_pause = 1s;

bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

// BBR paces a connection by what it has carried of late, which halves the speed of a job's bursts.
// Within one network that guards nothing. Any user may choose Reno.
void avoid_pacing(const Socket& socket) {
  std::array<char, 17> name{};
  socklen_t size = name.size() - 1;
  ::getsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, name.data(), &size);
  if (!std::string_view{name.data()}.starts_with("bbr")) return;
  for (const std::string_view other : {"cubic", "reno"}) {
    size = static_cast<socklen_t>(other.size());
    if (::setsockopt(socket.get(), IPPROTO_TCP, TCP_CONGESTION, other.data(), size) == 0) return;
  }
}

}  // namespace

std::string address_key(int context) { return fmt::format("tcp{}", context); }

Connector::Line::Heard Connector::Line::listen() {
  auto* const rest = reinterpret_cast<std::byte*>(&greeting) + heard;
  const ssize_t count = ::recv(socket.get(), rest, sizeof greeting - heard, 0);
  if (count > 0) heard += count;
  if (heard == sizeof greeting) return Heard::greeting;
  if (count > 0 || (count < 0 && errno == EAGAIN)) return Heard::nothing_yet;
  error = count == 0 ? ECONNRESET : errno;
  return Heard::failure;
}

Connector::Connector(JoinedNetwork& network, int context, Epoll& epoll, Owner& owner)
    : network_{network},
      context_{context},
      epoll_{epoll},
      owner_{owner},
      listener_{network.listen(address_key(context))} {
  tune(listener_);  // what it accepts inherits that
  epoll_.add(listener_, EPOLLIN);
}

void Connector::tune(const Socket& socket) const {
  socket.set_option(IPPROTO_TCP, TCP_NODELAY, 1);
  if (!network_.is_routed()) avoid_pacing(socket);
}

// A new socket has room for it. If the connection is not made yet, this fails with EAGAIN.
bool Connector::greet(const Socket& socket, Process peer) const {
  const Greeting greeting{network_.own_name(), network_.processes().name_of(peer)};
  return ::send(socket.get(), &greeting, sizeof greeting, MSG_NOSIGNAL) == sizeof greeting;
}

void Connector::on_ready(int descriptor) {
  if (descriptor == listener_.get()) return accept();
  if (const auto dialled = dialled_.find(descriptor); dialled != dialled_.end()) {
    return advance(dialled->second);
  }
  callers_.remove_if(
      [&](Caller& caller) { return caller.line.socket.get() == descriptor && hear(caller); });
}

void Connector::keep_time() {
  const Clock::time_point now = Clock::now();
  if (now < next_tick_) return;
  next_tick_ = now + tick / 2;
  if (cannot_accept_) accept();
  for (auto next = calls_.begin(); next != calls_.end();) {
    auto& [peer, call] = *next++;
    judge(Process{peer}, call);
    if (!call.line.socket && now >= call.next_try) dial(Process{peer}, call);
  }
  for (Caller& caller : callers_) caller.silence.elapsed(now);
  while (!callers_.empty() && callers_.front().silence.elapsed(now) > network_.timeouts().connect) {
    drop_oldest_caller();
  }
}

void Connector::call(Process peer) {
  if (calls_.contains(peer) || network_.is_leaving()) return;
  const bool is_self = peer == network_.launcher().self();
  std::string address = is_self ? network_.device().address + " 0"
                                : network_.processes().lookup(peer, address_key(context_));
  dial(peer, calls_.emplace(peer, Call{std::move(address)}).first->second);
}

void Connector::hang_up(Process peer) {
  const auto call = calls_.find(peer);
  if (call == calls_.end()) return;
  dialled_.erase(call->second.line.socket.get());
  calls_.erase(call);
}

// A socket that connects to its own address reads what it writes, its greeting first.
void Connector::dial(Process peer, Call& call) {
  SocketAddress address{call.address};
  Socket socket = address.open();
  if (!socket) return retry_later(call, errno);
  tune(socket);
  if (peer == network_.launcher().self()) {
    if (const int error = address.bind(socket); error != 0) return retry_later(call, error);
    address = SocketAddress{fmt::format("{} {}", network_.device().address, socket.port())};
  }
  const int error = address.connect(socket);
  if (error != 0 && error != EINPROGRESS) return retry_later(call, error);
  epoll_.add(socket, EPOLLOUT);
  dialled_[socket.get()] = peer;
  call.line = {std::move(socket)};
  advance(peer);
}

void Connector::advance(Process peer) {
  Call& call = calls_.at(peer);
  if (!call.has_greeted) {
    call.has_greeted = greet(call.line.socket, peer);
    if (call.has_greeted) return epoll_.change(call.line.socket, EPOLLIN);
    if (errno != EAGAIN) retry_later(call, errno);
    return;
  }
  const Line::Heard heard = call.line.listen();
  if (heard == Line::Heard::nothing_yet) return;
  if (heard == Line::Heard::failure) return retry_later(call, call.line.error);
  const auto& [from, to] = call.line.greeting;
  if (from != network_.processes().name_of(peer) || to != network_.own_name()) {
    return retry_later(call, ECONNREFUSED);  // another program has the port
  }
  Socket socket = std::move(call.line.socket);
  dialled_.erase(socket.get());
  calls_.erase(peer);
  owner_.on_connected(peer, std::move(socket));
}

void Connector::retry_later(Call& call, int error) {
  dialled_.erase(call.line.socket.get());
  call.line = {};
  call.has_greeted = false;
  call.error = error;
  call.next_try = Clock::now() + call.pause;
  call.pause = std::min(2 * call.pause, longest_pause);
}

void Connector::judge(Process peer, Call& call) {
  const std::chrono::seconds round = network_.timeouts().connect;
  if (call.silence.elapsed() < (call.silent_rounds + 1) * round) return;
  ++call.silent_rounds;
  const int error = call.has_greeted ? 0 : call.error != 0 ? call.error : ETIMEDOUT;
  const std::string description =
      fmt::format("{} at {}", network_.processes().describe(peer), call.address);
  network_.judge({peer, description, call.silent_rounds * round, error});
}

// The count is bounded so that a stream of strangers cannot keep a poll here.
void Connector::accept() {
  for (std::size_t count = 0; count < most_callers; ++count) {
    Socket socket = listener_.accept();
    const int error = socket ? 0 : errno;
    if (is_shortage(error) && !callers_.empty()) {
      drop_oldest_caller();
      continue;
    }
    // The caller stays in the queue, and would wake every sleep.
    if (is_shortage(error) != cannot_accept_.has_value()) {
      cannot_accept_ = is_shortage(error) ? std::optional{RunningTime{}} : std::nullopt;
      epoll_.change(listener_, cannot_accept_ ? 0U : std::uint32_t{EPOLLIN});
    }
    if (cannot_accept_ && cannot_accept_->elapsed() > network_.timeouts().connect) {
      network_.give_up(fmt::format("cannot accept a peer's connection: {}{}",
                                   std::generic_category().message(error), advice_for(error)));
    }
    if (!socket) return;
    epoll_.add(socket, EPOLLIN);
    if (Caller caller{{std::move(socket)}}; !hear(caller)) {
      if (callers_.size() == most_callers) drop_oldest_caller();
      callers_.push_back(std::move(caller));
    }
  }
}

// A rank that has hung up before its greeting has found this one's call first.
bool Connector::hear(Caller& caller) {
  Line& line = caller.line;
  const Line::Heard heard = line.listen();
  if (heard == Line::Heard::nothing_yet) return false;
  const bool is_for_here =
      heard == Line::Heard::greeting && line.greeting.to == network_.own_name();
  if (const auto peer =
          is_for_here ? network_.processes().find(line.greeting.from) : std::nullopt) {
    answer(*peer, std::move(line.socket));
  } else if (line.heard != 0) {
    network_.count_dropped(1, "a connection");
  }
  return true;
}

void Connector::answer(Process peer, Socket socket) {
  const auto own = calls_.find(peer);
  const bool does_own_win = own != calls_.end() && own->second.has_greeted &&
                            network_.own_name() < network_.processes().name_of(peer);
  if (does_own_win || !owner_.wants(peer) || !greet(socket, peer)) return;
  hang_up(peer);
  owner_.on_connected(peer, std::move(socket));
}

// Its greeting may have come since the last look.
void Connector::drop_oldest_caller() {
  if (!hear(callers_.front())) network_.count_dropped(1, "a connection");
  callers_.pop_front();
}

}  // namespace weft::impl::tcp
