#include "comm/collective_logging.hpp"

#include "comm/job_state.hpp"
#include "watchdog/watchdog.hpp"

namespace weft::impl {

void open_log(Communicator& communicator, std::uint64_t serial, const CallSite& maker) {
  CollectiveState& collective_state = communicator.collective_state();
  const auto first = static_cast<std::uint64_t>(collective_state.everyone[Rank{0}]);
  const LogKey key = scramble(scramble(first << 32 | communicator.id()) + serial);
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
