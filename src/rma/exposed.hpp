#pragma once

#include <memory>

#include "rma/region.hpp"

namespace weft::impl::rma {

class Access;

/// Keeps memory open to other processes. All its functions need its context held.
///
/// Dropping it before `try_withdraw` has succeeded waits for copies in the node, and cuts transfers
/// by packets short. An RDMA transfer cannot be stopped: it may still touch the memory, or cost the
/// connection.
class Exposed {
 public:
  Exposed() = default;

  explicit operator bool() const { return region_ != nullptr; }
  [[nodiscard]] Descriptor descriptor() const;

  [[nodiscard]] bool is_registered() const { return region_->has_key(); }
  /// Registers the memory with the network, unless it is. False only if a device refuses.
  bool register_now();
  /// Takes effect once no origin has the key. Not for a region whose descriptors carry the key.
  void deregister() { region_->deregister(); }
  /// As in `RegionOptions`, for later transfers.
  void set_mode(Registering registering, bool deregisters);

  /// Refuses new operations, and lets go once those in flight have ended. Says whether it has.
  /// While it has not, their end wakes this process.
  bool try_withdraw();

 private:
  friend Access;

  struct Drop {
    Access* access;
    void operator()(Region* region) const;
  };

  Exposed(Access& access, Region& region) : region_{&region, Drop{&access}} {}
  [[nodiscard]] Access& access() const { return *region_.get_deleter().access; }

  std::unique_ptr<Region, Drop> region_;
};

}  // namespace weft::impl::rma
