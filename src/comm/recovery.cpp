#include "comm/recovery.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/integers.hpp"
#include "comm/calls/requests.hpp"
#include "comm/collective_state.hpp"
#include "comm/context_id_allocation.hpp"
#include "comm/job_state.hpp"
#include "consensus/agreements.hpp"
#include "watchdog/watchdog.hpp"

namespace weft::impl {
namespace {

/// Of a communicator's agreements. One call may have several rounds.
struct AgreementNumber {
  std::uint64_t call = 0;
  std::uint32_t round = 0;
};

const Group& everyone_in(const Communicator& communicator) {
  return communicator.collective_state().everyone;
}

/// Of the process's losses, those before `end` that are of members.
Group lost_before(const Communicator& communicator, std::size_t end) {
  std::vector<Process> lost;
  for (const Loss& loss : list_losses()) lost.push_back(loss.process);
  lost.resize(std::min(lost.size(), end));
  return Group{std::move(lost)}.intersected_with(everyone_in(communicator));
}

Group group_of_ranks(const Group& everyone, const std::vector<int>& ranks) {
  return everyone.including(std::vector<Rank>(ranks.begin(), ranks.end()));
}

class AgreementTask final : public Task {
 public:
  using Conclude = std::function<void(const Ballot&)>;

  AgreementTask(Communicator& communicator, AgreementNumber number, Ballot own, Conclude conclude)
      : context_{communicator.context()},
        members_{everyone_in(communicator)},
        id_{scramble(scramble(communicator.failure.key() + number.call) + number.round)},
        ballot_{std::move(own)},
        conclude_{std::move(conclude)} {}

  void start() override { context_.agreements().begin(id_, members_, ballot_); }

  // The program will ask who is lost, so this waits until the news of them all has come here.
  Advance advance(Status& /*status*/) override {
    if (!is_decided_) {
      const Ballot* const decision = context_.agreements().decision_of(id_);
      if (decision == nullptr) return Advance::stalled;
      ballot_ = *decision;
      is_decided_ = true;
    }
    const auto is_known = [&](int rank) {
      return context_.endpoints().loss_in(Group::range(members_[Rank{rank}], 1)) != nullptr;
    };
    if (!std::ranges::all_of(ballot_.lost, is_known)) return Advance::stalled;
    conclude_(ballot_);
    return Advance::finished;
  }

 private:
  Context& context_;
  Group members_;
  AgreementId id_;
  /// The own one, and then the decision.
  Ballot ballot_;
  bool is_decided_ = false;
  Conclude conclude_;
};

/// Agrees on who is lost, and makes a communicator of the rest. That is repeated until an agreement
/// finds that all have succeeded, and that nobody else is lost.
class ShrinkTask final : public Task {
 public:
  ShrinkTask(Communicator& parent, std::function<void(CommunicatorPtr)> deliver)
      : parent_{parent},
        number_{parent.collective_state().agreements++},
        deliver_{std::move(deliver)} {}

  void start() override {}

  Advance advance(Status& /*status*/) override {
    if (step_ != nullptr && !is_complete(*step_)) return Advance::stalled;
    const Unlocked unlocked{parent_.context().lock()};
    try {
      return take_step() ? Advance::moved : Advance::finished;
    } catch (...) {
      made_.reset();  // dropping a communicator enters contexts
      deliver_ = nullptr;
      throw;
    }
  }

 private:
  /// Says whether another follows.
  bool take_step() {
    if (std::exchange(is_agreeing_, !is_agreeing_)) return follow_decision();
    if (step_ != nullptr) finish_allocation();
    const auto keep = [this](const Ballot& decision) { decision_ = decision; };
    const Ballot own{.flags = {made_ ? 1U : 0U}};
    step_ = &start_on(parent_, Request::Kind::collective,
                      TaskPtr{new AgreementTask{parent_, number_, own, keep}}, Caller::waits);
    ++number_.round;
    return true;
  }

  void finish_allocation() try { wait_and_finish(*step_); } catch (const Error&) {
    error_ = std::current_exception();
    made_.reset();
  }

  bool follow_decision() {
    wait_and_finish(*step_);
    if (std::exchange(lost_, decision_.lost) != decision_.lost) {
      start_next_allocation();
      return true;
    }
    if (decision_.flags[0] == 0 && error_) std::rethrow_exception(error_);
    if (decision_.flags[0] == 0) fail(Errc::memory, "another rank could not make the communicator");
    std::exchange(deliver_, nullptr)(std::move(made_));
    return false;
  }

