#include "watch/tethers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/resource_limits.hpp"
#include "base/settings.hpp"
#include "watch/table.hpp"

namespace weft::impl::watch {
namespace {

bool is_end_of_process(int error) {
  return error == EPIPE || error == ECONNRESET || error == ECONNREFUSED;
}

void say_on(Connection& connection, const Query& query) {
  connection.say(encode(query), Clock::now() + std::chrono::milliseconds{100});
}

Query query_for(const Tethers::News& news) {
  return {.kind = Query::Kind::loss, .text = news.text, .lost = news.ranks};
}

}  // namespace

std::optional<Process> Tethers::next_in_ring() const {
  const auto place_of = [&](Process process) {
    return std::pair{launcher_.host_of(process), process};
  };
  const auto own = place_of(launcher_.self());
  const auto distance_to = [&](Process process) {
    return std::pair{place_of(process) < own, place_of(process)};
  };
  std::optional<Process> next;
  for (int rank = 0; rank < launcher_.size(); ++rank) {
    const Process process{rank};
    if (rank == launcher_.self() || lost_.contains(rank)) continue;
    if (!next || distance_to(process) < distance_to(*next)) next = process;
  }
  return next;
}

std::optional<std::string> Tethers::tie() {
  while (const std::optional<Process> next = next_in_ring()) {
    Connection connection = connect_to(*next);
    const int error = connection.failure();
    if (error == 0) {
      add({*next, std::move(connection), true});
      break;
    }
    // Only a peer that was there can have ended: a firewall refuses in the same way.
    if (!is_end_of_process(error) || all_news_.empty()) {
      return fmt::format("cannot connect to rank {} at {}: {}{}", int{*next},
                         switchboard_.address_of(*next), std::generic_category().message(error),
                         advice_for(error));
    }
    note_break(*next, error, true);
  }
  return std::nullopt;
}

void Tethers::hold(int rank, Connection connection) {
  if (rank >= 0 && rank < launcher_.size()) add({rank, std::move(connection)});
}

Connection Tethers::connect_to(Process process) {
  return switchboard_.tell(process, {.kind = Query::Kind::tether, .rank = launcher_.self()});
}

void Tethers::greet(Connection& connection) const {
  connection.expect_life_within(std::chrono::seconds{settings().host_seconds});
  for (const News& news : all_news_) say_on(connection, query_for(news));
}

void Tethers::add(Tether tether) {
  greet(tether.connection);
  tethers_.push_back(std::move(tether));
}

void Tethers::untie() {
  for (Tether& tether : tethers_) say_on(tether.connection, {.kind = Query::Kind::farewell});
}

std::vector<int> Tethers::descriptors() const {
  std::vector<int> all;
  all.reserve(tethers_.size());
  for (const Tether& tether : tethers_) all.push_back(tether.connection.descriptor());
  return all;
}

std::vector<Tethers::News> Tethers::check() {
  bool has_gap = false;
  tethers_.remove_if([&](Tether& tether) {
    if (listen_to(tether)) return false;
    has_gap |= tether.leads_on && lost_.contains(tether.rank);
    return true;
  });
  // Otherwise the job is about to end, and ranks that go meanwhile are no news.
  if (has_gap && launcher_.keeps_going()) tie();
  const auto given = static_cast<std::ptrdiff_t>(std::exchange(given_, all_news_.size()));
  return {all_news_.begin() + given, all_news_.end()};
}

bool Tethers::listen_to(Tether& tether) {
  Connection& connection = tether.connection;
  while (connection.has_input()) {
    std::optional<Query> query = hear_query(connection, Clock::now() + std::chrono::seconds{1});
    if (!query) break;
    if (query->kind == Query::Kind::farewell) return false;
    if (query->kind == Query::Kind::loss) spread({std::move(query->lost), std::move(query->text)});
  }
  if (connection.failure() == 0) return true;
  const int error = connection.failure();
  if (tether.leads_on && is_end_of_process(error) && renew(tether)) return true;
  note_break(tether.rank, error, tether.leads_on);
  return false;
}

// A live process drops a connection whose first line comes late, or finds it short of memory.
bool Tethers::renew(Tether& tether) {
  tether.connection = Connection{Socket{}};  // its descriptor may be the last
  tether.connection = connect_to(Process{tether.rank});
  if (tether.connection.failure() != 0) return false;
  greet(tether.connection);
  return true;
}

void Tethers::note_break(int rank, int error, bool is_own) {
  const int host = launcher_.real_host_of(Process{rank});
  News news{{rank}, "its process has ended", is_own};
  if (!is_end_of_process(error) && host != launcher_.real_host_of(launcher_.self())) {
    // The two connections to that host may time out seconds apart, and the job ends at the first.
    news.is_own = true;
    news.ranks.clear();
    for (int other = 0; other < launcher_.size(); ++other) {
      if (launcher_.real_host_of(Process{other}) == host) news.ranks.push_back(other);
    }
    const Address address = switchboard_.address_of(Process{rank});
    news.text = fmt::format("the host at {} no longer answers rank {}",
                            address.substr(0, address.rfind(' ')), int{launcher_.self()});
  }
  news.text = fmt::format("{} {} lost: {}", name_ranks(news.ranks),
                          news.ranks.size() == 1 ? "is" : "are", news.text);
  spread(std::move(news));
}

void Tethers::spread(News news) {
  std::erase_if(news.ranks, [&](int rank) {
    return rank < 0 || rank >= launcher_.size() || rank == launcher_.self();
  });
  const std::size_t known = lost_.size();
  lost_.insert(news.ranks.begin(), news.ranks.end());
  if (lost_.size() != known) {
    for (Tether& tether : tethers_) say_on(tether.connection, query_for(news));
  } else if (!news.is_own) {
    return;
  }
  all_news_.push_back(std::move(news));
}

}  // namespace weft::impl::watch
