#include "cli/devices.hpp"

#include <sys/resource.h>

#include <cstring>
#include <numeric>

#include "base/backoff.hpp"
#include "base/error.hpp"
#include "transport/ofi/choice.hpp"
#include "transport/ofi/device.hpp"
#include "transport/ofi/fabric_transport.hpp"
#include "transport/ofi/library.hpp"
#include "transport/ofi/tagged_port.hpp"

namespace weft::cli {
namespace {

using namespace impl;

constexpr std::string_view device_row = "  {:16} {:10} {:26} {:14} {:14} {}\n";
constexpr std::string_view layout_row = "  {:18} {:<14} {:<11} {}\n";

const char* yes_or_no(bool has) { return has ? "yes" : "no"; }

void print_layouts(const Device& device) {
  const MatchSupport support = match_support_of(with_directed_receives(device).value_or(device));
  fmt::print("{:11}with WEFT_MATCHING=provider, {} matches {} bits; best layout first\n",
             "matching:", device.provider, support.bits);
  fmt::print(layout_row, "layout", "communicators", "ranks", "greatest tag");
  for (const MatchLayout::Kind kind : MatchLayout::kinds) {
    try {
      const MatchLayout layout = MatchLayout::choose(kind, support);
      fmt::print(layout_row, MatchLayout::name_of(kind), layout.communicators(), layout.ranks(),
                 layout.greatest_tag());
    } catch (const Error&) {
      fmt::print("  {:18} does not fit this provider\n", MatchLayout::name_of(kind));
    }
  }
}

/// Each rank tells the next where a pattern lies, and reads the pattern of the one before it.
class RingTest final : PacketSink {
 public:
  explicit RingTest(Fabric& fabric) : fabric_{fabric}, transport_{fabric, 0} {
    std::iota(pattern_.begin(), pattern_.end(), 1U);
  }

  Finding run() {
    Launcher& launcher = fabric_.launcher();
    launcher.fence();
    const Process next{(launcher.self() + 1) % launcher.size()};
    const Process previous{(launcher.self() + launcher.size() - 1) % launcher.size()};
    Connection& to_next = connect_to(next);
    Connection& to_previous = next == previous ? to_next : connect_to(previous);
    exposure_ = to_next.expose(as_writable_bytes(std::span{pattern_}), Direction::read);
    const Notice own{exposure_ ? exposure_->where() : RemoteMemory{}, exposure_ ? 1U : 0U};

    fabric_.begin_start_up();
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
    fabric_.end_start_up();
    fabric_.leave(doorbell_, [&](Condition done) { wait_until(done); });

    const bool is_right = reads && copy_ == pattern_;
    return {fabric_.device().has_remote_memory && !is_right,
            fmt::format("{}: a message from rank {} arrived, and its memory {} be read",
                        describe(fabric_.device()), previous, is_right ? "could" : "could not")};
  }

 private:
  struct Notice {
    RemoteMemory memory;
    std::uint64_t is_exposed;
  };

  Connection& connect_to(Process peer) {
    return *connections_.emplace_back(transport_.connect(peer));
  }

  void wait_until(Condition done) {
    constexpr WaitPolicy endless{.before_sleep = std::chrono::nanoseconds::max()};
    for (Backoff backoff{doorbell_, endless}; !done(); backoff.idle()) transport_.poll(*this);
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

  Fabric& fabric_;
  std::vector<std::uint32_t> pattern_ = std::vector<std::uint32_t>(pattern_length);
  std::vector<std::uint32_t> copy_ = std::vector<std::uint32_t>(pattern_length);
  FabricTransport transport_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::unique_ptr<Exposure> exposure_;
  Doorbell doorbell_;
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
                                       : "which this provider does not use")};
}

}  // namespace

void print_devices() {
  try {
    const std::uint32_t version = libfabric().version();
    const std::vector<Device> devices = find_devices();
    fmt::print("{:11}libfabric {}.{}, best device first\n", "network:", FI_MAJOR(version),
               FI_MINOR(version));
    fmt::print(device_row, "provider", "device", "network", "remote memory", "deferred work",
               "scalable endpoints");
    for (const Device& device : devices) {
      fmt::print(device_row, device.provider, device.name, device.network,
                 yes_or_no(device.has_remote_memory), yes_or_no(device.has_deferred_work),
                 yes_or_no(device.has_scalable_endpoints));
    }
    print_layouts(devices.front());
  } catch (const Error& error) {
    fmt::print("{:11}none: {}\n", "network:", error.what());
  }
}

void require_devices(const std::string& names) { named_devices(find_devices(), names); }

void check_network(Launcher& launcher, std::uint64_t job_key, const ReportFinding& report) {
  processes().add(JobInfo::of(launcher, job_key));
  Fabric fabric{launcher, processes(), Fabric::Options::from_settings()};
  report("locked memory", check_locked_memory(fabric.device()));
  report("transport", RingTest{fabric}.run());
}

}  // namespace weft::cli
