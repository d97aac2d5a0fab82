// A rank's end of PMI-1, which `weft run`, Hydra and Slurm's pmi2 plugin all serve.
#include <algorithm>
#include <mutex>
#include <string>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/hex.hpp"
#include "process/launcher.hpp"
#include "process/pmi_connection.hpp"

namespace weft::impl {
namespace {

// A value is short text without spaces. So bytes travel in hexadecimal, in as many parts as they
// need, and the last letter of a part says whether another follows.
constexpr char more_follows = '+';
constexpr char last_part = '.';

/// The key in a spawned job's store.
constexpr std::string_view parentage_key = "weft-parent";

/// One block of PMI's only request that has several lines. `number` counts from 1.
std::string spawn_block(const SpawnRequest& request, std::size_t number) {
  const SpawnedProgram& program = request.programs[number - 1];
  const std::vector<std::string> command = command_for_rank_of(program);
  std::string block =
      fmt::format("mcmd=spawn\nnprocs={}\nexecname={}\ntotspawns={}\nspawnssofar={}\n",
                  program.ranks, command.front(), request.programs.size(), number);
  for (std::size_t index = 1; index < command.size(); ++index) {
    block += fmt::format("arg{}={}\n", index, command[index]);
  }
  block += fmt::format("argcnt={}\npreput_num=1\npreput_key_0={}\npreput_val_0={}\n",
                       command.size() - 1, parentage_key, spell(request.parentage));
  if (program.host.empty()) return block + "info_num=0\nendcmd";
  return block + fmt::format("info_num=1\ninfo_key_0=host\ninfo_val_0={}\nendcmd", program.host);
}

class PmiClient final : public Launcher, NameService {
 public:
  PmiClient(int socket, Process self, int size) : connection_{socket} {
    self_ = self;
    size_ = size;
    greet();
    ask_for_limits();
    // Slurm answers -1 for a job of one program.
    program_number_ = std::max(connection_.ask("cmd=get_appnum", "appnum").number("appnum"), 0);
    store_ = connection_.ask("cmd=get_my_kvsname", "my_kvsname").word("kvsname");
    if (is_hydra() && variable("PMI_SPAWNED") == "1") find_parentage();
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

  void fence() override {
    const auto [are_expected, limit] = take_absences();
    if (!are_expected) return void(connection_.ask("cmd=barrier_in", "barrier_out"));
    const PmiLine reply = is_weft_ ? connection_.exchange("cmd=barrier_in absences=1")
                                   : connection_.exchange("cmd=barrier_in", limit);
    if (!is_refusal(reply)) return;
    fail(Errc::lost, "rank {} has exited without joining the job", reply.word("absent"));
  }

  [[nodiscard]] std::string lookup(Process owner, std::string_view name) override {
    std::string bytes;
    for (int part = 0;; ++part) {
      const PmiLine reply = connection_.ask(request_for(key_of(owner, name, part)), "get_result");
      const std::string_view value = reply.word("value");
      bytes += from_hex(value.substr(0, value.size() - 1), "the launcher");
      if (!value.ends_with(more_follows)) return bytes;
    }
  }

  void set_idle(bool is_idle) override {
    if (is_weft_) connection_.ask(is_idle ? "cmd=idle" : "cmd=active", "state_ack");
  }

  void leave() override {
    connection_.ask("cmd=finalize", "finalize_ack");
    set_abort_socket(-1);
  }

  [[nodiscard]] std::optional<int> universe_size() override {
    const int size = connection_.ask("cmd=get_universe_size", "universe_size").number("size");
    return size > 0 ? std::optional{size} : std::nullopt;
  }

  void spawn(const SpawnRequest& request) override {
    if (is_weft_) return spawn_in_parts(spell(request));
    if (!is_hydra()) return Launcher::spawn(request);
    std::string blocks = spawn_block(request, 1);
    for (std::size_t number = 2; number <= request.programs.size(); ++number) {
      blocks += '\n' + spawn_block(request, number);
    }
    require_spawned(connection_.exchange(blocks));
  }
  [[nodiscard]] bool spawns_here() const override { return is_weft_; }

  // Slurm takes these requests, and never answers them.
  NameService* name_service() override { return is_hydra() ? this : nullptr; }

 private:
  [[nodiscard]] bool is_hydra() const { return store_.starts_with("kvs_"); }

  bool publish_name(const std::string& name, const std::string& port) override {
    return !is_refusal(connection_.exchange(
        fmt::format("cmd=publish_name service={} port={}", name, to_hex(port))));
  }
  bool unpublish_name(const std::string& name) override {
    return !is_refusal(connection_.exchange("cmd=unpublish_name service=" + name));
  }
  std::optional<std::string> look_up_name(const std::string& name) override {
    const PmiLine reply = connection_.exchange("cmd=lookup_name service=" + name);
    if (is_refusal(reply)) return std::nullopt;
    return from_hex(reply.word("port"), "the launcher");
  }

  void spawn_in_parts(std::string_view rest) {
    const std::lock_guard lock{spawn_mutex_};
    while (!rest.empty()) {
      const std::string_view part = rest.substr(0, PmiLineBuffer::longest_request / 2);
      rest.remove_prefix(part.size());
      require_spawned(
          connection_.exchange(fmt::format("cmd=spawn part={} more={:d}", part, !rest.empty())));
    }
  }

  static void require_spawned(const PmiLine& reply) {
    if (is_refusal(reply)) fail(Errc::spawn, "the launcher has refused: {:.200}", reply.text());
  }

  void find_parentage() {
    const PmiLine reply = connection_.exchange(request_for(parentage_key));
    if (!is_refusal(reply)) parentage_ = read_spelling<Parentage>(reply.word("value"));
  }

  void greet() {
    const PmiLine reply =
        connection_.ask("cmd=init pmi_version=1 pmi_subversion=1", "response_to_init");
    // `weft run` adds these to the protocol.
    keeps_going_ = reply.find("keep_going") == "1";
    is_weft_ = reply.find("weft") == "1";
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
  ProcessMapping map_hosts() override {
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

  PmiConnection connection_;
  std::mutex spawn_mutex_;
  bool is_weft_ = false;
  std::size_t longest_key_ = 0;
  std::size_t bytes_per_part_ = 0;
  std::string store_;
};

}  // namespace

std::unique_ptr<Launcher> join_pmi(int socket, Process self, int size) {
  return std::make_unique<PmiClient>(socket, self, size);
}

}  // namespace weft::impl
