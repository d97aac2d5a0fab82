// A collective that outlives its call, with its own copy of all that it refers to.
#pragma once

#include <optional>
#include <vector>

#include "engine/bank_run.hpp"
#include "engine/graph_run.hpp"
#include "message/task.hpp"

namespace weft::impl {

class CollectiveTask final : public Task {
 public:
  /// From the context's pool. `bank` is needed only if the schedule uses one.
  static TaskPtr make(Context& context, const Schedule& schedule, const Operands& operands,
                      const CallAddress& address, Bank* bank);

  explicit CollectiveTask(Context& context) : context_{context}, graph_run_{context} {}

  void start() override;
  Advance advance(Status& status) override;
  void dispose() override;

 private:
  void keep(BlockViews& blocks, std::vector<View>& storage);

  Context& context_;
  Ref<const Schedule> schedule_;
  Operands operands_;
  CallAddress address_;
  Bank* bank_ = nullptr;

  std::vector<View> input_blocks_;
  std::vector<View> output_blocks_;
  std::vector<Ref<const Datatype>> types_;
  Ref<const Operator> operator_;

  GraphRun graph_run_;
  std::optional<BankRun> bank_run_;
  Scratch bank_scratch_;
};

}  // namespace weft::impl
