#include "cli/devices.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/backoff.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "runtime/network.hpp"

namespace weft::cli {
namespace {

using namespace impl;

/// Each rank tells the next where a pattern lies, and reads the pattern of the one before it.
class RingTest final : PacketSink {
 public:
  RingTest(Network& network, Doorbell& doorbell)
      : network_{network}, transport_{network.open_transport()}, doorbell_{doorbell} {
    std::iota(pattern_.begin(), pattern_.end(), 1U);
  }

  Finding run() {
    JoinedNetwork& joined = network_.joined();
    Launcher& launcher = joined.launcher();
    launcher.fence();
    const Process next{(launcher.self() + 1) % launcher.size()};
    const Process previous{(launcher.self() + launcher.size() - 1) % launcher.size()};
    Connection& to_next = connect_to(next);
    Connection& to_previous = next == previous ? to_next : connect_to(previous);
    exposure_ = to_next.expose(as_writable_bytes(std::span{pattern_}), Direction::read);
    const Notice own{exposure_ ? exposure_->where() : RemoteMemory{}, exposure_ ? 1U : 0U};

    joined.begin_start_up();
    wait_until([&] {
      return to_next.post({.size = sizeof own}, View::of(&own, sizeof own)) == Posted::done;
    });
    wait_until([&] { return notice_.has_value(); });
    const Notice theirs = notice_.value_or(Notice{});
    const bool reads =
        theirs.is_exposed != 0 &&
        to_previous.start({Direction::read, theirs.memory, as_writable_bytes(std::span{copy_}),
                           Completion::to<&RingTest::on_transferred>(*this)});
    if (reads) wait_until([&] { return has_read_; });
    joined.end_start_up();
    network_.leave([&](Condition done) { wait_until(done); });
    network_.close();

    const std::string arrival =
        fmt::format("{}: a message from rank {} arrived", network_.describe(), previous);
    if (!joined.device().has_remote_memory) return {false, arrival};
    const bool is_right = reads && copy_ == pattern_;
    return {!is_right, fmt::format("{}, and its memory {} be read", arrival,
                                   is_right ? "could" : "could not")};
  }

 private:
  struct Notice {
    RemoteMemory memory;
    std::uint64_t is_exposed;
  };

  Connection& connect_to(Process peer) {
    return *connections_.emplace_back(transport_->connect(peer));
  }

  void wait_until(Condition done) {
    constexpr WaitPolicy endless{.before_sleep = std::chrono::nanoseconds::max()};
    for (Backoff backoff{doorbell_, endless}; !done(); backoff.idle()) transport_->poll(*this);
  }

  bool admits(Process /*from*/, const Header& header,
              std::span<const std::byte> /*body*/) override {
    return header.size == sizeof(Notice);
  }
  void deliver(Process /*from*/, const Header& /*header*/,
               std::span<const std::byte> body) override {
    Notice notice{};
    std::memcpy(&notice, body.data(), sizeof notice);
    notice_ = notice;
  }
  void on_transferred(std::uint64_t /*label*/, bool /*succeeded*/) { has_read_ = true; }

  static constexpr std::size_t pattern_length = 1 << 18;

  Network& network_;
  std::vector<std::uint32_t> pattern_ = std::vector<std::uint32_t>(pattern_length);
  std::vector<std::uint32_t> copy_ = std::vector<std::uint32_t>(pattern_length);
  std::unique_ptr<Transport> transport_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::unique_ptr<Exposure> exposure_;
  Doorbell& doorbell_;
  std::optional<Notice> notice_;
  bool has_read_ = false;
};

Finding check_locked_memory(const Device& device) {
  rlimit limit{};
  ::getrlimit(RLIMIT_MEMLOCK, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) return {false, "unlimited"};
  const bool matters = device.kind == Device::Kind::card;
  return {matters, fmt::format("{} KiB, {}", limit.rlim_cur >> 10,
                               matters ? "but the card needs `ulimit -l unlimited`"
                                       : "which this device does not use")};
}

}  // namespace

void print_devices() {
  fmt::print("{:11}for hosts without an RDMA card, best interface first\n", "tcp:");
  for (const Device& device : list_interfaces()) {
    fmt::print("  {:16} {:26} {}\n", device.name, device.address, device.network);
  }
  print_fabric_devices();
}

void require_devices(const std::string& names) {
  std::vector<Device> devices = list_interfaces();
  std::ranges::move(list_fabric_devices(), std::back_inserter(devices));
  named_devices(devices, names);
}

bool are_interfaces(const std::string& names) {
  const std::vector<Device> interfaces = list_interfaces();
  return std::ranges::all_of(split(names, ","), [&](std::string_view name) {
    return std::ranges::count(interfaces, name, &Device::name) != 0;
  });
}

void check_network(Launcher& launcher, std::uint64_t job_key, const ReportFinding& report) {
  if (settings().transport == Settings::Transport::shm && launcher.nodes().count_hosts() == 1) {
    return report("transport", {false, "shared memory only, since WEFT_TRANSPORT is shm"});
  }
  processes().add(JobInfo::of(launcher, job_key));
  Doorbell doorbell;
  const std::unique_ptr<Network> network = open_network(launcher, doorbell);
  report("locked memory", check_locked_memory(network->joined().device()));
  report("transport", RingTest{*network, doorbell}.run());
}

}  // namespace weft::cli
