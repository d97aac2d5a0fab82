// A `Card` on libfabric's deferred work. It has an endpoint of its own, so that a failed chain can
// be dropped, and so that its tags are nobody else's.
#pragma once

#include <boost/intrusive/list.hpp>

#include <chrono>
#include <unordered_map>

#include "transport/card.hpp"
#include "transport/ofi/card_atomics.hpp"
#include "transport/ofi/card_counters.hpp"
#include "transport/ofi/deferred_batch.hpp"
#include "transport/ofi/fabric.hpp"
#include "transport/ofi/ofi_endpoint.hpp"

namespace weft::impl {

struct SharedCard {
  Device device;
  /// How many contexts use it, of all the host's ranks.
  int sharers = 1;
};

/// Every rank must call it, since it fences. It fails for a provider that has no deferred work.
SharedCard agree_on_card(const Fabric& fabric);

class FabricCard final : public Card {
 public:
  /// Peers can reach the card after a fence.
  FabricCard(Fabric& fabric, const SharedCard& card, int context, bool allows_real_atomics);

  [[nodiscard]] Room room() const override { return room_; }
  [[nodiscard]] CardAtomic atomic_for(const Reduction& reduction) const override;
  [[nodiscard]] std::unique_ptr<Pinning> pin(std::span<std::byte> memory, Use use) override;
  [[nodiscard]] std::unique_ptr<Batch> make_batch() override;
  void check() override;
  void shut(std::exception_ptr cause) noexcept override;
  [[nodiscard]] bool is_busy() const override { return !running_.empty() && !failure_; }
  [[nodiscard]] Activity activity() const override;

 private:
  friend DeferredBatch;

  fi_addr_t address_of(Process peer);
  fi_addr_t address_of(const OfiEndpoint& own);
  /// Where the operations on this very rank start.
  [[nodiscard]] fid_ep* local_transmitter() const {
    return (helper_ ? *helper_ : endpoint_).transmitter();
  }
  void require_open() const;
  /// For a positive error of libfabric.
  [[noreturn]] void fail_with(int error);

  Fabric& fabric_;
  int context_;
  Process self_;
  Domain domain_;
  OfiEndpoint endpoint_;
  /// `sockets` ends a send with its endpoint locked, and deadlocks if that fires anything there. So
  /// the other operations start on this second endpoint, and empty writes (`Work::relay`) stand
  /// between sends.
  std::optional<OfiEndpoint> helper_;
  fi_addr_t local_address_ = FI_ADDR_NOTAVAIL;
  CardAtomics atomics_;
  Room room_;
  /// The slots that running batches hold. Never more than `room_.slots`.
  std::size_t slots_held_ = 0;
  std::uint64_t tag_mask_;
  CardCounters counters_;
  std::unordered_map<int, fi_addr_t> addresses_;
  boost::intrusive::list<DeferredBatch> running_;
  /// The operations of the batches that are over.
  std::uint64_t ended_ = 0;
  std::chrono::steady_clock::time_point next_round_;
  std::exception_ptr failure_;
};

}  // namespace weft::impl
