// An open device as one context uses it, and the registration of memory with it.
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>

#include "transport/ofi/device.hpp"
#include "transport/ofi/library.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

/// A device's domain and its table of peers' addresses. With a scalable endpoint all of a rank's
/// contexts share one, each on a transmit and a receive queue of its own. Else each opens its own.
class OpenDevice {
 public:
  /// It has a scalable endpoint if the device comes from `with_scalable_endpoint`.
  OpenDevice(Device device, int job_size);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] fi_info& info() const { return *device_.info; }
  [[nodiscard]] fid_fabric* fabric() const { return fabric_.get(); }
  [[nodiscard]] fid_domain* domain() const { return domain_.get(); }
  [[nodiscard]] fid_av* addresses() const { return addresses_.get(); }
  /// Null if the device has none.
  [[nodiscard]] fid_ep* scalable_endpoint() const { return scalable_endpoint_.get(); }

  /// Makes another endpoint's name usable in operations, as the address of that context there.
  /// Any thread may call it.
  std::optional<fi_addr_t> add_address(std::string_view name, int context);

 private:
  Device device_;
  int context_bits_ = 0;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_av> addresses_;
  Owned<fid_ep> scalable_endpoint_;
  std::mutex mutex_;
  std::map<std::string, fi_addr_t> known_;
};

/// Memory that the device may use. An empty registration serves where the device asks for none.
class Registration {
 public:
  Registration() = default;
  Registration(Owned<fid_mr> region, RemoteAddress start)
      : region_{std::move(region)}, start_{start} {}

  /// Goes with the buffer into each operation.
  [[nodiscard]] void* descriptor() const { return region_ ? ::fi_mr_desc(region_.get()) : nullptr; }
  [[nodiscard]] RemoteMemory where() const { return {start_, ::fi_mr_key(region_.get())}; }

 private:
  Owned<fid_mr> region_;
  RemoteAddress start_ = 0;
};

/// One thread at a time may use a domain and all that is opened on it.
class Domain {
 public:
  Domain(std::shared_ptr<OpenDevice> opened, int context);

  [[nodiscard]] int context() const { return context_; }
  [[nodiscard]] const Device& device() const { return opened_->device(); }
  [[nodiscard]] fi_info& info() const { return opened_->info(); }
  [[nodiscard]] fid_fabric* fabric() const { return opened_->fabric(); }
  [[nodiscard]] fid_domain* get() const { return opened_->domain(); }
  [[nodiscard]] fid_av* addresses() const { return opened_->addresses(); }
  [[nodiscard]] fid_ep* scalable_endpoint() const { return opened_->scalable_endpoint(); }

  /// Makes another endpoint's name usable in operations.
  std::optional<fi_addr_t> add_address(std::string_view name) {
    return opened_->add_address(name, context_);
  }

  /// `access` is of `FI_REMOTE_READ` and the like. Nothing where the device refuses, as it does
  /// past the limit on locked memory.
  std::optional<Registration> register_memory(std::span<std::byte> memory, std::uint64_t access,
                                              fid_ep* endpoint);
  /// For the local side of operations, which only some devices want registered.
  std::optional<Registration> register_local(std::span<std::byte> memory, std::uint64_t access,
                                             fid_ep* endpoint);

  [[nodiscard]] bool registers_local() const { return has_mr_mode(FI_MR_LOCAL); }

 private:
  [[nodiscard]] bool has_mr_mode(int mode) const {
    return (info().domain_attr->mr_mode & mode) != 0;
  }

  std::shared_ptr<OpenDevice> opened_;
  int context_;
  std::mt19937_64 keys_;
};

}  // namespace weft::impl
