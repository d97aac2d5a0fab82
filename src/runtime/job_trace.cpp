#include "runtime/job_trace.hpp"

#include <algorithm>
#include <limits>

#include "base/host.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"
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

bool is_trace_wanted() { return settings().trace != "none"; }

JobTrace::JobTrace(Process self) {
  if (self == 0) file_.emplace(settings().trace);
  prepare_recorder(settings().trace_events);
}

void JobTrace::begin(Communicator& world) {
  ranks_ = duplicate(world);
  origin_ = instant_now();
  first_reading_ = read_job_clock();
  start_recording();
}

void JobTrace::end() {
  RankTrace own{ranks_->rank(), ranks_->size(), host_name(), {first_reading_}, stop_recording()};
  own.clock.last = read_job_clock();
  file_ ? collect(own, *file_) : contribute(own);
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

// One rank after another and piece by piece, so that rank 0 needs no more memory than the others.
void JobTrace::collect(const RankTrace& own, TraceFile& file) {
  file.append(trace_opening());
  write_rank_trace(own, [&](std::string_view text) { file.append(text); });
  std::uint64_t dropped = own.recording.dropped;
  std::string piece(longest_trace_piece, '\0');
  const View room = View::of(piece.data(), piece.size());
  for (int rank = 1; rank < ranks_->size(); ++rank) {
    std::uint64_t dropped_there = 0;
    receive_for_trace(*ranks_, view_of_value(dropped_there), Rank{rank});
    dropped += dropped_there;
    while (const std::size_t length = receive_for_trace(*ranks_, room, Rank{rank})) {
      file.append({piece.data(), length});
    }
  }
  file.append(trace_closing(ranks_->size(), dropped));
  if (!file.failure().empty()) {
    log_line("cannot write the trace to '{}': {}", file.path(), file.failure());
  } else if (dropped != 0) {
    log_line("the trace lacks {} events, since a rank keeps its first {}; see WEFT_TRACE_EVENTS",
             dropped, settings().trace_events);
  }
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
