#include "core/checks.hpp"

#include "core/activation.hpp"
#include "core/collectives.hpp"
#include "core/runtime.hpp"
#include "watch/watch.hpp"

namespace weft::impl {

void open_ledger(Communicator& communicator, std::uint64_t serial, const CallSite& maker) {
  Venue& venue = communicator.venue();
  const auto first = static_cast<std::uint64_t>(venue.everyone[Rank{0}]);
  const LedgerKey key = scramble(scramble(first << 32 | communicator.id()) + serial);
  venue.ledger = &runtime().watch->ledgers().open(key != 0 ? key : 1, maker, venue.everyone.size(),
                                                  venue.self == 0);
  venue.seal_mask = settings().checks == Settings::Checks::on ? ~Seal{0} : 0;
}

void close_ledger(Communicator& communicator) {
  if (watch::Ledger* const ledger = communicator.venue().ledger)
    runtime().watch->ledgers().retire(*ledger);
}

void name_communicator(Communicator& communicator, std::string name) {
  if (watch::Ledger* const ledger = communicator.venue().ledger) ledger->rename(std::move(name));
}

void settle_ledgers(void (&wait)(Condition)) {
  Communicator& world = *runtime().world;
  watch::Watch& watch = *runtime().watch;
  const auto add_up = [&](std::uint64_t share) {
    Request& sum = begin_sum(world, share, true);
    wait([&] { return is_complete(sum); });
    wait_and_finish(sum);
    return share;
  };
  watch.witness().note_leaving();
  const std::uint64_t share = watch.ledgers().close_all(*world.venue().ledger, current_call());
  if (add_up(share) == 0 || settings().checks == Settings::Checks::off) return;
  if (world.rank() == 0) {
    watch.begin_audit();
    wait([&] { return !watch.is_auditing(); });
  }
  add_up(0);
}

}  // namespace weft::impl
