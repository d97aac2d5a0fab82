// A collective that outlives its call, with its own copy of all that it refers to.
#pragma once

#include <optional>
#include <vector>

#include "base/float_modes.hpp"
#include "engine/bank_run.hpp"
#include "engine/graph_run.hpp"
#include "engine/mapped_run.hpp"
#include "engine/triggered_run.hpp"
#include "message/task.hpp"

namespace weft::impl {

class CollectiveTask final : public Task {
 public:
  /// From the context's pool. `bank` is needed only if the schedule uses one, and `site` if it may
  /// be mapped.
  static TaskPtr make(Context& context, const Schedule& schedule, const Operands& operands,
                      const CallAddress& address, Bank* bank, MappedSite* site);

  explicit CollectiveTask(Context& context) : context_{context}, graph_run_{context} {}

  void start() override;
  Advance advance(Status& status) override;
  [[nodiscard]] bool needs_thread() const override {
    return !is_offloaded || triggered_run_->needs_thread();
  }
  void dispose() override;
  /// For one that is active, and that no thread is running.
  [[nodiscard]] Holdup holdup() const;

 private:
  void keep(BlockViews& blocks, std::vector<View>& storage);
  void offload();
  Advance advance_runs();
  void count_end() const;
  Advance advance_mapped(MappedRun& run);
  Advance skip_staged(const MappedRun& served);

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
  /// Those of the thread that started it.
  FloatModes float_modes_{};

  /// It goes first, and the staged run follows or is skipped.
  std::optional<MappedRun> mapped_run_;
  GraphRun graph_run_;
  std::optional<BankRun> bank_run_;
  Scratch bank_scratch_;
  /// Made on first need.
  std::unique_ptr<TriggeredRun> triggered_run_;
};

}  // namespace weft::impl
