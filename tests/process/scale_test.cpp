// One real rank starts in a job whose other ranks are a mirror: the launcher gives each of them the
// real rank's values, and what is sent to them comes back.
#include <poll.h>

#include <future>
#include <list>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include <fmt/ranges.h>
#include "base/socket.hpp"
#include "cli/launch/descriptors.hpp"
#include "cli/shell.hpp"
#include "process/pmi_line.hpp"
#include "transport/tcp/framing.hpp"

namespace weft::impl {
namespace {

struct Costs {
  int requests = 0;
  int fences = 0;
  /// Whose addresses were looked up, by the transport or the watchdog.
  std::set<std::string> planned_peers;
  int connections = 0;
  std::size_t touched = 0;
  std::size_t mapped = 0;
};

class Mirror {
 public:
  Mirror(int socket, std::string mapping) : socket_{socket}, mapping_{std::move(mapping)} {}

  /// Until the rank has ended.
  Costs serve() {
    while (true) {
      std::vector<pollfd> watched{{socket_, POLLIN}, {listener_.get(), POLLIN}};
      for (const Peer& peer : peers_) watched.push_back({peer.socket.get(), POLLIN});
      ::poll(watched.data(), watched.size(), -1);
      if (watched[0].revents != 0 && !serve_launcher()) return costs_;
      if (Socket socket = listener_.accept()) {
        peers_.push_back({std::move(socket)});
        ++costs_.connections;
      }
      peers_.remove_if(&Mirror::has_ended_after_echo);
    }
  }

 private:
  struct Peer {
    Socket socket;
    bool has_greeted = false;
  };

  static bool has_ended_after_echo(Peer& peer) {
    std::string bytes(4096, '\0');
    const ssize_t count = ::read(peer.socket.get(), bytes.data(), bytes.size());
    if (count <= 0) return count == 0 || errno != EAGAIN;
    bytes.resize(count);
    if (!std::exchange(peer.has_greeted, true)) {
      std::ranges::rotate(bytes, bytes.begin() + offsetof(tcp::Greeting, to));
    }
    return ::send(peer.socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0;
  }

  bool serve_launcher() {
    std::string bytes(4096, '\0');
    const ssize_t count = ::read(socket_, bytes.data(), bytes.size());
    if (count <= 0) return false;
    ++costs_.requests;
    return write_all(socket_, reply_to(PmiLine{bytes.substr(0, count - 1)}) + '\n');
  }

  std::string reply_to(const PmiLine& request) {
    const std::string_view command = request.word("cmd");
    if (command == "init") return "cmd=response_to_init rc=0";
    if (command == "get_maxes") return "cmd=maxes keylen_max=64 vallen_max=1024";
    if (command == "get_appnum") return "cmd=appnum appnum=0";
    if (command == "get_my_kvsname") return "cmd=my_kvsname kvsname=job";
    if (command == "get")
      return "cmd=get_result rc=0 value=" + value_of(std::string{request.word("key")});
    if (command == "put") {
      values_[std::string{request.word("key")}] = request.word("value");
      return "cmd=put_result rc=0";
    }
    ++costs_.fences;
    return "cmd=barrier_out";
  }

  std::string value_of(const std::string& key) {
    std::smatch parts;
    if (!std::regex_match(key, parts, std::regex{"(.*)-([0-9]+)-([0-9]+)"})) return mapping_;
    std::string own = values_[parts.format("$1-0-$3")];
    const bool is_transport = parts[1] == "tcp0";
    if (parts[2] != "0" && (is_transport || parts[1] == "watchdog"))
      costs_.planned_peers.insert(parts[2]);
    if (!is_transport) return own;
    const std::string address = fmt::format("127.0.0.1 {}", listener_.port());
    return fmt::format("{:02x}{}", fmt::join(as_bytes(std::span{address}), ""), own.back());
  }

  int socket_;
  std::string mapping_;
  Socket listener_ = listen_at_host("127.0.0.1");
  std::list<Peer> peers_;
  std::map<std::string, std::string> values_;
  Costs costs_;
};

class Scale : public test::ShellTest {
 protected:
  /// Rank 0 has a host to itself. A mirror needs a power of two of hosts, which exchange in pairs.
  [[nodiscard]] Costs start_among(int job_size, const std::string& other_hosts) const {
    cli::Channel channel = cli::make_socket_pair();
    ::fcntl(channel.child.get(), F_SETFD, 0);
    Mirror mirror{channel.parent.get(), "(vector,(0,1,1)," + other_hosts + ')'};
    auto served = std::async(std::launch::async, [&] { return mirror.serve(); });
    std::istringstream output{output_of(
        fmt::format("PMI_FD={} PMI_RANK=0 PMI_SIZE={} timeout 60 $build/tests/bin/only_starts",
                    channel.child.get(), job_size))};
    channel.child = {};
    Costs costs = served.get();
    int size = 0;
    output >> size >> costs.touched >> costs.mapped;
    EXPECT_EQ(size, job_size);
    return costs;
  }
};

TEST_F(Scale, ARankAmongAHundredThousandDoesLittleMoreThanOneAmongAHundred) {
  const Costs few = start_among(100, "(1,3,33)");
  const Costs many = start_among(100'000, "(1,1719,25),(1720,2376,24)");
  for (const Costs& costs : {few, many}) {
    fmt::print(
        "{} requests, {} fences, {} peers planned, {} connected, {} KiB touched, {} KiB mapped\n",
        costs.requests, costs.fences, costs.planned_peers.size(), costs.connections,
        costs.touched >> 10, costs.mapped >> 10);
  }
  EXPECT_LE(many.requests, 250);
  EXPECT_LE(few.fences, 2);
  EXPECT_LE(many.fences, 4);
  EXPECT_GT(many.connections, few.connections);
  EXPECT_LE(many.connections, 28);
  EXPECT_LE(many.planned_peers.size(), 30);
  // Less than 4 bytes for each rank. A sanitizer keeps what was freed.
  if (!test::sanitizers.empty()) return;
  EXPECT_LT(many.touched, few.touched + 400'000);
  EXPECT_LT(many.mapped, few.mapped + 400'000);
}

}  // namespace
}  // namespace weft::impl
