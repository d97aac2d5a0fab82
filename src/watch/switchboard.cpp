#include "watch/switchboard.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "base/error.hpp"
#include "boot/losses.hpp"

namespace weft::impl::watch {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view address_key = "watch";
constexpr int nodes_per_leader = 16;
// These are descriptors that the user's program cannot have meanwhile.
constexpr std::size_t most_open_in_node = 16;
constexpr auto time_for_one_rank = 1s;
constexpr auto time_for_query = 500ms;

void collect(Connection& connection, Clock::time_point deadline, std::vector<Statement>& all) {
  if (std::optional<Answer> answer = hear_answer(connection, deadline)) {
    std::ranges::move(answer->survey.statements, std::back_inserter(all));
  }
}

}  // namespace

Switchboard::Switchboard(Launcher& launcher, Group node, std::uint64_t job_key,
                         const std::string& host)
    : launcher_{launcher},
      node_{std::move(node)},
      job_key_{job_key},
      local_{local_address(job_key, launcher.self())} {
  if (host.empty()) return;
  remote_.emplace(host + " 0");
  launcher.publish(address_key, fmt::format("{} {}", host, remote_->port()));
}

std::vector<int> Switchboard::descriptors() const {
  return {local_.descriptor(), remote_ ? remote_->descriptor() : -1};
}

std::optional<Switchboard::Call> Switchboard::take_call() {
  std::optional<Connection> connection = local_.accept();
  const bool is_local = connection.has_value();
  if (!is_local && remote_) connection = remote_->accept();
  if (!connection || (is_local && !connection->is_trusted())) return std::nullopt;
  const Clock::time_point now = Clock::now();
  std::optional<Query> query = hear_query(*connection, now + time_for_query);
  if (!query || (!is_local && query->job_key != job_key_)) return std::nullopt;
  const Clock::time_point deadline = now + query->milliseconds * 1ms;
  return Call{std::move(*connection), std::move(*query), deadline};
}

std::vector<Statement> Switchboard::gather(const Question& question, int end_node,
                                           Clock::time_point deadline) {
  const auto own_node = static_cast<int>(std::ranges::find(leaders(), self()) - leaders().begin());
  const int below = std::min(end_node, count_nodes()) - own_node - 1;
  const int subtrees = std::min(below, nodes_per_leader);
  std::vector<Connection> nodes;
  for (int subtree = 0; subtree < subtrees; ++subtree) {
    const auto first_of = [&](int index) { return own_node + 1 + below * index / subtrees; };
    nodes.push_back(
        ask(address_of(leaders()[first_of(subtree)]),
            {.kind = Query::Kind::survey, .question = question, .end_node = first_of(subtree + 1)},
            deadline));
  }

  std::vector<Statement> statements;
  std::deque<std::pair<Connection, Clock::time_point>> ranks;
  for (int next = node_.rank_of(self()).value_or(Rank{0}) + 1;
       next < node_.size() || !ranks.empty();) {
    if (next < node_.size() && ranks.size() < most_open_in_node) {
      const Clock::time_point limit = std::min(deadline, Clock::now() + time_for_one_rank);
      ranks.emplace_back(ask(local_address(job_key_, node_[Rank{next++}]),
                             {.kind = Query::Kind::statement, .question = question}, limit),
                         limit);
    } else {
      collect(ranks.front().first, ranks.front().second, statements);
      ranks.pop_front();
    }
  }
  for (Connection& node : nodes) collect(node, deadline, statements);
  return statements;
}

Process Switchboard::superior() {
  const auto leader =
      std::ranges::find_if(leaders(), [&](Process one) { return node_.contains(one); });
  return *leader != self() ? *leader : chief();
}

Connection Switchboard::tell(Process process, Query query) {
  return ask(address_of(process), std::move(query), Clock::now() + time_for_query);
}

Address Switchboard::address_of(Process process) {
  if (node_.contains(process)) return local_address(job_key_, process);
  Address& address = addresses_[process];
  if (address.empty()) address = launcher_.lookup(process, address_key);
  return address;
}

const std::vector<Process>& Switchboard::leaders() {
  if (losses_ == count_losses() && !leaders_.empty()) return leaders_;
  losses_ = count_losses();
  leaders_.clear();
  std::set<int> nodes;
  for (int process = 0; process < ranks(); ++process) {
    if (loss_of(Process{process})) continue;
    if (nodes.insert(launcher_.host_of(Process{process})).second) leaders_.emplace_back(process);
  }
  return leaders_;
}

Connection Switchboard::ask(const Address& address, Query query, Clock::time_point deadline) const {
  query.job_key = job_key_;
  return send_query(address, std::move(query), deadline);
}

}  // namespace weft::impl::watch
