#include "cli/tune/races.hpp"

#include <algorithm>

#include "cli/progress.hpp"
#include "cli/tune/stopwatch.hpp"
#include "comm/calls/collectives.hpp"
#include "plan/algorithms/hierarchy.hpp"
#include "plan/select/cost.hpp"

namespace weft::cli {
namespace {

using namespace impl;

constexpr std::size_t size_ratio = 8;
constexpr std::size_t most_buffer_bytes = 128 << 20;
/// The model's favourite is beaten only by this much, so that noise does not write rules.
constexpr double winning_ratio = 0.9;
/// One that the model finds this much slower than its favourite does not start.
constexpr double hopeless_ratio = 6;

/// One call of sums of zeros, to be run by any algorithm.
class Race {
 public:
  Race(Communicator& team, const TeamInfo& team_info, Collective kind, std::size_t bytes)
      : team_{team},
        team_info_{team_info},
        call_{.kind = kind, .block_size = Bytes{bytes}, .element_size = Bytes{sizeof(double)}},
        key_{selection_key_of(call_, team_info)},
        input_(bytes * team_info.size),
        output_(bytes * team_info.size),
        operands_{.input = {View::of(input_.data(), bytes)},
                  .output = {View::of(output_.data(), bytes)},
                  .reduction = {predefined(OperatorKind::sum), predefined(Element::float64)}} {}

  Selection winner() {
    const std::vector<Candidate> field = candidates(key_);
    const Candidate& favourite = field.front();
    Selection best = favourite.selection;
    double best_time = time_of(best);
    for (const Selection& rival : rivals(field)) {
      if (time_of(rival) > winning_ratio * best_time) continue;
      // The machine may just have got quieter, so both run again.
      best_time = time_of(best);
      if (const double time = time_of(rival); time <= winning_ratio * best_time) {
        best = rival;
        best_time = time;
      }
    }
    return best;
  }

 private:
  [[nodiscard]] std::vector<Selection> rivals(const std::vector<Candidate>& field) const {
    std::vector<Selection> all;
    for (const Candidate& candidate : field) {
      if (!candidate.why_unsupported.empty() || candidate.algorithm->traits.is_only_on_request())
        continue;
      for (const int radix : {2, 3, 4, 8}) {
        if (radix > 2 && (candidate.algorithm->traits.radices == 0 || radix > team_info_.size))
          break;
        if (&candidate == &field.front() && radix == candidate.selection.radix) continue;
        const Selection rival{candidate.selection.algorithm, candidate.selection.cut, radix};
        if (predict(key_, rival) <= hopeless_ratio * field.front().time.value_or(0)) {
          all.push_back(rival);
        }
      }
    }
    return all;
  }

  double time_of(const Selection& selection) {
    const Ref<const Schedule> schedule = make_schedule(call_, team_info_, selection);
    return time_together(team_, [&] { run_schedule(team_, *schedule, operands_); });
  }

  Communicator& team_;
  const TeamInfo& team_info_;
  Call call_;
  SelectionKey key_;
  std::vector<std::byte> input_;
  std::vector<std::byte> output_;
  Operands operands_;
};

/// A winner holds from about halfway to the size before, on a scale of ratios. Past the longest
/// that was measured, the model decides.
std::vector<Rule> rules_for(Communicator& team, const TeamInfo& team_info, Collective kind,
                            std::size_t most_bytes) {
  std::vector<Rule> rules;
  std::size_t least = 0;
  for (std::size_t size = sizeof(double); size <= most_bytes; size *= size_ratio) {
    const Progress progress{team_info.self == 0,
                            fmt::format("timing {} of {} bytes", name_of(kind), size)};
    const Selection won = Race{team, team_info, kind, only_synchronizes(kind) ? 0 : size}.winner();
    const Algorithm* const algorithm = &find_any_algorithm(kind, won.algorithm);
    if (rules.empty() || rules.back().algorithm != algorithm || rules.back().radix != won.radix) {
      rules.push_back({.algorithm = algorithm, .radix = won.radix, .bytes = {.least = least}});
    }
    if (only_synchronizes(kind)) break;
    rules.back().bytes.most = 3 * size;
    least = 3 * size + 1;
  }
  return rules;
}

}  // namespace

std::vector<Rule> race_algorithms(Communicator& team, Level level, const Policy& policy,
                                  std::size_t most_bytes) {
  TeamInfo team_info = team_info_of(team);
  team_info.policy = &policy;
  const auto ranks = static_cast<std::size_t>(team_info.size);
  const auto nodes = static_cast<std::size_t>(team_info.placement->nodes());
  std::vector<Rule> rules;
  for (const Collective kind : all_collectives()) {
    if (kind >= Collective::neighbor_allgather) break;  // from here on no size is common to all
    for (Rule rule :
         rules_for(team, team_info, kind, std::min(most_bytes, most_buffer_bytes / ranks))) {
      rule.level = level;
      rule.ranks = {ranks, ranks};
      if (level == Level::all) rule.nodes = {nodes, nodes};
      rules.push_back(rule);
    }
  }
  return rules;
}

}  // namespace weft::cli
