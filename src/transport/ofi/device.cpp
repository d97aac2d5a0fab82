#include "transport/ofi/device.hpp"

#include <fmt/core.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "transport/ofi/library.hpp"

namespace weft::impl {
namespace {

/// The subnet of the interface that has this numeric address, as "10.1.0.0/16". Empty for none.
std::string subnet_of(const std::string& address) {
  const std::vector<Device> interfaces = list_interfaces();
  const auto found = std::ranges::find(interfaces, address, &Device::address);
  return found != interfaces.end() ? found->network : "";
}

std::shared_ptr<fi_info> own(fi_info* info) { return {info, libfabric().freeinfo}; }

std::shared_ptr<fi_info> query(std::uint64_t capabilities, std::size_t contexts = 1) {
  const std::shared_ptr<fi_info> hints = own(libfabric().dupinfo(nullptr));
  if (!hints) throw std::bad_alloc{};
  hints->caps = capabilities;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = FI_EP_RDM;
  hints->tx_attr->msg_order = FI_ORDER_SAS;
  hints->rx_attr->msg_order = FI_ORDER_SAS;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->domain_attr->mr_mode =
      FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
  if (contexts > 1) {
    hints->caps |= FI_NAMED_RX_CTX;
    hints->ep_attr->tx_ctx_cnt = contexts;
    hints->ep_attr->rx_ctx_cnt = contexts;
    // Threads work in the one domain at once, each behind a completion queue of its own.
    hints->domain_attr->threading = FI_THREAD_COMPLETION;
    hints->domain_attr->mr_mode &= ~FI_MR_ENDPOINT;
  }
  fi_info* found = nullptr;
  const int result =
      libfabric().getinfo(libfabric().api_version, nullptr, nullptr, 0, hints.get(), &found);
  if (result != -FI_ENODATA) check_fabric(result, "list its devices");
  return result == 0 ? own(found) : nullptr;
}

/// Without the layers over it: `verbs` of `verbs;ofi_rxm`.
std::string_view core_of(std::string_view provider) {
  return provider.substr(0, provider.find(';'));
}

/// These providers drive any RDMA card, or none, and libfabric lists them before `verbs;ofi_rxm`.
bool is_generic(std::string_view provider) {
  return core_of(provider) == "psm3" || core_of(provider) == "ucx";
}

Device::Kind kind_of(std::string_view provider, bool host_has_card) {
  const std::string_view core = core_of(provider);
  if (core == "tcp") return Device::Kind::tcp;
  const bool is_software = core == "net" || core == "sockets" || core == "udp" || core == "shm" ||
                           core == "sm2" || provider.ends_with("ofi_rxd") ||
                           (is_generic(provider) && !host_has_card);
  return is_software ? Device::Kind::other : Device::Kind::card;
}

// Other providers may hand out a descriptor too. That of psm2 and psm3 is signalled only by a poll,
// rxd resends lost packets only when it is polled, and net's stays readable for ever.
bool signals_descriptor(std::string_view provider) {
  constexpr std::array known{"tcp", "tcp;ofi_rxm", "sockets", "verbs;ofi_rxm", "cxi"};
  return std::ranges::find(known, provider) != known.end();
}

std::string ip_address(const fi_info& info) {
  const bool is_ip = info.addr_format == FI_SOCKADDR || info.addr_format == FI_SOCKADDR_IN ||
                     info.addr_format == FI_SOCKADDR_IN6;
  std::array<char, NI_MAXHOST> text{};
  if (is_ip && info.src_addr != nullptr) {
    ::getnameinfo(static_cast<const sockaddr*>(info.src_addr),
                  static_cast<socklen_t>(info.src_addrlen), text.data(), text.size(), nullptr, 0,
                  NI_NUMERICHOST);
  }
  return text.data();
}

const fi_link_attr* link_of(const fi_info& info) {
  return info.nic != nullptr ? info.nic->link_attr : nullptr;
}

// A card's fabric name says too little: verbs gives InfiniBand and RoCE ports of separate networks
// the same default prefix. An IP subnet tells them apart. Without one, only cards of one name are
// taken to be wired alike.
std::string network_of(const fi_info& info, Device::Kind kind) {
  const std::string_view core = core_of(info.fabric_attr->prov_name);
  const std::string_view name = info.domain_attr->name;
  if (kind != Device::Kind::card || core == "cxi" || core == "efa") return info.fabric_attr->name;
  const std::string subnet = subnet_of(ip_address(info));
  if (subnet.empty()) return fmt::format("{} {}", info.fabric_attr->name, name);
  const fi_link_attr* const link = link_of(info);
  return fmt::format("{}{} {}",
                     link != nullptr && link->network_type != nullptr ? link->network_type : core,
                     name.ends_with("-xrc") ? " XRC" : "", subnet);
}

std::string sysfs_folder(const fi_info& info) {
  if (info.nic == nullptr || info.nic->bus_attr == nullptr ||
      info.nic->bus_attr->bus_type != FI_BUS_PCI) {
    const bool is_verbs = std::string_view{info.fabric_attr->prov_name}.starts_with("verbs");
    return fmt::format("/sys/class/{}/{}/device", is_verbs ? "infiniband" : "net",
                       info.domain_attr->name);
  }
  const fi_pci_attr& pci = info.nic->bus_attr->attr.pci;
  return fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.{:x}", pci.domain_id, pci.bus_id,
                     pci.device_id, pci.function_id);
}

Device device_of(const fi_info& info, bool host_has_card) {
  const std::string provider = info.fabric_attr->prov_name;
  const std::string address = ip_address(info);
  const Device::Kind kind = kind_of(provider, host_has_card);
  const fi_link_attr* const link = link_of(info);
  return {.provider = provider,
          .name = info.domain_attr->name,
          .network = network_of(info, kind),
          .address = address,
          .kind = kind,
          .is_loopback = address.starts_with("127.") || address == "::1",
          .has_default_route = has_default_route(info.domain_attr->name),
          .is_near = is_near(sysfs_folder(info)),
          .speed = kind == Device::Kind::card && link != nullptr ? link->speed : 0,
          .signals_descriptor = signals_descriptor(provider),
          .has_remote_memory = (info.caps & FI_RMA) != 0,
          // Other providers accept deferred work and run it at once, so their capabilities do not
          // tell.
          .has_deferred_work = provider == "sockets" || provider == "cxi",
          .has_scalable_endpoints = info.domain_attr->max_ep_tx_ctx > 1,
          .info = own(libfabric().dupinfo(&info))};
}

std::optional<Device> find_again(const Device& device, std::uint64_t more_capabilities,
                                 std::size_t contexts) {
  const std::shared_ptr<fi_info> found = query(
      FI_MSG | FI_TAGGED | more_capabilities | (device.has_remote_memory ? FI_RMA : 0), contexts);
  for (const fi_info* info = found.get(); info != nullptr; info = info->next) {
    if (device.provider == info->fabric_attr->prov_name && device.name == info->domain_attr->name &&
        device.network == network_of(*info, device.kind) && device.address == ip_address(*info)) {
      return device_of(*info, device.kind == Device::Kind::card);
    }
  }
  return {};
}

[[noreturn]] void fail_for_no_device() {
  fi_info* found = nullptr;
  libfabric().getinfo(libfabric().api_version, nullptr, nullptr, FI_PROV_ATTR_ONLY, nullptr,
                      &found);
  const std::shared_ptr<fi_info> providers = own(found);
  std::string names;
  for (const fi_info* info = providers.get(); info != nullptr; info = info->next) {
    const std::string_view name = info->fabric_attr->prov_name;
    if (name.starts_with("ofi_") || name.starts_with("off_")) continue;  // layers over others
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  const std::string_view asked = variable("FI_PROVIDER");
  fail(Errc::setting,
       "libfabric has no device for reliable tagged messages{}; its providers are {}",
       asked.empty() ? "" : fmt::format(" with FI_PROVIDER={}", asked), names);
}

}  // namespace

std::vector<Device> find_devices() {
  std::shared_ptr<fi_info> found = query(FI_MSG | FI_TAGGED | FI_RMA);
  if (!found) found = query(FI_MSG | FI_TAGGED);
  std::vector<Device> devices = devices_in(found.get(), has_rdma_card());
  if (devices.empty()) fail_for_no_device();
  return devices;
}

std::vector<Device> devices_in(const fi_info* list, bool host_has_card) {
  std::vector<Device> devices;
  std::map<std::string_view, std::size_t> provider_order;
  // A provider lists variants of each device, the one that it recommends first.
  std::set<std::tuple<std::string_view, std::string_view, std::string_view>> seen;
  for (const fi_info* info = list; info != nullptr; info = info->next) {
    const fi_fabric_attr& fabric = *info->fabric_attr;
    // A link-local address means nothing without the interface, which differs between hosts.
    if (ip_address(*info).starts_with("fe80:")) continue;
    if (seen.emplace(fabric.prov_name, fabric.name, info->domain_attr->name).second) {
      devices.push_back(device_of(*info, host_has_card));
      provider_order.emplace(fabric.prov_name, provider_order.size());
    }
  }
  std::ranges::stable_sort(devices, {}, [&](const Device& device) {
    const bool is_ipv6 = device.address.find(':') != std::string::npos;
    return std::tuple{device.kind, is_generic(device.provider), provider_order.at(device.provider),
                      -static_cast<double>(device.speed), is_ipv6};
  });
  return devices;
}

std::optional<Device> with_directed_receives(const Device& device) {
  return find_again(device, FI_DIRECTED_RECV, 1);
}

std::optional<Device> with_deferred_work(const Device& device) {
  if (!device.has_deferred_work) return {};
  std::optional<Device> found =
      find_again(device, FI_RMA | FI_ATOMIC | FI_TRIGGER | FI_DIRECTED_RECV, 1);
  // Results are delivered to buffers that are not registered.
  if (found && (found->info->domain_attr->mr_mode & FI_MR_LOCAL) != 0) return {};
  return found;
}

std::optional<Device> with_scalable_endpoint(const Device& device, int contexts) {
  const fi_domain_attr& domain = *device.info->domain_attr;
  const std::size_t count =
      std::min({static_cast<std::size_t>(contexts), domain.max_ep_tx_ctx, domain.max_ep_rx_ctx});
  if (count < 2) return {};
  std::optional<Device> scalable = find_again(device, device.info->caps & FI_DIRECTED_RECV, count);
  if (scalable) scalable->contexts = static_cast<int>(count);
  return scalable;
}

}  // namespace weft::impl
