// A `Card` on libfabric's deferred work. It has an endpoint of its own, so that a failed chain can
// be dropped, and so that its tags are nobody else's.
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_trigger.h>

#include <boost/intrusive/list.hpp>

#include <chrono>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "transport/card.hpp"
#include "transport/ofi/fabric.hpp"
#include "transport/ofi/ofi_endpoint.hpp"

namespace weft::impl {

/// The slots of one of the `sharers` contexts, of all ranks, that use a `cxi` card. They share the
/// job step's slots, and the card's behaviour is undefined if they take more. Fails if a share is
/// empty.
std::size_t share_of_cxi_slots(fid& domain, int sharers);

/// A counter that fragments borrow in turn. It only grows, and thresholds are absolute.
struct CardCounter {
  /// What this counter has counted since its fragment took it.
  [[nodiscard]] std::uint64_t value() const {
    const std::uint64_t raw = ::fi_cntr_read(counter.get());
    return raw > base ? raw - base : 0;  // a card may take a moment to set a new counter
  }

  Owned<fid_cntr> counter;
  /// The counter's value when the fragment took it.
  std::uint64_t base = 0;
  /// The counter that this one has replaced. A provider may look at a counter just after its last
  /// count, so the old counter is closed only once another fragment has run.
  Owned<fid_cntr> worn;
};

class FabricCard;

/// One fragment's chain as libfabric's deferred work.
class DeferredBatch final : public Batch, public boost::intrusive::list_base_hook<> {
 public:
  explicit DeferredBatch(FabricCard& card) : card_{card} {}

  void prepare(const Chain& chain, const Group& group) override;
  void begin(const Chain& chain, const Binding& binding) override;
  bool try_queue() override;
  [[nodiscard]] bool has_fired(Trigger trigger) const override {
    return counters_[trigger.counter].value() >= trigger.threshold;
  }
  void count(CounterIndex counter) override;
  [[nodiscard]] bool has_ended() override;
  void end() noexcept override;

  /// Fails the card if any counter has counted an error.
  void check_counters();
  /// `sockets` retries work that found its queue full only when that work's counter is touched.
  void wake();
  [[nodiscard]] Card::Activity activity() const;

 private:
  /// All that the provider may look at until the operation has ended.
  struct Slot {
    fi_deferred_work work;
    union {
      fi_op_tagged message;
      fi_op_rma write;
      fi_op_atomic atomic;
      fi_op_cntr add;
    };
    union {
      iovec bytes;
      fi_ioc elements;
    };
    union {
      fi_rma_iov remote_bytes;
      fi_rma_ioc remote_elements;
    };
    void* descriptor;
    Trigger trigger;
    bool is_queued;
  };
  struct Message {
    Work work;
    CardAddress data;
    std::size_t size;
    Process peer;
    std::uint16_t index;
  };

  Slot& add_slot(Trigger trigger, CounterIndex counter);
  void add(const Deferred& operation);
  void add_delivery();
  void fill_message(Slot& slot, const Message& message);
  /// Without a step, the write is empty.
  void fill_write(Slot& slot, const Step* step);
  void fill_atomic(Slot& slot, const Deferred& operation);
  [[nodiscard]] std::uint64_t tag_for(Process sender, std::uint16_t index) const;
  [[nodiscard]] std::uint32_t total_of(CounterIndex counter) const;

  FabricCard& card_;
  const Chain* chain_ = nullptr;
  Binding binding_;
  /// The chain's counters, and then one for any delivery.
  std::vector<CardCounter> counters_;
  std::vector<Slot> slots_;
  std::size_t queued_ = 0;
  /// How many of the card's slots this batch holds.
  std::size_t slots_held_ = 0;
  Trigger end_;
};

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

  /// The operators from `sum` to `bit_xor`.
  static constexpr auto atomic_operators = static_cast<std::size_t>(OperatorKind::minloc);

  /// Without `allows_reals`, floating-point types get none.
  void choose_atomics(bool allows_reals);
  /// A counter that can count this much more.
  CardCounter take_counter(std::uint32_t total);
  void give_back(CardCounter counter, std::uint32_t total);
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
  std::array<std::array<CardAtomic, element_kinds>, atomic_operators> atomics_;
  Room room_;
  /// The slots that running batches hold. Never more than `room_.slots`.
  std::size_t slots_held_ = 0;
  std::uint64_t tag_mask_;
  /// Has room for all that were opened, so that giving one back never allocates.
  std::vector<CardCounter> idle_counters_;
  std::size_t opened_counters_ = 0;
  std::unordered_map<int, fi_addr_t> addresses_;
  boost::intrusive::list<DeferredBatch> running_;
  /// The operations of the batches that are over.
  std::uint64_t ended_ = 0;
  std::chrono::steady_clock::time_point next_round_;
  std::exception_ptr failure_;
};

}  // namespace weft::impl
