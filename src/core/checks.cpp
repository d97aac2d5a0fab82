#include "core/checks.hpp"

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

}  // namespace weft::impl
