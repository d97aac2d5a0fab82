// A collective that outlives its call, with its own copy of all that it refers to.
#pragma once

#include <optional>
#include <vector>

#include "base/float_modes.hpp"
#include "coll/dependency_driver.hpp"
#include "coll/mapped_run.hpp"
#include "p2p/task.hpp"

namespace weft::impl {

/// What may run a call.
struct Schedules {
  SizedSchedule staged;
  /// Null unless the staged one `may_be_mapped`, and this rank has a buffer in the pool.
  const Schedule* mapped = nullptr;
};

/// Ranks may start persistent calls in any order, so each has slots of its own.
struct PersistentBank {
  Bank bank;
  std::unique_ptr<MappedSite> mapped_site;
};

class CollectiveTask final : public Task {
 public:
  /// From the context's pool. `site` is needed only if the call may be mapped.
  static TaskPtr make(CollectiveResources& resources, const Schedules& schedules,
                      const Operands& operands, const CallAddress& address, MappedSite* site,
                      std::unique_ptr<PersistentBank> own_bank);
  explicit CollectiveTask(CollectiveResources& resources);

  void start() override;
  Advance advance(Status& status) override;
  [[nodiscard]] bool needs_thread() const override { return driver_.needs_thread(); }
  [[nodiscard]] bool may_sleep() const override { return driver_.awaits_only_messages(); }
  void dispose() override;
  /// For a task that is active, and that no thread is running.
  [[nodiscard]] WaitReason wait_reason() const;
  [[nodiscard]] std::size_t fragment_bytes() const {
    return weight / std::max<std::size_t>(schedule_.fragments, 1);
  }

 private:
  void keep(BlockViews& blocks, std::vector<View>& storage);
  Advance advance_runs();
  void count_end() const;
  Advance advance_mapped(MappedRun& run);
  [[nodiscard]] Advance stall() const;
  Advance skip_staged(const MappedRun& served);

  CollectiveResources& resources_;
  Context& context_;
  SizedSchedule schedule_;
  Ref<const Schedule> staged_;
  Ref<const Schedule> mapped_;
  std::unique_ptr<PersistentBank> own_bank_;
  Operands operands_;
  CallAddress address_;
  MappedSite* site_ = nullptr;

  std::vector<View> input_blocks_;
  std::vector<View> output_blocks_;
  std::vector<Ref<const Datatype>> types_;
  Ref<const Operator> operator_;
  /// The modes of the thread that started the task.
  FloatModes float_modes_{};

  /// Tried first. The staged run follows if this one is refused, and is skipped otherwise.
  std::optional<MappedRun> mapped_run_;
  // One of these two runs the staged schedule.
  DependencyDriver driver_;
  std::optional<InOrderDriver> in_order_;
  Scratch in_order_scratch_;
};

}  // namespace weft::impl
