// Finds the first collective on which the ranks of a communicator disagree.
#pragma once

#include <optional>

#include "watch/statement.hpp"

namespace weft::impl::watch {

/// Nothing if all that they have recorded agrees. Ranks that are behind the others do not count.
std::optional<Report> find_mismatch(const Survey& survey, LedgerKey ledger);
/// Of an audit: the ledgers whose ranks have ended on different counts or hashes.
std::vector<LedgerKey> find_unbalanced(const Survey& audit);

}  // namespace weft::impl::watch
