// Compares the ranks' collective logs. It does no I/O.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "watchdog/summary.hpp"

namespace weft::impl::watchdog {

/// Cuts a summary's logs into the groups of each communicator.
std::vector<std::span<const LogGroup>> by_communicator(std::span<const LogGroup> logs);

/// Whether all groups of a communicator have made the same collectives, and as many.
bool are_level(std::span<const LogGroup> groups);
/// The communicators among a summary's logs whose groups are not level.
std::vector<LogKey> find_unbalanced(std::span<const LogGroup> logs);

/// The first collective on which the groups of a communicator disagree, if any. They must have
/// their whole logs. Ranks that are behind the others do not count.
std::optional<Report> find_mismatch(std::span<const LogGroup> groups);

}  // namespace weft::impl::watchdog
