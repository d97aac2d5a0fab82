#include "watchdog/out_of_band.hpp"

#include <algorithm>
#include <deque>

namespace weft::impl::watchdog {
namespace {

using namespace std::chrono_literals;

// These are descriptors that the user's program cannot have meanwhile.
constexpr std::size_t most_asked_at_once = 16;
constexpr std::size_t most_callers = 16;
constexpr auto time_for_caller = 10s;
constexpr auto time_for_one_rank = 1s;
// Enough to try each address of a host.
constexpr auto time_to_tell = 5s;

}  // namespace

OutOfBand::OutOfBand(Launcher& launcher, std::uint64_t job_key, const std::string& device_address)
    : launcher_{launcher},
      job_key_{job_key},
      directory_{launcher, launcher.on_own_node()},
      local_{listen_at_name(directory_.address_of(launcher.self()))} {
  if (launcher.nodes().count_hosts() > 1) remote_ = directory_.listen_for_nodes(device_address);
}

std::vector<int> OutOfBand::descriptors() const {
  std::vector all{local_.get(), remote_.get(), guests_.get()};
  for (const Caller& caller : callers_) all.push_back(caller.connection.descriptor());
  return all;
}

int OutOfBand::listen_for_guests() {
  if (!guests_) guests_ = listen_everywhere();
  return guests_.port();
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
  std::optional<Connection> connection = Connection::accept(local_);
  const bool is_local = connection.has_value();
  for (const Socket* const listener : {&remote_, &guests_}) {
    if (!connection && *listener) connection = Connection::accept(*listener);
  }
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

Summary OutOfBand::gather(const Question& question, int end_node, Clock::time_point deadline) {
  const std::vector children = tree_.children_of({launcher_.own_node(), end_node});
  std::vector<Connection> leaders;
  leaders.reserve(children.size());
  for (const NodeTree::Subtree& child : children) {
    const Query query{.kind = Query::Kind::survey, .question = question, .end_node = child.end};
    leaders.push_back(ask(child.leader, query, deadline));
  }

  Summary summary;
  std::vector<int> neighbours = tree_.live_on(launcher_.own_node());
  std::erase(neighbours, int{self()});
  ask_each(neighbours, {.kind = Query::Kind::summary, .question = question}, deadline,
           [&](int rank, std::optional<Answer> answer) {
             if (!answer) return summary.silent.add(RankSet::of(rank));
             summary.add(std::move(answer->snapshot.summary), question);
           });
  for (std::size_t child = 0; child < children.size(); ++child) {
    if (std::optional<Answer> answer = hear_answer(leaders[child], deadline)) {
      summary.add(std::move(answer->snapshot.summary), question);
    } else {
      summary.silent.add(tree_.live_in(children[child]));
    }
  }
  return summary;
}

std::vector<RankState> OutOfBand::inquire(std::span<const int> ranks, const Question& question,
                                          Clock::time_point deadline) {
  std::vector<RankState> states;
  ask_each(ranks, {.kind = Query::Kind::state, .question = question}, deadline,
           [&](int /*rank*/, std::optional<Answer> answer) {
             if (answer)
               std::ranges::move(answer->snapshot.summary.states, std::back_inserter(states));
           });
  return states;
}

void OutOfBand::ask_below(Query query, Clock::time_point deadline, const Hear& hear) {
  if (query.end_node == 0) return;
  std::vector<std::pair<Process, Connection>> leaders;
  for (const NodeTree::Subtree& child : tree_.children_of({launcher_.own_node(), query.end_node})) {
    query.end_node = child.end;
    leaders.emplace_back(child.leader, ask(child.leader, query, deadline));
  }
  query.end_node = 0;
  std::vector<int> neighbours = tree_.live_on(launcher_.own_node());
  std::erase(neighbours, int{self()});
  ask_each(neighbours, query, deadline, hear);
  for (auto& [leader, connection] : leaders) hear(leader, hear_answer(connection, deadline));
}

void OutOfBand::ask_each(std::span<const int> ranks, const Query& query, Clock::time_point deadline,
                         const Hear& hear) {
  std::deque<std::pair<Connection, Clock::time_point>> open;
  for (std::size_t heard = 0; heard < ranks.size();) {
    if (heard + open.size() < ranks.size() && open.size() < most_asked_at_once) {
      const Clock::time_point limit = std::min(deadline, Clock::now() + time_for_one_rank);
      open.emplace_back(ask(Process{ranks[heard + open.size()]}, query, limit), limit);
    } else {
      hear(ranks[heard++], hear_answer(open.front().first, open.front().second));
      open.pop_front();
    }
  }
}

bool OutOfBand::is_deputy() const {
  Process first{0};
  while (first < self() && (first == coordinator() || processes().is_gone(first))) {
    first = Process{first + 1};
  }
  return first == self() && first != coordinator();
}

Connection OutOfBand::tell(Process process, Query query) {
  return ask(process, std::move(query), Clock::now() + time_to_tell);
}

Connection OutOfBand::ask(Process process, Query query, Clock::time_point deadline) {
  query.job_key = process < launcher_.size() ? job_key_ : processes().name_of(process).job;
  return send_query(directory_.connect(process, deadline), std::move(query), deadline);
}

}  // namespace weft::impl::watchdog
