#pragma once

#include <memory>

#include "remote/exposures.hpp"

namespace weft::impl::remote {

class Access;

/// Keeps memory open to other processes. All its functions need its context held.
///
/// Dropping it before `try_withdraw` has succeeded waits for copies in the node, and cuts transfers
/// by packets short. One that a network is making cannot be stopped: it may still touch the memory,
/// or cost the connection.
class Exposed {
 public:
  Exposed() = default;

  explicit operator bool() const { return entry_ != nullptr; }
  [[nodiscard]] Descriptor descriptor() const;

  [[nodiscard]] bool is_registered() const;
  /// Registers the memory with the network, unless it is. False only if a device refuses.
  bool register_now();
  /// Takes effect once no key is lent. Not for one whose descriptors carry the key.
  void deregister();
  /// As in `Terms`, for later transfers.
  void set_mode(Registering registering, bool deregisters);

  /// Refuses new operations, and lets go once those in flight have ended. Says whether it has.
  /// While it has not, their end wakes this process.
  bool try_withdraw();

 private:
  friend class Access;

  struct Drop {
    Access* access;
    void operator()(Entry* entry) const;
  };

  Exposed(Access& access, Entry& entry) : entry_{&entry, Drop{&access}} {}
  [[nodiscard]] Access& access() const { return *entry_.get_deleter().access; }

  std::unique_ptr<Entry, Drop> entry_;
};

}  // namespace weft::impl::remote
