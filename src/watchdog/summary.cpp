#include "watchdog/summary.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>

#include "base/integers.hpp"
#include "base/join_equal.hpp"
#include "watchdog/report.hpp"

namespace weft::impl::watchdog {
namespace {

constexpr std::size_t most_logs_in_summary = 64;
constexpr std::size_t most_groups_of_log = 64;
constexpr std::size_t most_activities = 32;

std::uint64_t mix(std::uint64_t hash, std::uint64_t word) {
  return scramble(scramble(hash) + word);
}

/// Two reports of a wait after an earlier state prove that a whole poll began after it.
bool has_stayed(const RankState& before, const RankState& after, std::uint64_t reports) {
  const auto goes_on = [&](const Wait& earlier, const Wait& later) {
    return earlier.id == later.id && later.reports >= earlier.reports + reports;
  };
  return before.is_quiet && after.is_quiet && before.moves == after.moves &&
         before.packets == after.packets && std::ranges::equal(before.waits, after.waits, goes_on);
}

std::uint64_t hash_of_packets(int from, int to, std::uint32_t count) {
  return count != 0 ? mix(mix(from, to), count) : 0;
}

void add_stillness(Summary& summary, const RankState& state) {
  const RankSet self = RankSet::of(state.rank);
  summary.stuck = self;
  if (std::ranges::none_of(state.waits, &Wait::is_on_anyone)) summary.stuck_on_few = self;
  if (state.can_raise_credit) summary.can_raise_credit = self;
  summary.helpless = state.is_helpless ? 1 : 0;
  summary.leaving = state.is_leaving ? 1 : 0;
  for (const auto& [peer, sent, received] : state.packets) {
    summary.packets_in_flight +=
        hash_of_packets(state.rank, peer, sent) - hash_of_packets(peer, state.rank, received);
  }
}

void add_times(Summary& summary, const RankState& state) {
  for (const Wait& wait : state.waits) {
    if (wait.seconds <= summary.longest_wait) continue;
    summary.longest_wait = wait.seconds;
    summary.waiting_call = call_from(wait.call.name, wait.call.site);
  }
  summary.longest_polling = state.polling_seconds;
  if (state.polling_seconds > 0 && !state.calls.empty()) {
    summary.polling_call = call_from(state.calls.back().name, state.calls.back().site);
  }
  summary.unchanged_seconds = std::max(state.unchanged_seconds, state.polling_seconds);
  summary.resumed_seconds = state.resumed_seconds;
}

std::uint64_t fingerprint_of(const RankState& state, const Summary& own) {
  std::uint64_t hash = state.rank;
  for (const Wait& wait : state.waits) hash = mix(hash, wait.id);
  for (const int fact :
       {own.waiting.count, own.stuck.count, own.helpless, own.can_raise_credit.count}) {
    hash = mix(hash, fact);
  }
  return hash;
}

LogGroup group_of(CollectiveLogCopy log, const RankState& state) {
  std::uint64_t likeness = mix(log.count, log.hash);
  for (const Stretch& stretch : log.stretches) {
    likeness =
        mix(mix(likeness, stretch.first), std::hash<std::string>{}(stretch.call + stretch.site));
  }
  const bool is_open = std::ranges::count(state.open_logs, log.key) != 0;
  std::erase_if(log.stretches, [&](const Stretch& stretch) { return stretch.last != log.count; });
  return {std::move(log), likeness, RankSet::of(state.rank), is_open};
}

/// Of two times, of which a negative one is none.
double sooner(double one, double other) {
  return one < 0 || other < 0 ? std::max(one, other) : std::min(one, other);
}

/// Joins two lists into one that is sorted by `key_of`, and has `unite` make one item of equal
/// ones.
template <class Item>
void merge_lists(std::vector<Item>& own, std::vector<Item> others, auto key_of, auto unite) {
  std::ranges::move(own, std::back_inserter(others));
  join_equal(others, key_of, unite);
  own = std::move(others);
}

// Every leader keeps the same keys and groups, so those that arrive are complete.
void merge_logs(Summary& own, Summary& other, const Question& question) {
  merge_lists(
      own.open_logs, std::move(other.open_logs),
      [&](LogKey key) { return mix(question.round, key); }, [](LogKey, LogKey) {});
  own.open_logs.resize(std::min(own.open_logs.size(), most_logs_in_summary));

  merge_lists(
      own.logs, std::move(other.logs),
      [](const LogGroup& group) { return std::pair{group.log.key, group.likeness}; },
      [](LogGroup& group, const LogGroup& same) {
        group.ranks.add(same.ranks);
        group.is_open |= same.is_open;
      });
  std::vector<LogGroup> all = std::exchange(own.logs, {});
  for (LogGroup& group : all) {
    const std::size_t kept = own.logs.size();
    if (kept < most_groups_of_log || own.logs[kept - most_groups_of_log].log.key != group.log.key) {
      own.logs.push_back(std::move(group));
    }
  }
}

void merge_activities(Summary& own, Summary& other) {
  merge_lists(
      own.activities, std::move(other.activities),
      [](const RankActivity& activity) { return std::string_view{activity.text}; },
      [](RankActivity& activity, const RankActivity& same) { activity.ranks.add(same.ranks); });
  std::ranges::sort(own.activities, {}, [](const RankActivity& activity) {
    return std::tuple{activity.is_waiting, -activity.ranks.count, activity.ranks.first()};
  });
  own.other_activities += other.other_activities;
  for (; own.activities.size() > most_activities; own.activities.pop_back()) {
    own.other_activities += own.activities.back().ranks.count;
  }
}

}  // namespace

void Summary::add(Summary other, const Question& question) {
  for (RankSet Summary::* const set :
       {&Summary::waiting, &Summary::busy, &Summary::silent, &Summary::stuck,
        &Summary::stuck_on_few, &Summary::can_raise_credit}) {
    (this->*set).add(other.*set);
  }
  is_uneasy |= other.is_uneasy;
  helpless += other.helpless;
  leaving += other.leaving;
  packets_in_flight += other.packets_in_flight;
  fingerprint += other.fingerprint;
  if (other.longest_wait > longest_wait) waiting_call = other.waiting_call;
  if (other.longest_polling > longest_polling) polling_call = other.polling_call;
  longest_wait = std::max(longest_wait, other.longest_wait);
  longest_polling = std::max(longest_polling, other.longest_polling);
  unchanged_seconds = sooner(unchanged_seconds, other.unchanged_seconds);
  resumed_seconds = sooner(resumed_seconds, other.resumed_seconds);
  merge_logs(*this, other, question);
  merge_activities(*this, other);
  std::ranges::move(other.states, std::back_inserter(states));
}

Summary Respondent::summarize(RankState now, const Question& question) {
  Summary summary{.is_uneasy = now.is_uneasy, .open_logs = now.open_logs};
  (is_waiting(now) ? summary.waiting : summary.busy) = RankSet::of(now.rank);
  add_times(summary, now);
  for (CollectiveLogCopy& log : std::exchange(now.logs, {})) {
    summary.logs.push_back(group_of(std::move(log), now));
  }
  if (question.wants_activities) {
    const std::vector<std::string> lines = describe_activity(now);
    for (const std::string& line : std::set(lines.begin(), lines.end())) {
      summary.activities.push_back({line, is_waiting(now), RankSet::of(now.rank)});
    }
  }
  if (question.round != 0) {
    const bool follows = std::exchange(round_, question.round) + 1 == question.round;
    now.has_stood_still = follows && has_stayed(earlier_, now, 2);
    const bool was_helpless = std::exchange(earlier_, now).is_helpless;
    now.is_helpless &= was_helpless;
    was_helpless_ = now.is_helpless;
    if (now.has_stood_still) add_stillness(summary, now);
    summary.fingerprint = fingerprint_of(now, summary);
  }
  now.packets.clear();
  if (question.wants_states) summary.states.push_back(std::move(now));
  Summary sorted;
  sorted.add(std::move(summary), question);
  return sorted;
}

RankState Respondent::detail(RankState now, const Question& question) const {
  now.has_stood_still = earlier_.has_stood_still && has_stayed(earlier_, now, 0);
  now.is_helpless &= was_helpless_;
  std::erase_if(now.packets,
                [&](const PacketCount& count) { return !question.suspects.lists(count.peer); });
  if (!question.suspects.empty()) now.calls.clear();
  return now;
}

}  // namespace weft::impl::watchdog
