#include "process/pmi_connection.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/error.hpp"
#include "base/running_time.hpp"

namespace weft::impl {
namespace {

[[noreturn]] void fail_hung_up() {
  fail(Errc::system,
       "the launcher closed its PMI connection: it has ended, or serves only the first program "
       "that a rank runs");
}

}  // namespace

bool is_refusal(const PmiLine& reply) { return reply.find("rc").value_or("0") != "0"; }

PmiLine PmiConnection::exchange(const std::string& request,
                                std::optional<std::chrono::seconds> limit) {
  const std::scoped_lock lock{mutex_};
  send(request);
  if (limit) await_reply(*limit);
  return receive();
}

PmiLine PmiConnection::ask(const std::string& request, std::string_view expected) {
  PmiLine reply = exchange(request);
  if (reply.word("cmd") != expected || is_refusal(reply)) {
    fail(Errc::system, "the launcher answered '{:.100}' with '{:.200}'", request, reply.text());
  }
  return reply;
}

void PmiConnection::send(const std::string& request) const {
  const std::string line = request + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) fail_hung_up();
    if (sent > 0) rest.remove_prefix(sent);
  }
}

void PmiConnection::await_reply(std::chrono::seconds limit) const {
  pollfd watched{.fd = socket_, .events = POLLIN};
  for (RunningTime waited; waited.elapsed() < limit;) {
    if (::poll(&watched, 1, 100) > 0) return;
  }
  fail(Errc::lost, "the other ranks have not come within {} s", limit.count());
}

PmiLine PmiConnection::receive() {
  while (true) {
    if (auto line = replies_.next()) return *std::move(line);
    std::array<char, PmiLineBuffer::longest_request> bytes;
    const ssize_t count = ::recv(socket_, bytes.data(), bytes.size(), 0);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) fail_hung_up();
    replies_.append({bytes.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace weft::impl
