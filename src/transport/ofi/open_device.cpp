#include "transport/ofi/open_device.hpp"

#include <algorithm>
#include <bit>

namespace weft::impl {

OpenDevice::OpenDevice(Device device, int job_size) : device_{std::move(device)} {
  const std::string action = "open " + describe(device_);
  fabric_ = open_owned<fid_fabric>(action, [&](fid_fabric** made) {
    return libfabric().fabric(info().fabric_attr, made, nullptr);
  });
  domain_ = open_owned<fid_domain>(
      action, [&](fid_domain** made) { return ::fi_domain(fabric(), &info(), made, nullptr); });
  context_bits_ = static_cast<int>(std::bit_width(device_.contexts - 1U));
  // The count is a hint, by which providers size tables that grow as peers are added.
  fi_av_attr attributes{.type = info().domain_attr->av_type,
                        .rx_ctx_bits = context_bits_,
                        .count = static_cast<std::size_t>(std::min(job_size, 1024))};
  addresses_ = open_owned<fid_av>(
      action, [&](fid_av** made) { return ::fi_av_open(domain(), &attributes, made, nullptr); });
  if (device_.contexts == 1) return;
  scalable_endpoint_ = open_owned<fid_ep>(
      action, [&](fid_ep** made) { return ::fi_scalable_ep(domain(), &info(), made, nullptr); });
  check_fabric(::fi_scalable_ep_bind(scalable_endpoint(), &addresses()->fid, 0), action);
}

std::optional<fi_addr_t> OpenDevice::add_address(std::string_view name, int context) {
  const std::lock_guard lock{mutex_};
  // The map's key also ends the name with a zero, which names that are text need.
  auto& [key, address] = *known_.try_emplace(std::string{name}, FI_ADDR_NOTAVAIL).first;
  if (address == FI_ADDR_NOTAVAIL &&
      ::fi_av_insert(addresses(), key.c_str(), 1, &address, 0, nullptr) != 1) {
    address = FI_ADDR_NOTAVAIL;
    return {};
  }
  return scalable_endpoint_ ? ::fi_rx_addr(address, context, context_bits_) : address;
}

}  // namespace weft::impl
