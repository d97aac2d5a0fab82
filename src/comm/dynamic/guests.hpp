// Reaching the processes of other jobs: through the node's memory where they share it, and else by
// TCP, which is opened on first need. Only the first context does either.
#pragma once

#include <array>
#include <span>

#include "transport/shm/node_table.hpp"
#include "transport/whereabouts.hpp"

namespace weft::impl {

/// What another job needs to reach a process. It has no padding, so it can be sent as it is.
struct BusinessCard {
  ProcessName name;
  NodeName node;
  Seat seat;
  std::int32_t job_size = 0;
  /// Both are 0 where it does not listen for other jobs.
  std::uint16_t port = 0;
  std::uint16_t watchdog_port = 0;
  // These end with a zero.
  std::array<char, 16> job_name{};
  std::array<char, longest_whereabouts + 1> whereabouts{};
};

enum class Reach : bool { node, network };
BusinessCard own_business_card(Reach reach);

/// Enters the processes in the process table, and makes them reachable.
void admit_guests(std::span<const BusinessCard> cards);

/// Gives back the memory of the node's guests that have exited, and that no communicator has.
void dismiss_exited_guests();

}  // namespace weft::impl
