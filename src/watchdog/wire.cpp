#include "watchdog/wire.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace weft::impl {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PacketCount, peer, sent, received)

namespace watchdog {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PastCall, name, site, repeats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Wait, call, what, seconds, id, reports, is_on_anyone, waits_for)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stretch, first, last, digest, hash_before, call, site)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CollectiveLogCopy, key, name, count, hash, stretches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankState, rank, pid, host, program, calls, is_inside,
                                   unchanged_seconds, polling_seconds, waits, bytes, waited_seconds,
                                   is_uneasy, is_quiet, is_helpless, can_raise_credit, is_leaving,
                                   has_stood_still, resumed_seconds, moves, packets, open_logs,
                                   logs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankSet, ranges, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LogGroup, log, likeness, ranks, is_open)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankActivity, text, is_waiting, ranks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, waiting, busy, silent, is_uneasy, stuck, stuck_on_few,
                                   can_raise_credit, helpless, leaving, packets_in_flight,
                                   fingerprint, longest_wait, longest_polling, waiting_call,
                                   polling_call, unchanged_seconds, resumed_seconds, open_logs,
                                   logs, activities, other_activities, states)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Snapshot, ranks, summary, lost, departed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Question, round, milliseconds_to_next, logs, is_audit,
                                   wants_activities, wants_states, creditors, suspects)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Query, kind, job_key, milliseconds, question, end_node, round,
                                   subject, rank, code, text, lost)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, snapshot, elsewhere, job_key, text)

namespace {

constexpr std::size_t longest_query = 1 << 20;
constexpr std::size_t longest_answer = std::size_t{1} << 30;

// A user's name for a communicator need not be UTF-8.
std::string text_of(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class Message>
std::optional<Message> hear(Connection& connection, std::size_t most, Clock::time_point deadline) {
  const std::optional<std::string> line = connection.hear(most, deadline);
  if (!line) return std::nullopt;
  try {
    return nlohmann::json::parse(*line).get<Message>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

Address local_address(std::string_view job_name, int rank) {
  return fmt::format("{}{}/{}", local_prefix, job_name, rank);
}

std::string encode(const Query& query) { return text_of(query); }
std::string encode(const Answer& answer) { return text_of(answer); }

std::optional<Query> hear_query(Connection& connection, Clock::time_point deadline) {
  return hear<Query>(connection, longest_query, deadline);
}

std::optional<Answer> hear_answer(Connection& connection, Clock::time_point deadline) {
  return hear<Answer>(connection, longest_answer, deadline);
}

Connection send_query(Connection connection, Query query, Clock::time_point deadline) {
  query.milliseconds = static_cast<int>((deadline - Clock::now()) / std::chrono::milliseconds{1});
  connection.say(encode(query), deadline);
  return connection;
}

}  // namespace watchdog
}  // namespace weft::impl
