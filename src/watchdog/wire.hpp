// What the watchdog threads of a job say to each other, and to `weft status`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <weft/error.hpp>

#include "watchdog/sockets.hpp"
#include "watchdog/summary.hpp"

namespace weft::impl::watchdog {

struct Query {
  enum class Kind : std::uint8_t {
    state,       ///< asks for the process's own state
    summary,     ///< asks for its summary
    survey,      ///< asks for that of its node, and of the later nodes up to `end_node`
    alert,       ///< some process has waited for a while; passed up to the coordinator
    verdict,     ///< the process is to raise this error and end the job
    status,      ///< asks for a snapshot; other ranks answer with the coordinator's address
    collect,     ///< asks for this `round` of the `Collector`; passed up to rank 0
    profile,     ///< asks for the merged profile of those that `OutOfBand::ask_below` reaches
    trace,       ///< asks for the process's trace, in several answers
    release,     ///< the `round` is over
    keep_alive,  ///< `rank` keeps this connection open. Only the later kinds come on it
    loss,        ///< the processes in `lost` are lost, for the reason in `text`
    departure,   ///< those in `lost` have exited while they were idle
    revocation,  ///< the communicator whose key is the `subject` is revoked
    end_of_job,  ///< a job other than the receiver's has finalised
    idle,        ///< the process may exit without another word
    active,      ///< the process is no longer idle
    farewell,    ///< the process has left the job
  };

  Kind kind{};
  /// A stranger could connect over TCP.
  std::uint64_t job_key = 0;
  /// How long the asker waits for the answer.
  int milliseconds = 0;
  Question question;
  int end_node = 0;
  int round = 0;
  /// On a keep-alive connection, the key of the job that the query is about.
  std::uint64_t subject = 0;
  int rank = 0;
  Errc code = Errc::none;
  std::string text;
  std::vector<int> lost;
};

struct Answer {
  /// Only a status has more than the summary. A state is the summary's only one.
  Snapshot snapshot;
  /// The coordinator's address, if a status query went to another rank.
  Address elsewhere;
  std::uint64_t job_key = 0;
  /// A profile, or a piece of a trace.
  std::string text;
};

/// Where the process listens within its node. Every user of the host can read that.
Address local_address(std::string_view job_name, int rank);
/// Such an address starts with this, and has the job's name and the rank between slashes.
inline constexpr std::string_view local_prefix = "@weft/";

std::string encode(const Query& query);
std::string encode(const Answer& answer);

// These return nothing if the connection fails, or the message is malformed or late.
std::optional<Query> hear_query(Connection& connection, Clock::time_point deadline);
std::optional<Answer> hear_answer(Connection& connection, Clock::time_point deadline);
/// Returns the connection, on which the answer will arrive.
Connection send_query(Connection connection, Query query, Clock::time_point deadline);

}  // namespace weft::impl::watchdog
