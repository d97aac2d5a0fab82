// A rank's end of PMI-1, which `weft run`, Hydra and Slurm's pmi2 plugin all serve.
#include "process/pmi_client.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <mutex>

#include "base/error.hpp"
#include "base/text.hpp"
#include "process/abort.hpp"
#include "process/host_survey.hpp"
#include "process/pmi_line.hpp"
#include "process/process_mapping.hpp"

namespace weft::impl {
namespace {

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
  PmiClient(int socket, Process self, int size)
      : connection_{socket},
        self_{self},
        size_{size},
        extensions_{greet()},
        limits_{ask_for_limits()},
        program_number_{connection_.ask("cmd=get_appnum", "appnum").number("appnum")},
        store_{connection_.ask("cmd=get_my_kvsname", "my_kvsname").word("kvsname")},
        mapping_{map_hosts()} {
    set_abort_socket(socket);
  }
  ~PmiClient() override { set_abort_socket(-1); }

  [[nodiscard]] Process self() const override { return self_; }
  [[nodiscard]] int size() const override { return size_; }
  [[nodiscard]] int real_host_of(Process process) const override {
    return mapping_.host_of(process);
  }
  // Slurm answers -1 for a job of one program.
  [[nodiscard]] int program_number() const override { return std::max(program_number_, 0); }
  [[nodiscard]] bool keeps_going() const override { return extensions_.keeps_going; }
  [[nodiscard]] int lifeline() const override { return connection_.socket(); }

  void publish(std::string_view name, std::string_view bytes) override {
    int part = 0;
    do {
      const std::string_view piece = bytes.substr(0, limits_.bytes_per_part);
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
      const std::string value = get(key_of(owner, name, part));
      bytes += from_hex(std::string_view{value}.substr(0, value.size() - 1));
      if (!value.ends_with(more_follows)) return bytes;
    }
  }

  void set_idle(bool is_idle) override {
    if (extensions_.knows_idle) connection_.ask(is_idle ? "cmd=idle" : "cmd=active", "state_ack");
  }

  void leave() override {
    connection_.ask("cmd=finalize", "finalize_ack");
    set_abort_socket(-1);
  }

  [[noreturn]] void abort(int status) override { abort_process(status); }

 private:
  struct Limits {
    std::size_t key_length;
    std::size_t bytes_per_part;
  };

  /// What `weft run` adds to the protocol.
  struct Extensions {
    bool keeps_going;
    bool knows_idle;
  };

  Extensions greet() {
    const PmiLine reply =
        connection_.ask("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init");
    return {reply.find("keep_going") == "1", reply.find("idle") == "1"};
  }

  Limits ask_for_limits() {
    const PmiLine maxes = connection_.ask("cmd=get_maxes", "maxes");
    // Both limits count a closing zero. A value stays short enough for its whole line to fit in 1
    // KiB, which is all that some launchers read at once.
    const int key = std::max(maxes.number("keylen_max"), 1) - 1;
    const int value = std::clamp(maxes.number("vallen_max"), 4, 640) - 1;
    return {static_cast<std::size_t>(key), static_cast<std::size_t>(value - 1) / 2};
  }

  [[nodiscard]] std::string key_of(Process owner, std::string_view name, int part) const {
    std::string key = fmt::format("{}-{}-{}", name, owner, part);
    if (key.size() > limits_.key_length || key.find_first_of(" =\n") != std::string::npos) {
      fail(Errc::internal, "'{}' is not a PMI key: one word of at most {} bytes", key,
           limits_.key_length);
    }
    return key;
  }

  [[nodiscard]] std::string request_for(std::string_view key) const {
    return fmt::format("cmd=get kvsname={} key={}", store_, key);
  }

  std::string get(std::string_view key) {
    return std::string{connection_.ask(request_for(key), "get_result").word("value")};
  }

  /// A launcher may have no mapping, or leave out or cut one that it finds too long.
  ProcessMapping map_hosts() {
    const PmiLine reply = connection_.exchange(request_for(pmi_mapping_key));
    auto mapping =
        ProcessMapping::parse(is_refusal(reply) ? "" : reply.find("value").value_or(""), size_);
    return mapping ? *std::move(mapping) : map_by_host_names(*this);
  }

  Connection connection_;
  Process self_;
  int size_;
  Extensions extensions_;
  Limits limits_;
  int program_number_;
  std::string store_;
  ProcessMapping mapping_;
};

}  // namespace

std::unique_ptr<Launcher> join_pmi(int socket, Process self, int size) {
  return std::make_unique<PmiClient>(socket, self, size);
}

}  // namespace weft::impl
