#include "runtime/job_trace.hpp"

#include <algorithm>
#include <limits>

#include "comm/calls/messages.hpp"
#include "comm/construction.hpp"
#include "comm/job_state.hpp"

namespace weft::impl {
namespace {

constexpr Rank trace_keeper{0};
constexpr int clock_round_trips = 32;

struct TimeOfJob {
  Instant now;
  Instant origin;
};

template <class Value>
View view_of_value(const Value& value) {
  return View::of(&value, sizeof value);
}

std::size_t receive_for_trace(Communicator& ranks, const View& room, Rank source) {
  Status status;
  receive(ranks, room, source, Tag{}, status);
  return status.bytes;
}

}  // namespace

JobTrace::JobTrace(Communicator& world) : ranks_{duplicate(world)} {}

void JobTrace::write(watchdog::Records& records) {
  RankTrace own = records.own_trace();
  own.clock.last = read_job_clock();
  if (ranks_->rank() != trace_keeper) return contribute(own);
  records.write_trace(own, [&](int rank, const auto& take) { return fetch(Rank{rank}, take); });
}

ClockReading JobTrace::read_job_clock() {
  if (ranks_->rank() != trace_keeper) return ask_time();
  for (int asker = 1; asker < ranks_->size(); ++asker) tell_time(Rank{asker});
  const Instant now = instant_now();
  return {now, now - origin_};
}

void JobTrace::tell_time(Rank asker) {
  for (int trip = 0; trip < clock_round_trips; ++trip) {
    receive_for_trace(*ranks_, {}, asker);
    send(*ranks_, view_of_value(TimeOfJob{instant_now(), origin_}), asker, Tag{});
  }
}

// Rank 0 read its clock between the request and the reply, which bounds the clocks' offset.
ClockReading JobTrace::ask_time() {
  Instant least = std::numeric_limits<Instant>::min();
  Instant most = std::numeric_limits<Instant>::max();
  TimeOfJob told{};
  Instant answered = 0;
  for (int trip = 0; trip < clock_round_trips; ++trip) {
    const Instant asked = instant_now();
    send(*ranks_, {}, trace_keeper, Tag{});
    receive_for_trace(*ranks_, view_of_value(told), trace_keeper);
    answered = instant_now();
    least = std::max(least, told.now - answered);
    most = std::min(most, told.now - asked);
  }
  // Containers on one host can have clocks of their own, so even there the bounds have to agree.
  const bool shares_host = job_state().launcher.shares_host_with(Process{0});
  if (shares_host && least <= 0 && most >= 0) return {answered, answered - told.origin};
  return {answered, answered + (least + most) / 2 - told.origin, std::abs(most - least) / 2};
}

std::uint64_t JobTrace::fetch(Rank rank, const watchdog::Records::Take& take) {
  std::uint64_t dropped = 0;
  receive_for_trace(*ranks_, view_of_value(dropped), rank);
  std::string piece(longest_trace_piece, '\0');
  const View room = View::of(piece.data(), piece.size());
  while (const std::size_t length = receive_for_trace(*ranks_, room, rank)) {
    take({piece.data(), length});
  }
  return dropped;
}

void JobTrace::contribute(const RankTrace& own) {
  const auto hand_in = [&](const View& data) {
    send(*ranks_, data, trace_keeper, Tag{}, SendMode::synchronous);
  };
  hand_in(view_of_value(own.recording.dropped));
  write_rank_trace(own,
                   [&](std::string_view text) { hand_in(View::of(text.data(), text.size())); });
  hand_in({});
}

}  // namespace weft::impl
