#include "comm/calls/offload_choice.hpp"

#include <atomic>

#include "base/log.hpp"
#include "base/settings.hpp"
#include "comm/collective_state.hpp"
#include "comm/job_state.hpp"
#include "plan/lower/lowering.hpp"

namespace weft::impl {
namespace {

void log_left_to_threads(Collective kind) {
  static std::atomic<std::uint64_t> logged = 0;
  const std::uint64_t bit = std::uint64_t{1} << static_cast<int>(kind);
  if (settings().log != Settings::Log::info || (logged.fetch_or(bit) & bit) != 0) return;
  log_line("the card does not run {}{}, so it goes to the engine threads",
           has_chains(kind) ? "this call of " : "", name_of(kind));
}

}  // namespace

Offload offload_for(const Communicator& communicator, const CollectiveCall& given,
                    const Call& call) {
  const CollectiveState& collective_state = communicator.collective_state();
  // Leaving the job must work after the NIC has failed.
  if (given.is_last || collective_state.everyone.size() == 1) return {};
  if (fits_card(call, collective_state.everyone.size()) &&
      communicator.id() < Binding::most_communicators) {
    return communicator.context().card()->atomic_for(given.operands.reduction).offload;
  }
  if (job_state().self == 0) log_left_to_threads(call.kind);
  return {};
}

}  // namespace weft::impl
