#include "plan/lower/lowering.hpp"

#include <boost/dynamic_bitset.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "plan/ir/blocks.hpp"
#include "plan/lower/chain.hpp"
#include "plan/select/thresholds.hpp"

namespace weft::impl {
namespace {

// Expresses a graph's dependencies as counters and thresholds. An operation can wait for only one
// counter and advance only one, and a card has few.

/// Places in a list of `Link`.
using Links = std::vector<std::size_t>;

/// Operations that start together, and that are awaited together.
struct Link {
  Work work{};
  std::vector<Step> steps;
  /// Earlier links, with repeats allowed. A receive does not wait for them: it only cannot end
  /// before they have, because its sender waits.
  Links after;
};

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

/// Leaves `Chain::scratch_size` to the caller.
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

Step on_wire(Step message) {
  if (2 * message.index >= Chain::most_messages) {
    fail(Errc::unsupported, "a triggered collective has at most {} messages each way with rank {}",
         Chain::most_messages / 2, int{message.peer});
  }
  message.index *= 2;
  return message;
}

Step ready_token(Action action, const Step& message) {
  return {.action = action,
          .index = static_cast<std::uint16_t>(message.index + 1),
          .peer = message.peer};
}

/// Turns each step into the work that a card has. Each function takes what the step waits for, and
/// returns what its dependents must wait for.
class Translator {
 public:
  Translator(const Offload& offload, std::size_t element, Bytes scratch_size)
      : atomics_{offload.atomics},
        relays_sends_{offload.relays_sends},
        piece_{offload.longest_atomic() / element * element},
        scratch_size_{scratch_size} {}

  Links translate(const Step& step, Links after) {
    if (step.action == Action::send) return send(on_wire(step), std::move(after));
    if (step.action == Action::recv) return receive(on_wire(step), std::move(after));
    if (step.action == Action::copy && !touches_bank(step)) {
      return write(step.target, step.first, std::move(after));
    }
    if (step.action == Action::reduce && has_atomics_for(step))
      return reduce(step, std::move(after));
    return add({Work::processor, {step}, std::move(after)});
  }

  Chain finish() && {
    Chain chain = count(std::move(links_));
    chain.scratch_size = scratch_size_;
    return chain;
  }

 private:
  Links add(Link link) {
    links_.push_back(std::move(link));
    return {links_.size() - 1};
  }

  Links send(const Step& step, Links after) {
    if (step.first.size != 0) {
      after.push_back(add({Work::receive, {ready_token(Action::recv, step)}}).front());
    }
    return add_send(step, std::move(after));
  }

  Links add_send(const Step& step, Links after) {
    const auto is_send = [&](std::size_t link) { return links_[link].work == Work::send; };
    if (relays_sends_ && std::ranges::any_of(after, is_send)) {
      after = add({Work::relay, {Step{}}, std::move(after)});
    }
    return add({Work::send, {step}, std::move(after)});
  }

  // A receive is posted from the start. So what it had to wait for holds up its sender instead, or
  // if it writes nothing, its dependents.
  Links receive(const Step& step, Links after) {
    if (step.target.size == 0) {
      after.push_back(add({Work::receive, {step}}).front());
      return after;
    }
    add_send(ready_token(Action::send, step), after);
    return add({Work::receive, {step}, std::move(after)});
  }

  Links write(Slice target, Slice source, Links after) {
    const Step copy{.action = Action::copy, .target = target, .first = source};
    return add({Work::write, {copy}, std::move(after)});
  }

  [[nodiscard]] bool has_atomics_for(const Step& step) const {
    return atomics_ != Atomics::none && !touches_bank(step) &&
           step.target.size <= piece_ * threshold::atomics_in_step_up_to;
  }

  // An atomic makes its target `target op operand`.
  Links reduce(const Step& step, Links after) {
    const bool is_into_second = step.target == step.second && step.target != step.first;
    if (step.target == step.first || (is_into_second && atomics_ == Atomics::in_any_order)) {
      return apply(step, std::move(after));
    }
    const Slice sum = is_into_second ? take_scratch(scratch_size_, step.target.size) : step.target;
    after = apply({.action = Action::reduce, .target = sum, .first = sum, .second = step.second},
                  write(sum, step.first, std::move(after)));
    return is_into_second ? write(step.target, sum, std::move(after)) : after;
  }

  Links apply(const Step& step, Links after) {
    Link link{.work = Work::atomic, .after = std::move(after)};
    for (std::size_t from = 0; from < step.target.size; from += piece_) {
      const std::size_t size = std::min(piece_, step.target.size - from);
      link.steps.push_back({.action = Action::reduce,
                            .target = step.target.part(from, size),
                            .first = step.first.part(from, size),
                            .second = step.second.part(from, size)});
    }
    return add(std::move(link));
  }

  Atomics atomics_;
  bool relays_sends_;
  /// The longest atomic, in whole elements.
  std::size_t piece_;
  Bytes scratch_size_;
  std::vector<Link> links_;
};

}  // namespace

bool fits_card(const Call& call, int ranks) {
  const CollectiveRecord& record = record_of(call.kind);
  const bool is_linear = record.input == BlockCount::per_rank;
  const bool gathers = record.output == BlockCount::per_rank;
  return record.has_chains && !call.is_inter && ranks > 1 &&
         (!is_linear || ranks <= threshold::linear_chain_ranks_up_to) &&
         call.block_size <= threshold::chain_bytes_up_to / (gathers ? ranks : 1);
}

Chain lower(const Plan& plan, const Offload& offload, Bytes element_size) {
  Translator translator{offload, std::max<std::size_t>(element_size, 1), plan.scratch_size};
  std::vector<Links> awaited(plan.steps.size());
  for (StepIndex index = 0; index < plan.steps.size(); ++index) {
    const Links ends = translator.translate(plan.steps[index], std::move(awaited[index]));
    for (const StepIndex dependent : plan.dependents(index)) {
      awaited[dependent].insert(awaited[dependent].end(), ends.begin(), ends.end());
    }
  }
  return std::move(translator).finish();
}

}  // namespace weft::impl
