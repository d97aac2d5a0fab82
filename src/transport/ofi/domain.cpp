#include "transport/ofi/domain.hpp"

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

Domain::Domain(std::shared_ptr<OpenDevice> opened, int context)
    : opened_{std::move(opened)}, context_{context}, keys_{seeded_at_random()} {}

std::optional<Registration> Domain::register_memory(std::span<std::byte> memory,
                                                    std::uint64_t access, fid_ep* endpoint) {
  // Where Weft picks the keys they are random, so that only peers that are told a key can use it.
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
  return registers_local() ? register_memory(memory, access, endpoint) : Registration{};
}

}  // namespace weft::impl
