// A rank's end of PMI-1, which `weft run`, Hydra and Slurm's pmi2 plugin all serve.
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <mutex>
#include <string>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "process/launcher.hpp"
#include "process/pmi_line.hpp"

namespace weft::impl {
namespace {

/// The kernel's boot id tells apart machines that share a name, such as `localhost`.
std::string host_identity() {
  std::string boot_id;
  std::ifstream{"/proc/sys/kernel/random/boot_id"} >> boot_id;
  return host_name() + ' ' + boot_id;
}

// A value is short text without spaces. So bytes travel in hexadecimal, in as many parts as they
// need, and the last letter of a part says whether another follows.
constexpr char more_follows = '+';
constexpr char last_part = '.';

std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    const auto byte = parse_integer<unsigned char>(hex.substr(i, 2), 16);
    if (!byte) fail(Errc::system, "the launcher returned a damaged value, '{}'", hex);
    bytes += static_cast<char>(*byte);
  }
  return bytes;
}

bool is_refusal(const PmiLine& reply) { return reply.find("rc").value_or("0") != "0"; }

/// Requests and their replies, one at a time.
class Connection {
 public:
  explicit Connection(int socket) : socket_{socket} {}

  [[nodiscard]] int socket() const { return socket_; }

  /// The reply may be a refusal.
  PmiLine exchange(const std::string& request) {
    const std::scoped_lock lock{mutex_};
    if (!send(request)) lost();
    return receive();
  }

  PmiLine ask(const std::string& request, std::string_view expected) {
    PmiLine reply = exchange(request);
    if (reply.word("cmd") != expected || is_refusal(reply)) {
      fail(Errc::system, "the launcher answered '{:.100}' with '{:.200}'", request, reply.text());
    }
    return reply;
  }

 private:
  [[noreturn]] static void lost() {
    fail(Errc::system,
         "the launcher closed its PMI connection: it has ended, or serves only the first program "
         "that a rank runs");
  }

  [[nodiscard]] bool send(const std::string& request) const {
    const std::string line = request + '\n';
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return false;
      if (sent > 0) rest.remove_prefix(sent);
    }
    return true;
  }

  PmiLine receive() {
    while (true) {
      if (auto line = replies_.next()) return *std::move(line);
      std::array<char, PmiLineBuffer::longest_request> bytes;
      const ssize_t count = ::recv(socket_, bytes.data(), bytes.size(), 0);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) lost();
      replies_.append({bytes.data(), static_cast<std::size_t>(count)});
    }
  }

  int socket_;
  std::mutex mutex_;
  PmiLineBuffer replies_{PmiLineBuffer::longest_reply};
};

class PmiClient final : public Launcher {
 public:
  PmiClient(int socket, Process self, int size) : connection_{socket} {
    self_ = self;
    size_ = size;
    greet();
    ask_for_limits();
    // Slurm answers -1 for a job of one program.
    program_number_ = std::max(connection_.ask("cmd=get_appnum", "appnum").number("appnum"), 0);
    store_ = connection_.ask("cmd=get_my_kvsname", "my_kvsname").word("kvsname");
    hosts_ = map_hosts();
    set_abort_socket(socket);
  }
  ~PmiClient() override { set_abort_socket(-1); }

  [[nodiscard]] int lifeline() const override { return connection_.socket(); }

  void publish(std::string_view name, std::string_view bytes) override {
    int part = 0;
    do {
      const std::string_view piece = bytes.substr(0, bytes_per_part_);
      bytes.remove_prefix(piece.size());
      connection_.ask(
          fmt::format("cmd=put kvsname={} key={} value={}{}", store_, key_of(self_, name, part++),
                      to_hex(piece), bytes.empty() ? last_part : more_follows),
          "put_result");
    } while (!bytes.empty());
  }

  void fence() override { connection_.ask("cmd=barrier_in", "barrier_out"); }

  [[nodiscard]] std::string lookup(Process owner, std::string_view name) override {
    std::string bytes;
    for (int part = 0;; ++part) {
      const PmiLine reply = connection_.ask(request_for(key_of(owner, name, part)), "get_result");
      const std::string_view value = reply.word("value");
      bytes += from_hex(value.substr(0, value.size() - 1));
      if (!value.ends_with(more_follows)) return bytes;
    }
  }

  void set_idle(bool is_idle) override {
    if (knows_idle_) connection_.ask(is_idle ? "cmd=idle" : "cmd=active", "state_ack");
  }

  void leave() override {
    connection_.ask("cmd=finalize", "finalize_ack");
    set_abort_socket(-1);
  }

 private:
  void greet() {
    const PmiLine reply =
        connection_.ask("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init");
    // `weft run` adds these to the protocol.
    keeps_going_ = reply.find("keep_going") == "1";
    knows_idle_ = reply.find("idle") == "1";
  }

  void ask_for_limits() {
    const PmiLine maxes = connection_.ask("cmd=get_maxes", "maxes");
    // Both limits count a closing zero. A value stays short enough for its whole line to fit in 1
    // KiB, which is all that some launchers read at once.
    longest_key_ = std::max(maxes.number("keylen_max"), 1) - 1;
    const int value = std::clamp(maxes.number("vallen_max"), 4, 640) - 1;
    bytes_per_part_ = (value - 1) / 2;
  }

  [[nodiscard]] std::string key_of(Process owner, std::string_view name, int part) const {
    std::string key = fmt::format("{}-{}-{}", name, owner, part);
    if (key.size() > longest_key_ || key.find_first_of(" =\n") != std::string::npos) {
      fail(Errc::internal, "'{}' is not a PMI key: one word of at most {} bytes", key,
           longest_key_);
    }
    return key;
  }

  [[nodiscard]] std::string request_for(std::string_view key) const {
    return fmt::format("cmd=get kvsname={} key={}", store_, key);
  }

  /// A launcher may have no mapping, or leave out or cut one that it finds too long.
  ProcessMapping map_hosts() {
    const PmiLine reply = connection_.exchange(request_for(pmi_mapping_key));
    auto mapping =
        ProcessMapping::parse(is_refusal(reply) ? "" : reply.find("value").value_or(""), size_);
    // For such a step Slurm claims a host for each rank.
    const bool is_made_up =
        variable("SLURM_DISTRIBUTION") == "arbitrary" && mapping && mapping->count_hosts() == size_;
    if (mapping && !is_made_up) return *std::move(mapping);
    publish("host", host_identity());
    fence();
    return map_by_names([&](Process process) { return lookup(process, "host"); });
  }

  Connection connection_;
  bool knows_idle_ = false;
  std::size_t longest_key_ = 0;
  std::size_t bytes_per_part_ = 0;
  std::string store_;
};

}  // namespace

std::unique_ptr<Launcher> join_pmi(int socket, Process self, int size) {
  return std::make_unique<PmiClient>(socket, self, size);
}

}  // namespace weft::impl
