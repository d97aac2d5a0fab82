#include "cli/devices.hpp"

#include "base/error.hpp"
#include "transport/fabric/device.hpp"
#include "transport/fabric/library.hpp"

namespace weft::cli {
namespace {

constexpr std::string_view device_row = "  {:16} {:10} {:24} {:14} {:14} {}\n";

const char* yes_or_no(bool has) { return has ? "yes" : "no"; }

}  // namespace

void print_devices() {
  try {
    const std::uint32_t version = impl::libfabric().version();
    const std::vector<impl::Device> devices = impl::find_devices();
    fmt::print("{:11}libfabric {}.{}, best device first\n", "network:", FI_MAJOR(version),
               FI_MINOR(version));
    fmt::print(device_row, "provider", "device", "network", "remote memory", "deferred work",
               "scalable endpoints");
    for (const impl::Device& device : devices) {
      fmt::print(device_row, device.provider, device.name, device.network,
                 yes_or_no(device.has_remote_memory), yes_or_no(device.has_deferred_work),
                 yes_or_no(device.has_scalable_endpoints));
    }
  } catch (const Error& error) {
    fmt::print("{:11}none: {}\n", "network:", error.what());
  }
}

}  // namespace weft::cli
