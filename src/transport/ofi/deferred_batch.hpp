// One fragment's chain as libfabric's deferred work.
#pragma once

#include <rdma/fi_trigger.h>

#include <boost/intrusive/list_hook.hpp>

#include <vector>

#include "transport/card.hpp"
#include "transport/ofi/card_counters.hpp"

namespace weft::impl {

class FabricCard;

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
  void fill_write(Slot& slot, const Step& step);
  void fill_relay(Slot& slot);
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

}  // namespace weft::impl
