#include "transport/fabric/domain.hpp"

#include <rdma/fi_endpoint.h>

#include <algorithm>

namespace weft::impl {
namespace {

std::mt19937_64 seeded_at_random() {
  std::random_device source;
  std::seed_seq seed{source(), source(), source(), source()};
  return std::mt19937_64{seed};
}

}  // namespace

Domain::Domain(Device device, int job_size)
    : device_{std::move(device)}, keys_{seeded_at_random()} {
  const std::string action = "open " + describe(device_);
  fabric_ = open_owned<fid_fabric>(action, [&](fid_fabric** made) {
    return libfabric().fabric(info().fabric_attr, made, nullptr);
  });
  domain_ = open_owned<fid_domain>(
      action, [&](fid_domain** made) { return ::fi_domain(fabric(), &info(), made, nullptr); });
  // The count is a hint, by which providers size tables that grow as peers are added.
  fi_av_attr attributes{.type = info().domain_attr->av_type,
                        .count = static_cast<std::size_t>(std::min(job_size, 1024))};
  addresses_ = open_owned<fid_av>(
      action, [&](fid_av** made) { return ::fi_av_open(get(), &attributes, made, nullptr); });
}

std::optional<fi_addr_t> Domain::add_address(std::string_view name) {
  const std::string terminated{name};  // some names are text
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  if (::fi_av_insert(addresses(), terminated.c_str(), 1, &address, 0, nullptr) != 1) return {};
  return address;
}

std::optional<Registration> Domain::register_memory(std::span<std::byte> memory,
                                                    std::uint64_t access, fid_ep* endpoint) {
  // Where Weft picks the keys they are random, so that only those who are told one can use it.
  const std::size_t key_bits = 8 * std::clamp<std::size_t>(info().domain_attr->mr_key_size, 1, 8);
  const std::uint64_t key = demands(FI_MR_PROV_KEY) ? 0 : keys_() >> (64 - key_bits);
  fid_mr* made = nullptr;
  if (::fi_mr_reg(get(), memory.data(), memory.size(), access, 0, key, 0, &made, nullptr) != 0) {
    return {};
  }
  Owned<fid_mr> region{made};
  if (demands(FI_MR_ENDPOINT) &&
      (::fi_mr_bind(made, &endpoint->fid, 0) != 0 || ::fi_mr_enable(made) != 0)) {
    return {};
  }
  return Registration{std::move(region), demands(FI_MR_VIRT_ADDR)
                                             ? reinterpret_cast<RemoteAddress>(memory.data())
                                             : 0};
}

std::optional<Registration> Domain::register_local(std::span<std::byte> memory,
                                                   std::uint64_t access, fid_ep* endpoint) {
  return demands(FI_MR_LOCAL) ? register_memory(memory, access, endpoint) : Registration{};
}

}  // namespace weft::impl
