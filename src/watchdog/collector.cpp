#include "watchdog/collector.hpp"

#include "base/log.hpp"
#include "base/text.hpp"

namespace weft::impl::watchdog {
namespace {

using namespace std::chrono_literals;

// Within `Collector::time_limit`, from a round's start.
constexpr auto time_for_profiles = 4s;
constexpr auto time_for_traces = 8s;
constexpr auto time_for_release = 1s;
// What a leader keeps of its time, to send its answer up.
constexpr auto time_to_pass_up = 200ms;

std::string describe_verdict(Errc verdict) {
  if (verdict == Errc::deadlock) return "a deadlock";
  return verdict == Errc::mismatch ? "collectives that do not match" : "its time limit";
}

}  // namespace

void Collector::request(Round round) {
  for (Round before = requested_;
       before < round && !requested_.compare_exchange_weak(before, round);) {
  }
}

void Collector::advance(bool can_collect) {
  const Round round = requested_;
  if (is_released(round)) return;
  // Only rank 0 has checked the files.
  if (records_ == nullptr || !can_collect || out_of_band_.coordinator() != 0) {
    released_ = round;
  } else if (launcher_.self() == 0) {
    collect(round, round == Round::early ? "SIGTERM" : "");
  } else if (std::exchange(passed_on_, round) != round) {
    out_of_band_.tell(out_of_band_.superior(),
                      {.kind = Query::Kind::collect, .round = static_cast<int>(round)});
  }
}

void Collector::collect_for(Errc verdict) {
  if (records_ == nullptr || launcher_.self() != 0 || is_released(Round::early)) return;
  collect(Round::early, describe_verdict(verdict));
}

void Collector::serve(OutOfBand::Call& call) {
  if (records_ == nullptr) return;
  const Query& query = call.query;
  const auto round = static_cast<Round>(query.round);
  const Clock::time_point deadline = call.deadline - time_to_pass_up;
  if (query.kind == Query::Kind::collect) return request(round);
  if (query.kind == Query::Kind::trace) return hand_in_trace(call);
  if (query.kind == Query::Kind::profile) {
    call.connection.say(encode(Answer{.text = encode(gather(query.end_node, deadline))}),
                        call.deadline);
    return;
  }
  release_below(round, query.end_node, deadline);
  call.connection.say(encode(Answer{}), call.deadline);
  released_ = round;
}

void Collector::collect(Round round, const std::string& ended_by) {
  const Clock::time_point start = Clock::now();
  const int nodes = launcher_.nodes().count_hosts();
  try {
    if (is_profile_wanted())
      records_->write_profile(gather(nodes, start + time_for_profiles), ended_by);
    // Once recording has ended, the trace travels as messages.
    if (is_trace_wanted() && round == Round::early && records_->is_running()) {
      records_->write_trace(records_->own_trace(), [&](int rank, const Records::Take& take) {
        return fetch_trace(rank, take, start + time_for_traces);
      });
    }
    release_below(round, nodes, Clock::now() + time_for_release);
  } catch (const std::exception& error) {
    log_line("cannot collect the profile or the trace: {}", error.what());
  }
  released_ = round;
}

profile::Summary Collector::gather(int end_node, Clock::time_point deadline) {
  profile::Summary summary = records_->own_profile();
  out_of_band_.ask_below({.kind = Query::Kind::profile, .end_node = end_node}, deadline,
                         [&](int /*rank*/, const std::optional<Answer>& answer) {
                           auto part = answer ? profile::decode(answer->text) : std::nullopt;
                           if (part) summary.merge(*std::move(part));
                         });
  return summary;
}

void Collector::release_below(Round round, int end_node, Clock::time_point deadline) {
  out_of_band_.ask_below(
      {.kind = Query::Kind::release, .end_node = end_node, .round = static_cast<int>(round)},
      deadline, [](int /*rank*/, const std::optional<Answer>& /*answer*/) {});
}

// A rank's answers are the number of events that it has dropped, its pieces, and an empty one.
std::optional<std::uint64_t> Collector::fetch_trace(int rank, const Records::Take& take,
                                                    Clock::time_point deadline) {
  if (Clock::now() >= deadline || processes().is_gone(Process{rank})) return std::nullopt;
  Connection connection = out_of_band_.ask(Process{rank}, {.kind = Query::Kind::trace}, deadline);
  const std::optional<Answer> dropped = hear_answer(connection, deadline);
  if (!dropped) return std::nullopt;
  while (const std::optional<Answer> piece = hear_answer(connection, deadline)) {
    if (piece->text.empty()) return parse_integer<std::uint64_t>(dropped->text);
    take(piece->text);
  }
  return std::nullopt;
}

void Collector::hand_in_trace(OutOfBand::Call& call) {
  if (!is_trace_wanted()) return;
  bool is_heard = true;
  const auto say = [&](std::string_view text) {
    is_heard =
        is_heard && call.connection.say(encode(Answer{.text = std::string{text}}), call.deadline);
  };
  const RankTrace own = records_->own_trace();
  say(std::to_string(own.recording.dropped));
  write_rank_trace(own, say);
  say("");
}

}  // namespace weft::impl::watchdog
