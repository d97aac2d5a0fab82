#include "watchdog/failure_detector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/settings.hpp"

namespace weft::impl::watchdog {
namespace {

using namespace std::chrono_literals;

constexpr auto between_tries = 2s;
constexpr int tries_before_warning = 3;

std::chrono::seconds silence_of_warning() { return std::min(settings().host_timeout / 2, 30s); }

bool is_end_of_process(int error) {
  return error == EPIPE || error == ECONNRESET || error == ECONNREFUSED;
}

void say_on(Connection& connection, const Query& query) {
  connection.say(encode(query), Clock::now() + 100ms);
}

Query query_for(const FailureDetector::News& news) {
  return {.kind = news.is_departure ? Query::Kind::departure : Query::Kind::loss,
          .subject = news.job,
          .text = news.text,
          .lost = news.ranks};
}

Query query_for_state(bool is_idle) {
  return {.kind = is_idle ? Query::Kind::idle : Query::Kind::active};
}

}  // namespace

std::optional<Process> FailureDetector::next_in_ring() const {
  const ProcessMapping& nodes = launcher_.nodes();
  const int count = nodes.count_hosts();
  // The own node comes first for its later processes, and last for its earlier ones.
  for (int step = 0; step <= count; ++step) {
    for (const Process process : nodes.on_host((launcher_.own_node() + step) % count).members()) {
      const bool is_next = step == 0 ? process > launcher_.self() : process != launcher_.self();
      if (is_next && !gone_.contains(process)) return process;
    }
  }
  return std::nullopt;
}

void FailureDetector::join_ring() {
  next_try_ = Clock::time_point::max();
  while (const std::optional<Process> next = next_in_ring()) {
    // After a departure, assume the next rank is idle: it may have exited with its neighbours, and
    // so have told no rank that is left.
    KeepAlive keep_alive{name_of(*next), connect_to(*next), true, has_departures_};
    const int error = keep_alive.connection.failure();
    if (error == 0) return add(std::move(keep_alive));
    // Only a peer that was there can have ended: a firewall refuses in the same way.
    if (!is_end_of_process(error) || (gone_.empty() && !has_departures_))
      return note_failure_to_connect(*next, error);
    note_break(keep_alive, error);
  }
}

void FailureDetector::note_failure_to_connect(Process next, int error) {
  const bool may_pass = error == ETIMEDOUT || error == EHOSTUNREACH || error == EAGAIN ||
                        error == EPIPE || error == ECONNRESET;
  if (may_pass) next_try_ = Clock::now() + between_tries;
  if (failures_to_connect_ == tries_before_warning) return;
  failures_to_connect_ = may_pass ? failures_to_connect_ + 1 : tries_before_warning;
  if (failures_to_connect_ != tries_before_warning) return;
  log_line("rank {}: cannot connect to rank {} at {}: {}{}, so its loss could go unnoticed",
           launcher_.self(), int{next}, out_of_band_.directory().address_of(next),
           std::generic_category().message(error), advice_for(error));
}

void FailureDetector::expect_departures() {
  keep_alives_.clear();
  has_departures_ = true;
}

void FailureDetector::watch(const Group& ring) {
  guest_rings_.add(ring);
  connect_to_guests();
}

// A guest has just been there, so one that cannot be reached is lost.
void FailureDetector::connect_to_guests() {
  do {
    are_guests_stale_ = false;
    for (const Process guest : guest_rings_.list_watched(launcher_.self())) {
      const ProcessName name = processes().name_of(guest);
      const auto is_to_it = [&](const KeepAlive& one) {
        return one.is_to_next && one.peer == name;
      };
      if (std::ranges::any_of(keep_alives_, is_to_it)) continue;
      KeepAlive keep_alive{name, connect_to(guest), true};
      if (const int error = keep_alive.connection.failure()) {
        note_break(keep_alive, error);
      } else {
        add(std::move(keep_alive));
      }
    }
  } while (are_guests_stale_);
}

void FailureDetector::spread_revocation(CommunicatorKey key) {
  spread_key(Query::Kind::revocation, key);
}

void FailureDetector::accept(const Query& query, Connection connection) {
  if (is_own(query.subject) && (query.rank < 0 || query.rank >= launcher_.size())) return;
  has_held_ |= is_own(query.subject);
  add({{query.subject, query.rank}, std::move(connection)});
}

void FailureDetector::set_idle(bool is_idle) {
  if (std::exchange(is_idle_, is_idle) == is_idle) return;
  for (KeepAlive& keep_alive : keep_alives_)
    say_on(keep_alive.connection, query_for_state(is_idle));
}

bool FailureDetector::awaits_previous() const {
  return !has_held_ && failures_to_connect_ == 0 && next_in_ring();
}

Process FailureDetector::index_of(ProcessName peer) const {
  const Process rank{static_cast<int>(peer.rank)};
  return is_own(peer.job) ? rank : processes().find(peer).value_or(rank);
}

Connection FailureDetector::connect_to(Process process) {
  return out_of_band_.tell(process, {.kind = Query::Kind::keep_alive,
                                     .subject = out_of_band_.job_key(),
                                     .rank = launcher_.self()});
}

void FailureDetector::greet(Connection& connection) const {
  connection.keep_alive(std::max(silence_of_warning() / 6, 1s));
  say_on(connection, query_for_state(is_idle_));
  for (const News& news : all_news_) say_on(connection, query_for(news));
  for (const auto& [kind, key] : spread_keys_) {
    if (kind == Query::Kind::revocation) say_on(connection, {.kind = kind, .subject = key});
  }
}

void FailureDetector::add(KeepAlive keep_alive) {
  greet(keep_alive.connection);
  keep_alives_.push_back(std::move(keep_alive));
}

// After a departure the ranks leave one by one, and those that stay have to close the ring.
void FailureDetector::leave_ring() {
  if (is_idle_ && has_departures_) return keep_alives_.clear();
  for (KeepAlive& keep_alive : keep_alives_)
    say_on(keep_alive.connection, {.kind = Query::Kind::farewell});
}

std::vector<int> FailureDetector::descriptors() const {
  std::vector<int> all;
  all.reserve(keep_alives_.size());
  for (const KeepAlive& keep_alive : keep_alives_)
    all.push_back(keep_alive.connection.descriptor());
  return all;
}

std::vector<FailureDetector::News> FailureDetector::check() {
  bool has_gap = false;
  keep_alives_.remove_if([&](KeepAlive& keep_alive) {
    if (listen_to(keep_alive)) return false;
    const auto [job, rank] = keep_alive.peer;
    has_gap |= keep_alive.is_to_next && is_own(job) && gone_.contains(static_cast<int>(rank));
    return true;
  });
  // Otherwise the job is about to end, and ranks that exit meanwhile need no report.
  const auto is_harmless = [&](const News& news) { return news.is_departure || !is_own(news.job); };
  const bool goes_on =
      launcher_.keeps_going() || (has_gap && std::ranges::all_of(all_news_, is_harmless));
  if ((has_gap && goes_on) || Clock::now() >= next_try_) join_ring();
  if (are_guests_stale_) connect_to_guests();
  const auto given = static_cast<std::ptrdiff_t>(std::exchange(given_, all_news_.size()));
  return {all_news_.begin() + given, all_news_.end()};
}

bool FailureDetector::listen_to(KeepAlive& keep_alive) {
  Connection& connection = keep_alive.connection;
  while (std::optional<Query> query = hear_query(connection, Clock::now())) {
    if (query->kind != Query::Kind::farewell) {
      hear(keep_alive, *std::move(query));
      continue;
    }
    // A job's ranks leave it together.
    if (!is_own(keep_alive.peer.job)) spread_key(Query::Kind::end_of_job, keep_alive.peer.job);
    return false;
  }
  if (connection.failure() == 0 && check_silence(keep_alive)) return true;
  const int error = connection.failure() != 0 ? connection.failure() : ETIMEDOUT;
  if (keep_alive.is_to_next && !keep_alive.is_idle && is_end_of_process(error) && renew(keep_alive))
    return true;
  note_break(keep_alive, error);
  return false;
}

void FailureDetector::hear(KeepAlive& keep_alive, Query query) {
  using Kind = Query::Kind;
  const Kind kind = query.kind;
  if (kind == Kind::idle || kind == Kind::active) keep_alive.is_idle = kind == Kind::idle;
  if (kind == Kind::revocation || kind == Kind::end_of_job) spread_key(kind, query.subject);
  if (kind == Kind::loss || kind == Kind::departure) {
    spread({query.subject, std::move(query.lost), std::move(query.text), false,
            kind == Kind::departure});
  }
}

// The kernel measures real time. Of a silence, only the part in which this process ran counts.
bool FailureDetector::check_silence(KeepAlive& keep_alive) {
  const Clock::time_point now = Clock::now();
  keep_alive.heard_at = std::max(keep_alive.heard_at, now - keep_alive.connection.silence());
  const Clock::duration silence = now - keep_alive.heard_at;
  const bool is_long = silence >= silence_of_warning();
  if (keep_alive.is_to_next && std::exchange(keep_alive.has_warned, is_long) != is_long) {
    if (is_long) {
      log_line("{} has not answered rank {} for {} s; it is taken as lost after {} s",
               describe_host(keep_alive.peer), launcher_.self(), silence_of_warning().count(),
               settings().host_timeout.count());
    } else {
      log_line("{} answers rank {} again", describe_host(keep_alive.peer), launcher_.self());
    }
  }
  return silence < settings().host_timeout;
}

std::string FailureDetector::describe_host(ProcessName peer) {
  const Address address = out_of_band_.directory().address_of(index_of(peer));
  return "the host at " + address.substr(0, address.rfind(' '));
}

// A live process drops a connection whose first line comes late, or arrives when memory is short.
bool FailureDetector::renew(KeepAlive& keep_alive) {
  keep_alive.connection = Connection{Socket{}};  // there may be no other free descriptor
  keep_alive.connection = connect_to(index_of(keep_alive.peer));
  if (keep_alive.connection.failure() != 0) return false;
  greet(keep_alive.connection);
  return true;
}

void FailureDetector::note_break(const KeepAlive& keep_alive, int error) {
  const JobKey job = keep_alive.peer.job;
  const auto rank = static_cast<int>(keep_alive.peer.rank);
  if (keep_alive.is_idle && is_end_of_process(error)) {
    return spread({.job = job, .ranks = {rank}, .is_departure = true});
  }
  News news{job, {rank}, "its process has ended", keep_alive.is_to_next && is_own(job)};
  if (!is_end_of_process(error) && !is_own(job)) {
    news.text = "a job that it has met cannot reach it";
  } else if (!is_end_of_process(error) && !launcher_.shares_host_with(Process{rank})) {
    // The two connections to that host may time out seconds apart, and the job ends at the first.
    news.is_own = true;
    const std::vector<Process> on_host = launcher_.on_host_of(Process{rank}).members();
    news.ranks.assign(on_host.begin(), on_host.end());
    news.text = fmt::format("{} no longer answers rank {}", describe_host(keep_alive.peer),
                            launcher_.self());
  }
  news.text = fmt::format("{} {} lost: {}", name_ranks(RankSet::of(news.ranks)),
                          news.ranks.size() == 1 ? "is" : "are", news.text);
  spread(std::move(news));
}

// News of a job that this process has not met is passed on too, since others may have met it.
void FailureDetector::spread(News news) {
  if (is_own(news.job)) {
    std::erase_if(news.ranks, [&](int rank) {
      return rank < 0 || rank >= launcher_.size() || rank == launcher_.self();
    });
    has_departures_ |= news.is_departure;
    gone_.insert(news.ranks.begin(), news.ranks.end());
  }
  bool is_news = false;
  for (const int rank : news.ranks) is_news |= guest_rings_.note_gone({news.job, rank});
  if (is_news) {
    are_guests_stale_ = true;
    for (KeepAlive& keep_alive : keep_alives_) say_on(keep_alive.connection, query_for(news));
  } else if (!news.is_own) {
    return;
  }
  all_news_.push_back(std::move(news));
}

void FailureDetector::spread_key(Query::Kind kind, std::uint64_t key) {
  if (!spread_keys_.emplace(kind, key).second) return;
  if (kind == Query::Kind::revocation) {
    processes().record_revocation(key);
  } else {
    processes().record_end_of_job(key);
    are_guests_stale_ = true;
  }
  for (KeepAlive& keep_alive : keep_alives_)
    say_on(keep_alive.connection, {.kind = kind, .subject = key});
}

}  // namespace weft::impl::watchdog
