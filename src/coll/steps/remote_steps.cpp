#include "coll/steps/remote_steps.hpp"

#include <bit>

#include "base/error.hpp"
#include "p2p/point_to_point.hpp"

namespace weft::impl {
namespace {

// Shorter blocks travel as packets anyway, so registering for one call would be wasted.
constexpr std::size_t longest_unregistered_block = 8 << 10;

// A call that needs more takes a bank of its own, so that a communicator keeps little.
constexpr std::size_t largest_lasting_half = 1 << 20;

// No message of a plan has this bit in its tag.
constexpr std::uint32_t greeting_tag = 1U << 31;

}  // namespace

void RemoteSteps::start(const Schedule& schedule, const Operands& operands,
                        const CallAddress& address) {
  schedule_ = &schedule;
  address_ = &address;
  rank_ = address.group->rank_of(address.self).value_or(no_rank);
  frame_ = nullptr;
  space_ = &choose_space(operands);
  first_sequence_number_ = space_->take_sequence_numbers(schedule.fragments);
}

ExposedSpace& RemoteSteps::choose_space(const Operands& operands) {
  using enum ExposedSpace::Use;
  if (own_space_.is_open()) return own_space_;
  const int ranks = address_->group->size();
  const bool is_persistent = address_->exposed_bank == nullptr;
  const std::size_t scratch = scratch_for(*schedule_);
  if (schedule_->last.exposed == Space::output) {
    const View& block = operands.output.first;
    const bool registers = is_persistent || block.size > longest_unregistered_block;
    own_space_.open(access_, ranks, block.part(0, schedule_->last.exposed_blocks * block.size),
                    registers ? rma::Registering::now : rma::Registering::never);
    return own_space_;
  }
  if (is_persistent || scratch > largest_lasting_half) {
    own_space_.open_bank(access_, ranks, scratch, is_persistent ? many_calls : one_call);
    return own_space_;
  }
  // All ranks need equally much, so they replace their banks in the same call.
  std::shared_ptr<ExposedSpace>& current = *address_->exposed_bank;
  if (!current || current->size() < 2 * scratch) {
    auto larger = std::make_shared<ExposedSpace>();
    larger->open_bank(access_, ranks, std::bit_ceil(scratch), many_calls);
    current = std::move(larger);
  }
  bank_ = current;
  return *bank_;
}

bool RemoteSteps::try_begin(Frame& frame) {
  if (frame_ != nullptr) return true;
  if (!space_->is_due(first_sequence_number_)) return false;
  frame_ = &frame;
  sequence_number_ = first_sequence_number_ + frame.fragment;
  if (frame_->plan->exposed == Space::scratch)
    frame.scratch = space_->base() + space_->half_of(sequence_number_);
  for (StepIndex index = 0; index < frame_->plan->steps.size(); ++index) {
    const Step& step = frame_->plan->steps[index];
    if (is_remote(step.action) && !space_->partner(step.peer).is_greeted) greet(index);
  }
  return true;
}

// Swaps descriptors with the step's peer. Every remote step has a counterpart in the peer's plan,
// so both ranks do this in the same fragment.
void RemoteSteps::greet(StepIndex first_step) {
  const Step& step = frame_->plan->steps[first_step];
  ExposedSpace::Peer& partner = space_->partner(step.peer);
  partner.is_greeted = true;
  partner.is_signalled =
      step.action == Action::remote_signal && frame_->plan->dependency_counts[first_step] == 0;

  const MessageOwner owner{*this, static_cast<std::uint32_t>(int{step.peer})};
  const auto signalled = partner.is_signalled ? std::optional{step.index} : std::nullopt;
  open_greetings_ += 2;
  messages_.send(step.peer, greeting_tag, space_->greeting(signalled), owner);
  messages_.receive(step.peer, greeting_tag, View::of(&partner.theirs, sizeof partner.theirs),
                    owner);
}

void RemoteSteps::on_complete(const Request& request) {
  note(request.error);
  --open_greetings_;
  if (request.kind != Request::Kind::receive || request.error) return;
  const Rank partner{static_cast<int>(request.label)};
  space_->partner(partner).theirs.owner = (*address_->group)[partner];
  space_->meet(partner, sequence_number_);
}

bool RemoteSteps::perform(StepIndex index) {
  const Step& step = frame_->plan->steps[index];
  ExposedSpace::Peer& partner = space_->partner(step.peer);
  if (std::exchange(partner.is_signalled, false)) return true;
  const bool waits = step.action == Action::remote_wait;
  if (!partner.is_known || (waits && !space_->has_heard(step.peer, step.index, sequence_number_))) {
    partner.parked = index;
    return false;
  }
  if (waits) return true;

  try {
    if (step.action == Action::put) {
      put(index, partner);
    } else {
      signal(index, step.index, partner);
    }
  } catch (const Error&) {
    note(std::current_exception());
  }
  return partner.open_operations == 0;
}

void RemoteSteps::signal(StepIndex label, std::uint16_t counter, ExposedSpace::Peer& partner) {
  const rma::Started started =
      access_.signal(partner.theirs, ExposedSpace::counter_of(rank_, counter), sequence_number_,
                     {*this, label, rma::Until::sent});
  if (!started.is_complete) ++partner.open_operations;
}

// A signal that waits for nothing else goes with its put, which saves a frame on a network.
const Step* RemoteSteps::signal_after(StepIndex put) const {
  for (const StepIndex index : frame_->plan->dependents(put)) {
    const Step& next = frame_->plan->steps[index];
    if (next.action == Action::remote_signal && next.peer == frame_->plan->steps[put].peer &&
        frame_->plan->dependency_counts[index] == 1) {
      return &next;
    }
  }
  return nullptr;
}

void RemoteSteps::put(StepIndex index, ExposedSpace::Peer& partner) {
  const Step& step = frame_->plan->steps[index];
  const rma::Descriptor& theirs = partner.theirs;
  if (theirs.length != space_->size()) {
    fail(theirs.length > space_->size() ? Errc::truncated : Errc::count,
         "the ranks' blocks differ in size: rank {} has room for {} bytes, and this rank for {}",
         step.peer, theirs.length, space_->size());
  }
  const Slice& target = step.target;
  const std::size_t start =
      target.space == Space::scratch
          ? space_->half_of(sequence_number_)
          : target.block * frame_->operands->output.first.size + frame_->offset;
  const Step* const follower = signal_after(index);
  const rma::Started started =
      access_.put(theirs.part(start + target.offset, target.size), frame_->view_of(step.first),
                  {*this, index, rma::Until::sent, follower != nullptr});
  if (!started.is_complete) ++partner.open_operations;
  if (follower == nullptr) return;
  partner.is_signalled = true;
  signal(index, follower->index, partner);
}

void RemoteSteps::on_ended(const rma::Ended& ended) {
  note(ended.error);
  const Rank peer = frame_->plan->steps[ended.label].peer;
  if (--space_->partner(peer).open_operations == 0) finished_.push(ended.label);
}

void RemoteSteps::note(const std::exception_ptr& error) {
  if (!error_) error_ = error;
}

std::optional<StepIndex> RemoteSteps::take_finished() {
  if (!finished_.empty()) return finished_.pop();
  StepIndex step = space_->take_stirred();
  while (step != no_step && !perform(step)) step = space_->take_stirred();
  return step != no_step ? std::optional{step} : std::nullopt;
}

bool RemoteSteps::try_end(const Frame& frame) {
  if (frame_ == nullptr || open_greetings_ != 0) return false;
  frame_ = nullptr;
  if (frame.fragment + 1 != schedule_->fragments) return true;
  space_->end_sequence_numbers(schedule_->fragments);
  if (address_->exposed_bank != nullptr) release();
  return true;
}

bool RemoteSteps::try_to_give_up() {
  if (open_greetings_ != 0) return false;
  for (int rank = 0; frame_ != nullptr && rank < address_->group->size(); ++rank) {
    if (space_->partner(Rank{rank}).open_operations != 0) return false;
  }
  frame_ = nullptr;
  finished_ = {};
  release();
  return true;
}

void RemoteSteps::release() {
  own_space_.close();
  bank_.reset();
}

}  // namespace weft::impl
