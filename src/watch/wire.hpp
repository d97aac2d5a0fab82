// What the watch threads of a job say to each other, and to `weft status`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <weft/error.hpp>

#include "watch/sockets.hpp"
#include "watch/statement.hpp"

namespace weft::impl::watch {

struct Query {
  enum class Kind : std::uint8_t {
    statement,  ///< wants the process's own
    survey,     ///< wants those of its node, and of the later nodes up to `end_node`
    complaint,  ///< some process has waited for a while; it is passed on to the chief
    verdict,    ///< the process is to raise this error and end the job
    credit,     ///< the process is to raise its senders' credit
    status,     ///< wants a survey of the job from the chief, and from others where that is
    tether,     ///< `rank` keeps this connection open. Only the later kinds come on it
    loss,       ///< the processes in `lost` are, for the reason in `text`
    departure,  ///< those in `lost` have exited while they were idle
    idle,       ///< the process may exit without another word
    active,     ///< it may not
    farewell,   ///< the process has left the job
  };

  Kind kind{};
  /// A stranger could connect over TCP.
  std::uint64_t job_key = 0;
  /// When the asker stops listening.
  int milliseconds = 0;
  Question question;
  int end_node = 0;
  int rank = 0;
  Errc code = Errc::none;
  std::string text;
  std::vector<int> lost;
};

struct Answer {
  Survey survey;
  /// For a status that has to be asked for there.
  Address elsewhere;
  std::uint64_t job_key = 0;
};

/// Where the process listens within its node. Every user of the host can read that.
Address local_address(std::string_view job_name, int rank);
/// Such an address starts with this, and has the job's name and the rank between slashes.
inline constexpr std::string_view local_prefix = "@weft/";

std::string encode(const Query& query);
std::string encode(const Answer& answer);

// These give nothing if it fails or is late.
std::optional<Query> hear_query(Connection& connection, Clock::time_point deadline);
std::optional<Answer> hear_answer(Connection& connection, Clock::time_point deadline);
/// The answer is then to be heard on the result.
Connection send_query(Connection connection, Query query, Clock::time_point deadline);

}  // namespace weft::impl::watch
