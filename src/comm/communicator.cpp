#include "comm/communicator.hpp"

#include "base/settings.hpp"
#include "comm/collective_logging.hpp"
#include "comm/collective_state.hpp"
#include "comm/job.hpp"
#include "comm/job_state.hpp"
#include "process/process_table.hpp"

namespace weft::impl {

Communicator::Communicator(Context& context, Group group, Rank rank, Group remote_group)
    : context_{&context},
      rank_{rank},
      is_inter_{remote_group.size() != 0},
      group_{std::move(group)},
      peers_{is_inter_ ? std::move(remote_group) : group_},
      collective_state_{
          std::make_unique<CollectiveState>(CollectiveState{.everyone = group_, .self = rank})} {
  senders = &peers_;
  failure.watch(collective_state_->everyone, 0);
  if (!is_inter_) return;
  if (processes().name_of(group_[Rank{0}]) < processes().name_of(peers_[Rank{0}])) {
    collective_state_->everyone = group_.united_with(peers_);
  } else {
    collective_state_->everyone = peers_.united_with(group_);
    collective_state_->self = Rank{peers_.size() + rank};
  }
}

Communicator::~Communicator() = default;

void Communicator::trade_places(Communicator& other) {
  context_ = other.context_.exchange(context_);
  std::swap(id_, other.id_);
  std::swap(rank_, other.rank_);
  std::swap(is_inter_, other.is_inter_);
  std::swap(group_, other.group_);
  std::swap(peers_, other.peers_);
  std::swap(collective_state_, other.collective_state_);
  const CommunicatorKey own_key = failure.key();
  failure.watch(collective_state_->everyone, other.failure.key());
  other.failure.watch(other.collective_state_->everyone, own_key);
}

std::unique_ptr<CollectiveState> Communicator::give_up_collective_state() {
  return std::move(collective_state_);
}

void Communicator::set_id(CommunicatorId id) {
  id_ = id;
  collective_state_->context_id = Envelope::context_id_of(id, Traffic::collective);
}

void open_log(Communicator& communicator, std::uint64_t serial, const CallSite& maker) {
  CollectiveState& collective_state = communicator.collective_state();
  const ProcessName first = processes().name_of(collective_state.everyone[Rank{0}]);
  const LogKey key =
      scramble(scramble(first.job + (first.rank << 32 | communicator.id())) + serial);
  // Each job compares only its own ranks' logs.
  const Group& everyone = collective_state.everyone;
  const Group own =
      processes().has_guests(everyone) ? everyone.intersected_with(own_job()) : everyone;
  collective_state.keeper_of_log = &job_state().logs;
  collective_state.log = &collective_state.keeper_of_log->open(
      key != 0 ? key : 1, maker, own.size(), own[Rank{0}] == own_process());
  communicator.failure.watch(everyone, collective_state.log->key());
  collective_state.hash_mask = settings().checks == Settings::Checks::on ? ~SignatureHash{0} : 0;
}

void close_log(Communicator& communicator) {
  const CollectiveState& state = communicator.collective_state();
  if (state.log != nullptr) state.keeper_of_log->retire(*state.log);
}

void name_communicator(Communicator& communicator, std::string name) {
  if (watchdog::CollectiveLog* const log = communicator.collective_state().log)
    log->rename(std::move(name));
}

}  // namespace weft::impl
