#include "comm/communicator.hpp"

#include "base/settings.hpp"
#include "comm/collective_logging.hpp"
#include "comm/collective_state.hpp"
#include "comm/job_state.hpp"
#include "process/process_table.hpp"
#include "watchdog/watchdog.hpp"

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
  failure.members = &collective_state_->everyone;
  if (!is_inter_) return;
  if (processes().name_of(group_[Rank{0}]) < processes().name_of(peers_[Rank{0}])) {
    collective_state_->everyone = group_.united_with(peers_);
  } else {
    collective_state_->everyone = peers_.united_with(group_);
    collective_state_->self = Rank{peers_.size() + rank};
  }
}

Communicator::~Communicator() = default;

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
  collective_state.log = &job_state().watchdog->logs().open(
      key != 0 ? key : 1, maker, collective_state.everyone.size(), collective_state.self == 0);
  collective_state.hash_mask = settings().checks == Settings::Checks::on ? ~SignatureHash{0} : 0;
}

void close_log(Communicator& communicator) {
  if (watchdog::CollectiveLog* const log = communicator.collective_state().log)
    job_state().watchdog->logs().retire(*log);
}

void name_communicator(Communicator& communicator, std::string name) {
  if (watchdog::CollectiveLog* const log = communicator.collective_state().log)
    log->rename(std::move(name));
}

}  // namespace weft::impl
