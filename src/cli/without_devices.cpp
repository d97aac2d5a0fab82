#include "base/error.hpp"
#include "cli/devices.hpp"

namespace weft::cli {
namespace {

constexpr const char* no_network = "this Weft was built without libfabric";

}  // namespace

void print_devices() { fmt::print("{:11}none: {}\n", "network:", no_network); }

void require_devices(const std::string& names) {
  impl::fail(Errc::unsupported, "there is no device {}: {}", names, no_network);
}

void check_network(impl::Launcher& launcher, std::uint64_t /*job_key*/,
                   const ReportFinding& report) {
  const bool is_needed = launcher.host_of(launcher.self()) != launcher.host_of(impl::Process{0});
  report("transport", {is_needed, fmt::format("shared memory only, since {}", no_network)});
}

}  // namespace weft::cli
