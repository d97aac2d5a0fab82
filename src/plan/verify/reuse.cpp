#include "plan/verify/reuse.hpp"

#include <algorithm>
#include <string>

#include "plan/verify/describe.hpp"

namespace weft::impl {
namespace {

bool changes_slot(const Step& step) {
  return step.action == Action::signal || step.target.space == Space::bank;
}

bool uses_slot(const Step& step) {
  return changes_slot(step) || step.action == Action::wait || step.first.space == Space::bank ||
         step.second.space == Space::bank;
}

// What `rank` may still be doing, if the earlier call was like this one.
std::string last_use_by(const Trace& trace, int rank) {
  for (EventId event = trace.size() - 1; event >= 0; --event) {
    if (trace.rank_of(event) == rank && uses_slot(trace.step_of(event))) {
      return trace.describe(event);
    }
  }
  return fmt::format("rank {}", rank);
}

}  // namespace

void check_bank_reuse(Trace& trace, std::span<const Plan* const> plans) {
  for (EventId event = 0; event < trace.size(); ++event) {
    if (plans[trace.rank_of(event)]->writes_bank || !changes_slot(trace.step_of(event))) continue;
    const std::vector<bool> heard = trace.heard_before(event);
    const auto laggard = std::find(heard.begin(), heard.end(), false);
    if (laggard == heard.end()) continue;
    report(Flaw::Kind::bank_reuse,
           "{} does not wait for its slot,\n  and can overtake {} of the call that had it last",
           trace.describe(event), last_use_by(trace, static_cast<int>(laggard - heard.begin())));
  }
}

}  // namespace weft::impl
