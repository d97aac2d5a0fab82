#include "coll/dependency_driver.hpp"

#include "coll/resources.hpp"
#include "coll/steps/card_steps.hpp"
#include "coll/steps/remote_steps.hpp"
#include "progress/contexts.hpp"

namespace weft::impl {
namespace {

bool is_send_from_scratch(const Step& step) {
  return step.action == Action::send && step.first.space == Space::scratch;
}

}  // namespace

DependencyDriver::DependencyDriver(CollectiveResources& resources, Task& task)
    : resources_{resources}, context_{resources.context()}, task_{task}, messages_{context_} {}

DependencyDriver::~DependencyDriver() = default;

void DependencyDriver::assign(const SizedSchedule& sized, const Operands& operands,
                              const CallAddress& address) {
  const Schedule& schedule = *sized;
  schedule_ = sized;
  operands_ = &operands;
  address_ = &address;
  if (schedule.has_chain()) [[unlikely]] {
    if (!card_) card_ = std::make_unique<CardSteps>(resources_);
    is_on_card_ = true;
    card_->assign(schedule, operands, address);
  } else if (schedule.last.exposed) [[unlikely]] {
    if (!remote_) remote_ = std::make_unique<RemoteSteps>(messages_, context_.rma(), error_);
    is_remote_ = true;
  }
  needs_ = is_on_card_ ? card_->needs() : needs_of(schedule);
  width_ = is_on_card_ ? card_->width()
                       : std::min(is_remote_ ? 1 : schedule.fragments_in_flight, sized.fragments);
  if (lanes_.size() < width_) lanes_.resize(width_);
  const std::size_t steps = std::max(schedule.body.steps.size(), schedule.last.steps.size());
  for (Lane& lane : lanes()) {
    lane.driver = this;
    lane.frame = {.operands = &operands, .placement = address.placement};
    lane.awaited.reserve(steps);
    if (schedule.is_mixed) lane.waits.reserve(steps);
  }
}

void DependencyDriver::start() {
  window_ = {schedule_, width_,
             schedule_->is_mixed ? BankShare{*address_->bank, schedule_, address_->signature_hash}
                                 : BankShare{}};
  messages_.start(*address_);
  if (is_on_card_) card_->start();
  if (address_->call_queue != nullptr) address_->call_queue->join(place_);
}

void DependencyDriver::release() {
  if (std::exchange(is_remote_, false)) remote_->release();
  if (std::exchange(is_on_card_, false)) card_->release();
}

// Once the communicator has failed no more steps begin, and the run fails when those that have
// begun are over.
Advance DependencyDriver::advance() {
  try {
    if (const std::exception_ptr loss = accepted_failure()) {
      if (open_messages_ != 0 || (is_remote_ && !remote_->try_to_give_up()))
        return Advance::stalled;
      std::rethrow_exception(loss);
    }
    const Advance outcome = advance_window();
    if (outcome != Advance::finished) return outcome;
    if (is_on_card_) card_->finish();
  } catch (...) {
    error_ = std::current_exception();
    if (open_messages_ != 0) context_.halt(error_);
    if (is_on_card_ && !window_.is_empty()) context_.card()->shut(error_);
  }
  stop();
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  return Advance::finished;
}

// A context that does not go on after a loss halts instead.
std::exception_ptr DependencyDriver::accepted_failure() const {
  return context_.p2p().has_failures() ? address_->communicator->failure.error() : nullptr;
}

Advance DependencyDriver::advance_window() {
  bool moved = false;
  while (try_begin_fragment()) moved = true;
  for (std::size_t fragment = window_.oldest(); fragment < window_.next(); ++fragment) {
    Lane& lane = lane_of(fragment);
    moved |= is_on_card_ ? run_on_card(lane) : run_ready_steps(lane);
    moved |= fragment == window_.oldest() && try_end_fragment(lane);
  }
  if (window_.is_over()) return Advance::finished;
  if (moved) return Advance::moved;
  return is_result_ready() ? Advance::ready : Advance::stalled;
}

bool DependencyDriver::try_begin_fragment() {
  if (window_.is_full() || (is_on_card_ && !card_->has_queued_all(window_))) return false;
  WaitCondition laggard;
  if (schedule_->is_mixed && !(window_.turn().is_reached() && window_.has_slot(laggard))) {
    return false;
  }
  Lane& lane = lane_of(window_.next());
  if (!resources_.admission().try_admit({address_->call_queue, place_, window_.is_empty()}, needs_,
                                        lane.reservation)) {
    return false;
  }
  // Memory is exposed or registered only once the call is admitted.
  if (window_.next() == 0 && is_remote_) remote_->start(*schedule_, *operands_, *address_);
  if (window_.next() == 0 && is_on_card_) card_->pack();
  lane.frame.scratch = lane.reservation.staging.reserve(needs_.staging_bytes);
  window_.begin(lane.frame);
  is_on_card_ ? card_->begin(lane.frame) : lane.begin();
  return true;
}

bool DependencyDriver::try_end_fragment(Lane& lane) {
  if (is_on_card_ ? !card_->try_end(lane.frame)
                  : lane.unfinished != 0 || (is_remote_ && !remote_->try_end(lane.frame))) {
    return false;
  }
  resources_.admission().take_back(lane.reservation);
  window_.end_oldest();
  return true;
}

bool DependencyDriver::is_result_ready() {
  if (is_on_card_ || is_remote_ || error_ || !window_.has_begun_all()) return false;
  return std::ranges::all_of(
      lanes(), [](const Lane& lane) { return std::cmp_equal(lane.unfinished, lane.leaving); });
}

void DependencyDriver::stop() {
  for (Lane& lane : lanes()) {
    resources_.admission().take_back(lane.reservation);
    if (lane.unfinished == 0) continue;
    lane.unfinished = lane.leaving = 0;
    lane.ready = {};
    lane.waits.clear();
  }
  if (is_on_card_) card_->stop();
  if (place_.running.is_linked()) address_->call_queue->leave(place_);
}

bool DependencyDriver::needs_thread() const { return !is_on_card_ || card_->needs_thread(window_); }

bool DependencyDriver::awaits_only_messages() const {
  return open_messages_ != 0 && window_.is_full() && !schedule_->is_mixed && !is_remote_ &&
         !is_on_card_;
}

// Prefers any other begun step to a send, which may merely be waiting for a late receiver.
WaitReason DependencyDriver::wait_reason() const {
  if (is_remote_) return {};
  if (window_.is_empty()) return {WaitReason::Kind::buffer};
  if (is_on_card_) return card_->wait_reason(window_.oldest());
  const Lane& lane = lanes_[window_.oldest() % width_];
  const Plan& plan = *lane.frame.plan;
  WaitReason found;
  for (std::size_t index = 0; index < lane.awaited.size(); ++index) {
    if (lane.awaited[index] != 0 || plan.steps[index].peer == no_rank) continue;
    found = WaitReason::in(plan, plan.steps[index]);
    if (found.action != Action::send) break;
  }
  return found;
}

bool DependencyDriver::run_on_card(Lane& lane) {
  return card_->advance(lane.frame, [&](const Step& host_step) {
    WaitCondition awaited;
    return perform_here(host_step, lane.frame, awaited);
  });
}

bool DependencyDriver::run_ready_steps(Lane& lane) {
  if (is_remote_ && !remote_->try_begin(lane.frame)) return false;
  const std::size_t unfinished = lane.unfinished;
  const bool has_ready = !lane.ready.empty();
  do {
    if (lane.ready.size() > 1 && context_.all().engine().thread_pool().has_workers()) {
      share_ready_steps(lane);
    }
    while (!lane.ready.empty()) {
      const StepIndex step = lane.ready.pop();
      const Recorded recorded = lane.record(step);
      if (perform(lane, step)) lane.finish(step);
    }
    std::erase_if(lane.waits, [&](const std::pair<StepIndex, WaitCondition>& wait) {
      const bool is_over = wait.second.is_reached();
      if (is_over) lane.finish(wait.first);
      return is_over;
    });
    while (const auto step = is_remote_ ? remote_->take_finished() : std::nullopt) {
      lane.finish(*step);
    }
  } while (!lane.ready.empty());
  return has_ready || lane.unfinished != unfinished;
}

void DependencyDriver::share_ready_steps(Lane& lane) {
  struct Computations final : ThreadPool::Work {
    Computations(Lane& of, const std::vector<StepIndex>& shared) : lane{of}, steps{shared} {}

    void run_piece(std::size_t index) noexcept override {
      const FloatModesScope scope{float_modes};
      const Recorded recorded = lane.record(steps[index]);
      lane.frame.compute(lane.frame.plan->steps[steps[index]]);
    }

    Lane& lane;
    const std::vector<StepIndex>& steps;
    FloatModes float_modes = own_float_modes();
  } computations{lane, shared_steps_};

  const bool may_reduce = !operands_->reduction.runs_user_code();
  shared_steps_.clear();
  for (std::size_t turns = lane.ready.size(); turns > 0; --turns) {
    const StepIndex index = lane.ready.pop();
    const Step& step = lane.frame.plan->steps[index];
    if ((step.action == Action::copy || (step.action == Action::reduce && may_reduce)) &&
        lane.frame.bytes_of(step) >= ThreadPool::worth_sharing &&
        lane.frame.bytes_of(step) <= lane.frame.view_of(step.target).size) {
      shared_steps_.push_back(index);
    } else if (perform(lane, index)) {
      lane.finish(index);
    }
  }
  context_.all().engine().thread_pool().share(computations, shared_steps_.size());
  for (const StepIndex index : shared_steps_) lane.finish(index);
}

bool DependencyDriver::perform(Lane& lane, StepIndex index) {
  const Step& step = lane.frame.plan->steps[index];
  if (step.action == Action::send || step.action == Action::recv) {
    if (messages_.perform(step, lane.frame, {lane, index})) return true;
    // The message may have ended already, and have counted itself off.
    ++open_messages_;
    if (is_send_from_scratch(step)) ++lane.leaving;
    return false;
  }
  if (is_remote(step.action)) return remote_->perform(index);
  WaitCondition awaited;
  if (perform_here(step, lane.frame, awaited)) return true;
  lane.waits.emplace_back(index, awaited);
  return false;
}

bool DependencyDriver::perform_here(const Step& step, const Frame& frame, WaitCondition& awaited) {
  std::exception_ptr thrown;
  std::optional<Unlocked> unlocked;
  if (step.action == Action::reduce && operands_->reduction.runs_user_code()) {
    unlocked.emplace(context_.lock());
  }
  const bool is_done = perform_in_memory(step, frame, window_.share(), awaited, thrown);
  unlocked.reset();
  if (thrown && !error_) error_ = thrown;
  return is_done;
}

void DependencyDriver::Lane::begin() {
  if (is_recording()) events.begin_fragment(*driver->schedule_, frame.fragment);
  unfinished = frame.plan->steps.size();
  awaited = frame.plan->dependency_counts;
  for (StepIndex step = 0; step < unfinished; ++step) {
    if (awaited[step] == 0) ready.push(step);
  }
}

void DependencyDriver::Lane::on_complete(const Request& request) {
  --driver->open_messages_;
  driver->task_.wake();
  if (request.error) [[unlikely]] {
    if (!driver->error_) driver->error_ = request.error;
    // What follows this step would pass on data that never came.
    if (driver->accepted_failure()) return;
  }
  const Step& step = frame.plan->steps[request.label];
  if (is_send_from_scratch(step)) --leaving;
  driver->messages_.on_ended(step, frame, request);
  finish(request.label);
}

void DependencyDriver::Lane::finish(StepIndex step) {
  --unfinished;
  awaited[step] = done;
  if (is_recording()) events.end_step(step, unfinished == 0);
  for (const StepIndex dependent : frame.plan->dependents(step)) {
    if (--awaited[dependent] == 0) ready.push(dependent);
  }
}

}  // namespace weft::impl