  void start_next_allocation() {
    const Group lost = group_of_ranks(everyone_in(parent_), decision_.lost);
    const Group remote = parent_.is_inter() ? parent_.peers().without(lost) : Group{};
    if (parent_.is_inter() && remote.size() == 0)
      fail(Errc::lost, "the whole remote group is lost");
    // No tag of `create_among` has the highest bit.
    const auto number = static_cast<std::uint32_t>(1U << 31 | number_.call << 12 | number_.round);
    PendingCommunicator pending = start_allocation(parent_, {parent_.id(), Traffic::subset, number},
                                                   parent_.group().without(lost), remote);
    made_ = std::move(pending.communicator);
    step_ = pending.request;
  }

  Communicator& parent_;
  AgreementNumber number_;
  std::function<void(CommunicatorPtr)> deliver_;
  Request* step_ = nullptr;
  bool is_agreeing_ = false;
  Ballot decision_;
  /// As of the latest allocation.
  std::optional<std::vector<int>> lost_;
  CommunicatorPtr made_;
  std::exception_ptr error_;
};

}  // namespace

void revoke(Communicator& communicator) {
  const CommunicatorKey key = communicator.failure.key();
  if (key == 0 || !processes().record_revocation(key)) return;
  if (everyone_in(communicator).size() > 1) job_state().watchdog->spread_revocation(key);
  job_state().contexts.doorbell().ring_in_order();
}

Group lost_in(const Communicator& communicator) {
  return lost_before(communicator, count_losses());
}

Group acknowledged_in(const Communicator& communicator) {
  return lost_before(communicator, communicator.failure.acknowledged);
}

int acknowledge_losses(Communicator& communicator, int count) {
  std::size_t end = 0;
  for (const Loss& loss : list_losses()) {
    if (everyone_in(communicator).contains(loss.process) && count-- == 0) break;
    ++end;
  }
  std::atomic<std::size_t>& acknowledged = communicator.failure.acknowledged;
  for (std::size_t seen = acknowledged;
       seen < end && !acknowledged.compare_exchange_weak(seen, end);) {
  }
  return acknowledged_in(communicator).size();
}

Request& start_agreement(Communicator& communicator, int& flag) {
  CollectiveState& state = communicator.collective_state();
  const std::size_t own_side = state.self == communicator.rank() ? 0 : 1;
  const std::size_t heard_side = communicator.is_inter() ? 1 - own_side : own_side;
  Ballot own;
  own.flags[own_side] = static_cast<std::uint32_t>(flag);
  for (const Process process : acknowledged_in(communicator).members()) {
    own.acknowledged.push_back(state.everyone.rank_of(process).value_or(no_rank));
  }
  std::ranges::sort(own.acknowledged);
  const auto conclude = [&flag, &state, heard_side](const Ballot& decision) {
    flag = static_cast<int>(decision.flags[heard_side]);
    for (const int rank : decision.lost) {
      if (std::ranges::binary_search(decision.acknowledged, rank)) continue;
      std::rethrow_exception(loss_of(state.everyone[Rank{rank}]));
    }
  };
  TaskPtr task{new AgreementTask{communicator, {state.agreements++}, std::move(own), conclude}};
  return start_on(communicator, Request::Kind::collective, std::move(task), Caller::waits);
}

Request& start_shrink(Communicator& parent, std::function<void(CommunicatorPtr)> deliver) {
  return start_on(parent, Request::Kind::collective,
                  TaskPtr{new ShrinkTask{parent, std::move(deliver)}}, Caller::waits);
}

PendingCommunicator start_shrink(Communicator& parent) {
  const CommunicatorPtr result =
      job_state().registry.make(parent.context(), parent.group(), parent.rank(),
                                parent.is_inter() ? parent.peers() : Group{});
  const auto adopt = [result](const CommunicatorPtr& made) { result->trade_places(*made); };
  return {result, &start_shrink(parent, adopt)};
}

CommunicatorPtr shrink(Communicator& parent) {
  const auto result = std::make_shared<CommunicatorPtr>();
  wait_and_finish(
      start_shrink(parent, [result](CommunicatorPtr made) { *result = std::move(made); }));
  return std::move(*result);
}

Request& begin_last_agreement(Communicator& communicator, std::uint32_t number) {
  const AgreementNumber last{~std::uint64_t{0}, number};
  TaskPtr task{new AgreementTask{communicator, last, {}, [](const Ballot&) {}}};
  return start_on(communicator, Request::Kind::collective, std::move(task), Caller::waits);
}

}  // namespace weft::impl
