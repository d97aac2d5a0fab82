#include "coll/collective_task.hpp"

#include <algorithm>

#include "coll/resources.hpp"
#include "progress/contexts.hpp"

namespace weft::impl {

CollectiveTask::CollectiveTask(CollectiveResources& resources)
    : resources_{resources}, context_{resources.context()}, driver_{resources, *this} {}

TaskPtr CollectiveTask::make(CollectiveResources& resources, const Schedules& schedules,
                             const Operands& operands, const CallAddress& address, MappedSite* site,
                             std::unique_ptr<PersistentBank> own_bank) {
  CollectiveTask& task = resources.tasks().take(resources);
  TaskPtr owner{&task};
  const Schedule& schedule = *schedules.staged;
  task.schedule_ = schedules.staged;
  task.staged_ = &schedule;
  task.mapped_ = schedules.mapped;
  task.own_bank_ = std::move(own_bank);
  task.operands_ = operands;
  task.address_ = address;
  task.site_ = site;
  task.keep(task.operands_.input, task.input_blocks_);
  task.keep(task.operands_.output, task.output_blocks_);
  if (const Reduction& reduction = operands.reduction; reduction.op() != nullptr) {
    task.types_.emplace_back(reduction.type());
    if (reduction.runs_user_code()) task.operator_ = reduction.op();
  }
  task.runner = task.context_.all().engine().runner_of(task.operator_ != nullptr);
  task.weight = std::max(bytes_in(operands.input), bytes_in(operands.output));
  task.is_offloaded = schedule.has_chain();
  if (!schedule.is_bank_only()) task.driver_.assign(task.schedule_, task.operands_, task.address_);
  return owner;
}

void CollectiveTask::keep(BlockViews& blocks, std::vector<View>& storage) {
  storage.assign(blocks.each.begin(), blocks.each.end());
  blocks.each = storage;
  const auto keep_layout = [&](const View& view) {
    if (view.layout != nullptr && (types_.empty() || types_.back() != view.layout)) {
      types_.emplace_back(view.layout);
    }
  };
  keep_layout(blocks.first);
  for (const View& block : storage) keep_layout(block);
}

void CollectiveTask::start() {
  if (operands_.reduction.op() != nullptr) float_modes_ = own_float_modes();
  if (schedule_->is_bank_only()) {
    in_order_.emplace(schedule_, operands_, in_order_scratch_.reserve(scratch_for(*schedule_)),
                      BankShare{*address_.bank, schedule_, address_.signature_hash});
  } else {
    driver_.start();
  }
  if (schedule_->may_be_mapped)
    mapped_run_.emplace(mapped_.get(), operands_, *site_, address_.signature_hash);
  if (address_.open_tasks != nullptr) address_.open_tasks->begun.add(1);
}

Advance CollectiveTask::advance_mapped(MappedRun& run) {
  if (!run.can_advance()) {
    const std::exception_ptr failure = address_.communicator->failure.error();
    if (!failure) return Advance::stalled;
    const Unlocked unlocked{context_.lock()};
    run.give_up();
    std::rethrow_exception(failure);
  }
  const Unlocked unlocked{context_.lock()};
  run.advance();
  return Advance::moved;
}

Advance CollectiveTask::stall() const {
  address_.communicator->failure.require_none();
  return Advance::stalled;
}

Advance CollectiveTask::skip_staged(const MappedRun& served) {
  if (in_order_ && !in_order_->can_advance()) return stall();
  in_order_ ? in_order_->skip() : driver_.skip();
  served.rethrow_error();
  return Advance::finished;
}

Advance CollectiveTask::advance(Status& /*status*/) try {
  std::optional<FloatModesScope> modes;
  if (operands_.reduction.op() != nullptr) modes.emplace(float_modes_);
  const Advance outcome = advance_runs();
  if (outcome == Advance::finished) count_end();
  // A blocking call lends its operator from the stack, so the task must not outlive the request.
  return outcome == Advance::ready && operator_ ? Advance::stalled : outcome;
} catch (...) {
  count_end();
  throw;
}

void CollectiveTask::count_end() const {
  if (address_.open_tasks != nullptr) address_.open_tasks->ended.add(1);
}

WaitReason CollectiveTask::wait_reason() const {
  if (mapped_run_ && (!mapped_run_->is_over() || mapped_run_->has_served())) {
    return mapped_run_->wait_reason();
  }
  return in_order_ ? in_order_->wait_reason() : driver_.wait_reason();
}

Advance CollectiveTask::advance_runs() {
  if (mapped_run_ && !mapped_run_->is_over()) return advance_mapped(*mapped_run_);
  if (mapped_run_ && mapped_run_->has_served()) return skip_staged(*mapped_run_);
  if (!in_order_) return driver_.advance();
  if (!in_order_->can_advance()) return stall();
  std::optional<Unlocked> unlocked;
  // A long run would lock other threads out of the context for as long as its peers keep up.
  if (operator_ || schedule_.fragments > 1) unlocked.emplace(context_.lock());
  return in_order_->advance() ? Advance::finished : Advance::moved;
}

void CollectiveTask::dispose() {
  mapped_run_.reset();
  in_order_.reset();
  driver_.release();
  staged_.reset();
  mapped_.reset();
  own_bank_.reset();
  types_.clear();
  if (operator_) {
    const Unlocked unlocked{context_.lock()};  // its destructor is a user's code
    operator_.reset();
  }
  resources_.tasks().give_back(*this);
}

}  // namespace weft::impl
