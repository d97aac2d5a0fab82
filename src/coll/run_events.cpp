#include "coll/run_events.hpp"

#include <utility>

namespace weft::impl {
namespace {

Subject subject_of(const Step& step, const Frame& frame, Activity activity) {
  const auto named = [&](std::string_view name, int peer, std::int64_t bytes) {
    return Subject{activity, name, peer, static_cast<std::int64_t>(frame.fragment), bytes};
  };
  const auto size = static_cast<std::int64_t>(frame.bytes_of(step));
  switch (step.action) {
    case Action::send:
      return named("send", step.peer, size);
    case Action::recv:
      return named("recv", step.peer, size);
    case Action::copy:
      return named("copy", -1, size);
    case Action::reduce:
      return named("reduce", -1, size);
    case Action::signal:
      return named("signal", -1, -1);
    case Action::wait:
      return named("wait", step.peer, -1);
    case Action::put:
      return named("put", step.peer, size);
    case Action::remote_signal:
      return named("remote_signal", step.peer, -1);
    case Action::remote_wait:
      return named("remote_wait", step.peer, -1);
  }
  __builtin_unreachable();
}

bool only_waits(Action action) { return action == Action::wait || action == Action::remote_wait; }

bool stays_local(Action action) {
  return action == Action::copy || action == Action::reduce || action == Action::signal;
}

Event* begin_fragment_event(const Schedule& schedule, std::size_t fragment) {
  return begin_event({.activity = Activity::fragment,
                      .name = schedule.algorithm.empty() ? "own collective" : schedule.algorithm,
                      .fragment = static_cast<std::int64_t>(fragment)});
}

}  // namespace

void SerialEvents::begin_fragment(const Schedule& schedule, std::size_t fragment) {
  fragment_ = begin_fragment_event(schedule, fragment);
}

void SerialEvents::begin_step(const Step& step, const Frame& frame) {
  end_event(step_);
  const Activity activity = only_waits(step.action) ? Activity::in_flight : Activity::step;
  step_ = begin_event(subject_of(step, frame, activity));
}

void SerialEvents::end_fragment() {
  end_event(std::exchange(step_, nullptr));
  end_event(std::exchange(fragment_, nullptr));
}

void GraphEvents::begin_fragment(const Schedule& schedule, std::size_t fragment) {
  plan_ = &schedule.plan_of(fragment);
  in_flight_.assign(plan_->steps.size(), nullptr);
  fragment_ = plan_->steps.empty() ? nullptr : begin_fragment_event(schedule, fragment);
}

Event* GraphEvents::begin_step(StepIndex index, const Frame& frame) {
  if (plan_ == nullptr) return nullptr;
  const Step& step = plan_->steps[index];
  if (!stays_local(step.action)) {
    in_flight_[index] = begin_event(subject_of(step, frame, Activity::in_flight));
  }
  return only_waits(step.action) ? nullptr : begin_event(subject_of(step, frame, Activity::step));
}

void GraphEvents::end_step(StepIndex index, bool is_last) {
  if (plan_ == nullptr) return;
  end_event(in_flight_[index]);
  if (is_last) end_event(fragment_);
}

}  // namespace weft::impl
