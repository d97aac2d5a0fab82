// `weft status`: asks a running job what its ranks are doing.
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "trace/profile/wording.hpp"
#include "watchdog/report.hpp"
#include "watchdog/wire.hpp"

namespace weft::cli {
namespace {

namespace watchdog = impl::watchdog;
using namespace std::chrono_literals;

constexpr auto time_for_job = 15s;

/// By their names, the lowest rank that each job has on this host. Other users' jobs are among
/// them.
std::map<std::string, int> find_jobs() {
  std::map<std::string, int> jobs;
  std::ifstream sockets{"/proc/net/unix"};
  for (std::string line; std::getline(sockets, line);) {
    const std::size_t start = line.find(watchdog::local_prefix);
    if (start == std::string::npos) continue;
    const std::vector parts = impl::split(std::string_view{line}.substr(start), "/");
    const std::optional rank =
        parts.size() == 3 ? impl::parse_integer<int>(parts[2]) : std::nullopt;
    if (!rank) continue;
    int& lowest = jobs.try_emplace(std::string{parts[1]}, *rank).first->second;
    lowest = std::min(lowest, *rank);
  }
  return jobs;
}

/// Root may look at every user's jobs.
watchdog::Connection connect_to(const watchdog::Address& address) {
  using enum watchdog::Connection::Owner;
  return watchdog::Connection::to(address, watchdog::Clock::now() + 2s,
                                  ::geteuid() == 0 ? anyone : trusted);
}

std::optional<watchdog::Answer> ask_for_status(const watchdog::Address& address,
                                               std::uint64_t job_key) {
  const watchdog::Clock::time_point deadline = watchdog::Clock::now() + time_for_job;
  watchdog::Connection connection = watchdog::send_query(
      connect_to(address), {.kind = watchdog::Query::Kind::status, .job_key = job_key}, deadline);
  return watchdog::hear_answer(connection, deadline);
}

void print_line(std::string_view line) { fmt::print("{}\n", impl::printable(line)); }

// The others wait for the straggler, so it is the one that waits least.
void print_straggler(const watchdog::Snapshot& snapshot) {
  std::vector<const watchdog::RankState*> by_wait;
  by_wait.reserve(snapshot.summary.states.size());
  for (const watchdog::RankState& state : snapshot.summary.states) by_wait.push_back(&state);
  std::ranges::sort(by_wait, {}, &watchdog::RankState::waited_seconds);
  const double least = by_wait.front()->waited_seconds;
  const double median = by_wait[by_wait.size() / 2]->waited_seconds;
  if (median - least < 1 || least > median / 2) return;
  fmt::print("rank {} may be the straggler: it has waited {:.1f} s, and the median rank {:.1f} s\n",
             by_wait.front()->rank, least, median);
}

void print_ranks(const watchdog::Snapshot& snapshot, bool with_calls) {
  fmt::print("{:>6} {:>8} {:>10} {:>10} {:>8}  {}\n", "rank", "process", "moved", "waited", "for",
             "now");
  std::vector<std::string> lines;
  for (const watchdog::RankState& state : snapshot.summary.states) {
    const double seconds = !state.waits.empty()        ? state.waits.front().seconds
                           : state.polling_seconds > 0 ? state.polling_seconds
                                                       : state.unchanged_seconds;
    lines.push_back(fmt::format("{:>6} {:>8} {:>10} {:>8.1f} s {:>8}  {}", state.rank, state.pid,
                                impl::profile::spell_bytes(state.bytes), state.waited_seconds,
                                watchdog::describe_duration(seconds),
                                fmt::join(watchdog::describe_activity(state), "; ")));
    if (with_calls)
      lines.push_back(
          fmt::format("{:48}{}", "", watchdog::describe_last_calls(state, state.calls.size())));
  }
  std::ranges::move(watchdog::describe_absences(snapshot), std::back_inserter(lines));
  for (const std::string& line : watchdog::with_source_lines(std::move(lines))) print_line(line);
  print_straggler(snapshot);
}

/// Says whether the job answered.
bool show_job(const std::string& job, int rank, bool with_calls) {
  std::optional<watchdog::Answer> answer = ask_for_status(watchdog::local_address(job, rank), 0);
  if (answer && !answer->elsewhere.empty())
    answer = ask_for_status(answer->elsewhere, answer->job_key);
  if (!answer || answer->snapshot.summary.states.empty()) {
    impl::log_line("the first rank of job {} does not answer: it is stopped, or cannot be reached",
                   job);
    return false;
  }
  watchdog::Snapshot& snapshot = answer->snapshot;
  std::ranges::sort(snapshot.summary.states, {}, &watchdog::RankState::rank);
  print_line(fmt::format("job {}: {}, {} rank{}", job, snapshot.summary.states.front().program,
                         snapshot.ranks, snapshot.ranks == 1 ? "" : "s"));
  print_ranks(snapshot, with_calls);
  return true;
}

}  // namespace

int status(Options& options) {
  std::string wanted;
  bool with_calls = false;
  options.text("--job", wanted, "NAME", "Show only the job of this name");
  options.flag("--calls", with_calls, "Also list each rank's last calls");
  options.parse();

  std::map<std::string, int> jobs = find_jobs();
  std::erase_if(jobs, [&](const auto& job) {
    return (!wanted.empty() && job.first != wanted) ||
           !connect_to(watchdog::local_address(job.first, job.second));
  });
  if (jobs.empty()) {
    throw Failure{1, "no job of yours{} has a rank on this host",
                  wanted.empty() ? "" : " by the name of " + wanted};
  }
  bool have_all_answered = true;
  for (const auto& [job, rank] : jobs) have_all_answered &= show_job(job, rank, with_calls);
  return have_all_answered ? 0 : 1;
}

}  // namespace weft::cli
