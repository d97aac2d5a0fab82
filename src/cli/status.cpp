// `weft status`: asks a running job what its ranks are doing.
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "watch/standing.hpp"
#include "watch/table.hpp"
#include "watch/wire.hpp"

namespace weft::cli {
namespace {

namespace watch = impl::watch;
using namespace std::chrono_literals;

constexpr auto time_for_job = 15s;

/// By their names, the lowest rank that each job has on this host. Other users' jobs are among
/// them.
std::map<std::string, int> find_jobs() {
  std::map<std::string, int> jobs;
  std::ifstream sockets{"/proc/net/unix"};
  for (std::string line; std::getline(sockets, line);) {
    const std::size_t start = line.find(watch::local_prefix);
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
watch::Connection connect_to(const watch::Address& address) {
  using enum watch::Connection::Owner;
  return watch::Connection::to(address, watch::Clock::now() + 2s,
                               ::geteuid() == 0 ? anyone : trusted);
}

std::optional<watch::Answer> ask_for_status(const watch::Address& address, std::uint64_t job_key) {
  const watch::Clock::time_point deadline = watch::Clock::now() + time_for_job;
  watch::Connection connection = watch::send_query(
      connect_to(address), {.kind = watch::Query::Kind::status, .job_key = job_key}, deadline);
  return watch::hear_answer(connection, deadline);
}

void print_line(std::string_view line) { fmt::print("{}\n", impl::printable(line)); }

std::string describe_bytes(std::uint64_t bytes) {
  auto amount = static_cast<double>(bytes);
  for (const char* const unit : {"B", "KiB", "MiB", "GiB"}) {
    if (amount < 1024) return fmt::format("{:.4g} {}", amount, unit);
    amount /= 1024;
  }
  return fmt::format("{:.4g} TiB", amount);
}

// The others wait for the straggler, so it is the one that waits least.
void print_straggler(const watch::Survey& survey) {
  std::vector<const watch::Statement*> by_wait;
  by_wait.reserve(survey.statements.size());
  for (const watch::Statement& statement : survey.statements) by_wait.push_back(&statement);
  std::ranges::sort(by_wait, {}, &watch::Statement::waited_seconds);
  const double least = by_wait.front()->waited_seconds;
  const double median = by_wait[by_wait.size() / 2]->waited_seconds;
  if (median - least < 1 || least > median / 2) return;
  fmt::print("rank {} may be the straggler: it has waited {:.1f} s, and the median rank {:.1f} s\n",
             by_wait.front()->rank, least, median);
}

void print_ranks(const watch::Survey& survey, bool with_calls) {
  fmt::print("{:>6} {:>8} {:>10} {:>10} {:>8}  {}\n", "rank", "process", "moved", "waited", "for",
             "now");
  for (const watch::Statement& statement : survey.statements) {
    const double seconds = !statement.waits.empty()        ? statement.waits.front().seconds
                           : statement.polling_seconds > 0 ? statement.polling_seconds
                                                           : statement.unchanged_seconds;
    print_line(fmt::format("{:>6} {:>8} {:>10} {:>8.1f} s {:>8}  {}", statement.rank, statement.pid,
                           describe_bytes(statement.bytes), statement.waited_seconds,
                           watch::describe_duration(seconds),
                           fmt::join(watch::describe_activity(statement), "; ")));
    if (with_calls)
      print_line(fmt::format("{:48}{}", "",
                             watch::describe_last_calls(statement, statement.calls.size())));
  }
  for (const std::string& line : watch::describe_absences(survey)) print_line(line);
  print_straggler(survey);
}

/// Says whether the job answered.
bool show_job(const std::string& job, int rank, bool with_calls) {
  std::optional<watch::Answer> answer = ask_for_status(watch::local_address(job, rank), 0);
  if (answer && !answer->elsewhere.empty())
    answer = ask_for_status(answer->elsewhere, answer->job_key);
  if (!answer || answer->survey.statements.empty()) {
    impl::log_line("the first rank of job {} does not answer: it is stopped, or cannot be reached",
                   job);
    return false;
  }
  const watch::Survey& survey = answer->survey;
  print_line(fmt::format("job {}: {}, {} rank{}", job, survey.statements.front().program,
                         survey.ranks, survey.ranks == 1 ? "" : "s"));
  print_ranks(survey, with_calls);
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
           !connect_to(watch::local_address(job.first, job.second));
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
