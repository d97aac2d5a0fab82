#include "watchdog/out_of_band.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.hpp"
#include "process/departures.hpp"
#include "process/losses.hpp"

namespace weft::impl::watchdog {
namespace {

using namespace std::chrono_literals;

constexpr int nodes_per_leader = 16;
// These are descriptors that the user's program cannot have meanwhile.
constexpr std::size_t most_open_in_node = 16;
constexpr std::size_t most_callers = 16;
constexpr auto time_for_caller = 10s;
constexpr auto time_for_one_rank = 1s;
// Enough to try each address of a host.
constexpr auto time_to_tell = 5s;

void collect(Connection& connection, Clock::time_point deadline, std::vector<RankState>& all) {
  if (std::optional<Answer> answer = hear_answer(connection, deadline)) {
    std::ranges::move(answer->snapshot.states, std::back_inserter(all));
  }
}

bool is_gone(Process process) { return loss_of(process) || departures().contains(process); }

}  // namespace

OutOfBand::OutOfBand(Launcher& launcher, Group node, std::uint64_t job_key,
                     const std::string& device_address)
    : launcher_{launcher},
      node_{std::move(node)},
      job_key_{job_key},
      directory_{launcher, node_},
      local_{directory_.address_of(launcher.self())} {
  if (node_.size() != launcher.size()) remote_ = directory_.listen_for_nodes(device_address);
}

std::vector<int> OutOfBand::descriptors() const {
  std::vector all{local_.descriptor(), remote_ ? remote_->descriptor() : -1};
  for (const Caller& caller : callers_) all.push_back(caller.connection.descriptor());
  return all;
}

// The count is bounded so that a stream of strangers cannot keep the watchdog thread here.
std::optional<OutOfBand::Call> OutOfBand::take_call() {
  std::optional<Call> call = hear_callers();
  for (std::size_t count = 0; !call && count < most_callers && accept_caller(); ++count) {
    call = hear_callers();
  }
  return call;
}

bool OutOfBand::accept_caller() {
  std::optional<Connection> connection = local_.accept();
  const bool is_local = connection.has_value();
  if (!is_local && remote_) connection = remote_->accept();
  if (!connection) return false;
  if (is_local && !connection->is_trusted()) return true;
  if (callers_.size() == most_callers) callers_.pop_front();
  callers_.push_back({std::move(*connection), is_local, Clock::now() + time_for_caller});
  return true;
}

std::optional<OutOfBand::Call> OutOfBand::hear_callers() {
  const Clock::time_point now = Clock::now();
  std::optional<Call> call;
  callers_.remove_if([&](Caller& caller) {
    if (call) return false;
    std::optional<Query> query = hear_query(caller.connection, now);
    if (!query) return caller.connection.failure() != 0 || now >= caller.deadline;
    // `weft status` has no key until a rank of its user and host has told it.
    if (query->job_key == job_key_ || (caller.is_local && query->kind == Query::Kind::status)) {
      const Clock::time_point deadline = now + query->milliseconds * 1ms;
      call = Call{std::move(caller.connection), std::move(*query), deadline};
    }
    return true;
  });
  return call;
}

std::vector<RankState> OutOfBand::gather(const Question& question, int end_node,
                                         Clock::time_point deadline) {
  const auto own_node = static_cast<int>(std::ranges::find(leaders(), self()) - leaders().begin());
  const int below = std::min(end_node, count_nodes()) - own_node - 1;
  const int subtrees = std::min(below, nodes_per_leader);
  std::vector<Connection> nodes;
  for (int subtree = 0; subtree < subtrees; ++subtree) {
    const auto first_of = [&](int index) { return own_node + 1 + below * index / subtrees; };
    nodes.push_back(ask(
        leaders()[first_of(subtree)],
        {.kind = Query::Kind::snapshot, .question = question, .end_node = first_of(subtree + 1)},
        deadline));
  }

  std::vector<RankState> states;
  std::deque<std::pair<Connection, Clock::time_point>> ranks;
  for (int next = node_.rank_of(self()).value_or(Rank{0}) + 1;
       next < node_.size() || !ranks.empty();) {
    if (next < node_.size() && ranks.size() < most_open_in_node) {
      const Clock::time_point limit = std::min(deadline, Clock::now() + time_for_one_rank);
      ranks.emplace_back(
          ask(node_[Rank{next++}], {.kind = Query::Kind::state, .question = question}, limit),
          limit);
    } else {
      collect(ranks.front().first, ranks.front().second, states);
      ranks.pop_front();
    }
  }
  for (Connection& node : nodes) collect(node, deadline, states);
  return states;
}

bool OutOfBand::is_deputy() {
  int next = coordinator() + 1;
  while (next < self() && is_gone(Process{next})) ++next;
  return next == self();
}

Process OutOfBand::superior() {
  const auto leader =
      std::ranges::find_if(leaders(), [&](Process one) { return node_.contains(one); });
  return *leader != self() ? *leader : coordinator();
}

Connection OutOfBand::tell(Process process, Query query) {
  return ask(process, std::move(query), Clock::now() + time_to_tell);
}

const std::vector<Process>& OutOfBand::leaders() {
  const std::size_t gone = count_losses() + departures().count();
  if (std::exchange(gone_, gone) == gone && !leaders_.empty()) return leaders_;
  leaders_.clear();
  std::set<int> nodes;
  for (int process = 0; process < ranks(); ++process) {
    if (is_gone(Process{process})) continue;
    if (nodes.insert(launcher_.host_of(Process{process})).second) leaders_.emplace_back(process);
  }
  return leaders_;
}

Connection OutOfBand::ask(Process process, Query query, Clock::time_point deadline) {
  query.job_key = job_key_;
  return send_query(directory_.connect(process, deadline), std::move(query), deadline);
}

}  // namespace weft::impl::watchdog
