#include "transport/ofi/domain.hpp"

#include <rdma/fi_endpoint.h>

#include <algorithm>
#include <bit>

namespace weft::impl {
namespace {

std::mt19937_64 seeded_at_random() {
  std::random_device source;
  std::seed_seq seed{source(), source(), source(), source()};
  return std::mt19937_64{seed};
}

}  // namespace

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

Domain::Domain(std::shared_ptr<OpenDevice> opened, int context)
    : opened_{std::move(opened)}, context_{context}, keys_{seeded_at_random()} {}

std::optional<Registration> Domain::register_memory(std::span<std::byte> memory,
                                                    std::uint64_t access, fid_ep* endpoint) {
  // Where Weft picks the keys they are random, so that only peers that are told a key can use it.
  const std::size_t key_bits = 8 * std::clamp<std::size_t>(info().domain_attr->mr_key_size, 1, 8);
  const std::uint64_t key = has_mr_mode(FI_MR_PROV_KEY) ? 0 : keys_() >> (64 - key_bits);
  fid_mr* made = nullptr;
  if (::fi_mr_reg(get(), memory.data(), memory.size(), access, 0, key, 0, &made, nullptr) != 0) {
    return {};
  }
  Owned<fid_mr> region{made};
  if (has_mr_mode(FI_MR_ENDPOINT) &&
      (::fi_mr_bind(made, &endpoint->fid, 0) != 0 || ::fi_mr_enable(made) != 0)) {
    return {};
  }
  return Registration{std::move(region), has_mr_mode(FI_MR_VIRT_ADDR)
                                             ? reinterpret_cast<RemoteAddress>(memory.data())
                                             : 0};
}

std::optional<Registration> Domain::register_local(std::span<std::byte> memory,
                                                   std::uint64_t access, fid_ep* endpoint) {
  return registers_local() ? register_memory(memory, access, endpoint) : Registration{};
}

}  // namespace weft::impl
