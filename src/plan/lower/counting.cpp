#include "plan/lower/counting.hpp"

#include <boost/dynamic_bitset.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

namespace weft::impl {
namespace {

// Keeps only the dependencies that no others imply.
void drop_implied(std::vector<Link>& links) {
  std::vector<boost::dynamic_bitset<>> ancestors;
  ancestors.reserve(links.size());
  for (Link& link : links) {
    auto& known = ancestors.emplace_back(links.size());
    Links given = std::exchange(link.after, {});
    std::ranges::sort(given, std::greater{});
    for (const std::size_t earlier : given) {
      if (known.test_set(earlier)) continue;
      known |= ancestors[earlier];
      if (link.work != Work::receive) link.after.push_back(earlier);
    }
  }
}

// For each link, those that wait for it. The chain's end counts as one more link.
std::vector<Links> dependents_in(const std::vector<Link>& links) {
  std::vector<Links> dependents(links.size());
  for (std::size_t index = 0; index < links.size(); ++index) {
    for (const std::size_t earlier : links[index].after) dependents[earlier].push_back(index);
  }
  for (Links& each : dependents) {
    if (each.empty()) each.push_back(links.size());
  }
  return dependents;
}

// Receives, host steps and the rest get separate counters, whose values show what a chain awaits.
Work doer_of(Work work) {
  return work == Work::receive || work == Work::processor ? work : Work::send;
}

class Counting {
 public:
  // Links share a counter if the same links wait for them, so every threshold is a counter's total.
  explicit Counting(const std::vector<Link>& links) {
    std::map<std::pair<Links, Work>, CounterIndex> counters;
    const std::vector<Links> dependents = dependents_in(links);
    for (std::size_t index = 0; index < links.size(); ++index) {
      const auto [entry, is_new] =
          counters.try_emplace({dependents[index], doer_of(links[index].work)},
                               static_cast<CounterIndex>(counters.size()));
      if (is_new) chain_.totals.push_back(0);
      chain_.totals[entry->second] += static_cast<std::uint32_t>(links[index].steps.size());
      counter_of_.push_back(entry->second);
      if (dependents[index].front() == links.size()) sinks_.push_back(index);
    }
  }

  void append(const Link& link, std::size_t index) {
    const Trigger trigger = trigger_after(link.after);
    for (const Step& step : link.steps) {
      chain_.operations.push_back({link.work, step, trigger, counter_of_[index]});
    }
    if (link.work == Work::processor) chain_.processor_steps += link.steps.size();
  }

  Chain finish() && {
    chain_.end = trigger_after(sinks_);
    return std::move(chain_);
  }

 private:
  Trigger trigger_after(const Links& links) {
    std::set<CounterIndex> counters;
    for (const std::size_t link : links) counters.insert(counter_of_[link]);
    if (counters.empty()) return {};
    return when_full(counters.size() == 1 ? *counters.begin() : join(counters));
  }

  CounterIndex join(const std::set<CounterIndex>& counters) {
    const auto [entry, is_new] =
        joins_.try_emplace(counters, static_cast<CounterIndex>(chain_.totals.size()));
    if (!is_new) return entry->second;
    chain_.totals.push_back(static_cast<std::uint32_t>(counters.size()));
    for (const CounterIndex each : counters) {
      chain_.operations.push_back({Work::add, {}, when_full(each), entry->second});
    }
    return entry->second;
  }

  [[nodiscard]] Trigger when_full(CounterIndex counter) const {
    return {counter, chain_.totals[counter]};
  }

  Chain chain_;
  std::vector<CounterIndex> counter_of_;
  Links sinks_;
  std::map<std::set<CounterIndex>, CounterIndex> joins_;
};

}  // namespace

Chain count(std::vector<Link> links) {
  drop_implied(links);
  Counting counting{links};
  for (const bool receives : {true, false}) {
    for (std::size_t index = 0; index < links.size(); ++index) {
      if ((links[index].work == Work::receive) == receives) counting.append(links[index], index);
    }
  }
  return std::move(counting).finish();
}

}  // namespace weft::impl
