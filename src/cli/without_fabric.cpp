#include <fmt/core.h>

#include "cli/devices.hpp"

namespace weft::cli {

void print_fabric_devices() {
  fmt::print("{:11}none: this Weft was built without libfabric\n", "fabric:");
}

std::vector<impl::Device> list_fabric_devices() { return {}; }

}  // namespace weft::cli
