#include "cli/devices.hpp"

#include "base/error.hpp"
#include "transport/ofi/device.hpp"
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

}  // namespace

void print_fabric_devices() {
  try {
    const std::uint32_t version = libfabric().version();
    const std::vector<Device> devices = find_devices();
    fmt::print("{:11}libfabric {}.{}, best device first\n", "fabric:", FI_MAJOR(version),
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
    fmt::print("{:11}none: {}\n", "fabric:", error.what());
  }
}

std::vector<Device> list_fabric_devices() try { return find_devices(); } catch (const Error&) {
  return {};  // `weft info` says why
}

}  // namespace weft::cli
