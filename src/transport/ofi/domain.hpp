// An open device as one context uses it, and the registration of memory with it.
#pragma once

#include <rdma/fi_domain.h>

#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string_view>

#include "transport/ofi/open_device.hpp"
#include "transport/transport.hpp"

namespace weft::impl {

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

  [[nodiscard]] bool registers_local() const { return demands(FI_MR_LOCAL); }

 private:
  [[nodiscard]] bool demands(int mode) const { return (info().domain_attr->mr_mode & mode) != 0; }

  std::shared_ptr<OpenDevice> opened_;
  int context_;
  std::mt19937_64 keys_;
};

}  // namespace weft::impl
