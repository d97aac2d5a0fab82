// What a fragment's puts, remote signals and remote waits must keep to.
#include <algorithm>
#include <utility>

#include "plan/verify/describe.hpp"
#include "plan/verify/fragment_run.hpp"

namespace weft::impl {

void FragmentRun::check_exposures() const {
  // The executor exposes what the last plan names, for all fragments.
  const Plan& first = ranks_[0].schedule->last;
  for (int rank = 0; rank < std::ssize(plans_); ++rank) {
    const Plan& own = *plans_[rank];
    if (own.exposed != first.exposed || own.exposed_blocks != first.exposed_blocks) {
      report(Flaw::Kind::disagreement, "ranks 0 and {} do not expose the same space", rank);
    }
    if (own.exposed && ranks_[rank].schedule->ring != BankRing::none) {
      report(Flaw::Kind::malformed, "rank {} exposes memory in a call on the node's bank", rank);
    }
    const bool has_blocks = has_equal_blocks(ranks_[rank].call.kind) &&
                            own.exposed_blocks < contracts_[rank].output_starts.size();
    if (own.exposed == Space::output && !has_blocks) {
      report(Flaw::Kind::out_of_bounds, "rank {} exposes {} equal blocks of output that it lacks",
             rank, own.exposed_blocks);
    }
    if (own.exposed == Space::scratch && own.scratch_size != plans_[0]->scratch_size) {
      report(Flaw::Kind::disagreement, "rank 0 exposes {} bytes of scratch, but rank {} exposes {}",
             plans_[0]->scratch_size, rank, own.scratch_size);
    }
  }
}

void FragmentRun::perform_remote(EventId event) {
  const Step& step = trace_.step_of(event);
  const int rank = trace_.rank_of(event);
  const auto refuse = [&](std::string_view why) {
    report(Flaw::Kind::malformed, "{} {}", trace_.describe(event), why);
  };
  if (!plans_[rank]->exposed) refuse("is in a plan that exposes nothing");
  if (step.peer < 0 || step.peer >= std::ssize(ranks_) || step.peer == rank) {
    refuse("names no other rank");
  }
  if (step.index >= counters_per_partner) refuse("names no counter");
  EventId& last = last_remote_steps_.try_emplace({rank, step.peer}, no_event).first->second;
  if (last != no_event && !trace_.precedes(last, event)) {
    refuse("does not follow the earlier remote steps with that rank");
  }
  last = event;
  if (step.action == Action::put) {
    if (!is_exposed(step.peer, event, step.target)) refuse("writes what is not exposed");
    if (step.target.size != step.first.size) refuse("has slices of different sizes");
    start_put(event);
  } else if (step.action == Action::remote_wait) {
    land_puts(event);
  }
}

bool FragmentRun::is_exposed(int owner, EventId event, Slice slice) const {
  const Plan& plan = *plans_[owner];
  if (slice.space != plan.exposed) return false;
  return slice.space == Space::scratch || address_in(owner, event, slice) + slice.size <=
                                              contracts_[owner].output_starts[plan.exposed_blocks];
}

// The target is undefined from now until its owner has heard a later signal.
void FragmentRun::start_put(EventId put) {
  const Step& step = trace_.step_of(put);
  if (step.target.space == Space::output && !trace_.heard_before(put)[step.peer]) {
    report(Flaw::Kind::race, "{} can write before rank {} has entered the call",
           trace_.describe(put), step.peer);
  }
  puts_[{trace_.rank_of(put), step.peer}].push_back(put);
  in_flight_[put] = read(put, step.first);
  write(put, step.target, {{.size = step.target.size}});
}

void FragmentRun::land_puts(EventId wait) {
  const int owner = trace_.rank_of(wait);
  std::erase_if(puts_[{trace_.step_of(wait).peer, owner}], [&](EventId put) {
    if (!trace_.precedes(put, trace_.partner_of(wait))) return false;
    const Slice target = trace_.step_of(put).target;
    memory_of(owner, target)
        .land(trace_, put, wait, address_of(wait, target), in_flight_.extract(put).mapped());
    return true;
  });
}

// Fragments take turns in the two halves of an exposed bank, one fragment at a time. A rank that
// has heard from all in one fragment thus knows that they have ended the one before it, whose half
// it writes next.
void FragmentRun::check_remote_end() {
  for (const auto& [pair, puts] : puts_) {
    if (puts.empty()) continue;
    report(Flaw::Kind::race, "no signal follows {}, so rank {} can leave before it has landed",
           trace_.describe(puts.front()), pair.second);
  }
  if (plans_[0]->exposed != Space::scratch) return;
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    const std::vector<bool> heard = trace_.heard_by(rank);
    const auto laggard = std::find(heard.begin(), heard.end(), false);
    if (laggard == heard.end()) continue;
    report(Flaw::Kind::bank_reuse,
           "rank {} can leave before rank {} enters, and then put into a bank that is still in use",
           rank, laggard - heard.begin());
  }
}

}  // namespace weft::impl
