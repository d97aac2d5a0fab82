// A device's domain and its table of peers' addresses. With a scalable endpoint all of a rank's
// contexts share one `OpenDevice`, each on a transmit and a receive queue of its own. Else each
// opens its own.
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "transport/ofi/device.hpp"
#include "transport/ofi/library.hpp"

namespace weft::impl {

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

}  // namespace weft::impl
