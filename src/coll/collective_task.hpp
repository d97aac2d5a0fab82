// A collective that outlives its call, with its own copy of all that it refers to.
#pragma once

#include <optional>
#include <vector>

#include "base/float_modes.hpp"
#include "coll/bank_run.hpp"
#include "coll/graph_run.hpp"
#include "coll/mapped_run.hpp"
#include "coll/triggered_run.hpp"
#include "p2p/task.hpp"

namespace weft::impl {

class CollectiveTask final : public Task {
 public:
  /// From the context's pool. `bank` is needed only if the schedule uses one, and `site` only if
  /// the call may be mapped.
  static TaskPtr make(CollectiveResources& resources, const Schedule& schedule,
                      const Operands& operands, const CallAddress& address, Bank* bank,
                      MappedSite* site);

  explicit CollectiveTask(CollectiveResources& resources);

  void start() override;
  Advance advance(Status& status) override;
  [[nodiscard]] bool needs_thread() const override {
    return !is_offloaded || triggered_run_->needs_thread();
  }
  void dispose() override;
  /// For a task that is active, and that no thread is running.
  [[nodiscard]] WaitReason wait_reason() const;

 private:
  void keep(BlockViews& blocks, std::vector<View>& storage);
  void offload();
  Advance advance_runs();
  void count_end() const;
  Advance advance_mapped(MappedRun& run);
  Advance skip_staged(const MappedRun& served);

  CollectiveResources& resources_;
  Context& context_;
  Ref<const Schedule> schedule_;
  Operands operands_;
  CallAddress address_;
  Bank* bank_ = nullptr;
  MappedSite* site_ = nullptr;

  std::vector<View> input_blocks_;
  std::vector<View> output_blocks_;
  std::vector<Ref<const Datatype>> types_;
  Ref<const Operator> operator_;
  /// The modes of the thread that started the task.
  FloatModes float_modes_{};

  /// Tried first. The staged run follows if this one is refused, and is skipped otherwise.
  std::optional<MappedRun> mapped_run_;
  GraphRun graph_run_;
  std::optional<BankRun> bank_run_;
  Scratch bank_scratch_;
  /// Made on first need.
  std::unique_ptr<TriggeredRun> triggered_run_;
};

}  // namespace weft::impl
