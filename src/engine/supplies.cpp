#include "engine/supplies.hpp"

#include <algorithm>
#include <array>

#include "engine/frame.hpp"

namespace weft::impl {
namespace {

// Shorter messages are copied into buffers that stay registered.
constexpr std::size_t longest_unregistered_message = 8 << 10;
constexpr std::size_t most_spare_bytes = 32 << 20;

constexpr std::array kinds_of_supply{&Amounts::credits, &Amounts::staging_bytes,
                                     &Amounts::registrations, &Amounts::card_slots,
                                     &Amounts::card_counters};

}  // namespace

Amounts needs_of(const Schedule& schedule) {
  const Plan& plan = schedule.plan_of(0);
  // Scratch that peers write to is in an exposed bank.
  Amounts needs{.staging_bytes = plan.exposed == Space::scratch ? Bytes{} : scratch_for(schedule),
                .registrations = plan.exposed ? 1U : 0U};
  for (const Step& step : plan.steps) {
    const bool is_message = step.action == Action::send || step.action == Action::recv;
    if (!is_message && !is_remote(step.action)) continue;
    ++needs.credits;
    if (std::max(step.first.size, step.target.size) > longest_unregistered_message) {
      ++needs.registrations;
    }
  }
  return needs;
}

bool Supplies::try_grant(const Amounts& needs, Grant& grant) {
  for (const auto kind : kinds_of_supply) {
    if (needs.*kind > left_.*kind) return false;
  }
  try {
    stage(needs.staging_bytes, grant);
  } catch (const std::bad_alloc&) {
    return false;
  }
  for (const auto kind : kinds_of_supply) left_.*kind -= needs.*kind;
  grant.charged = needs;
  return true;
}

void Supplies::grant_anyway(const Amounts& needs, Grant& grant) {
  if (!try_grant(needs, grant)) stage(needs.staging_bytes, grant);
}

bool Supplies::try_admit(const Applicant& call, const Amounts& needs, Grant& grant) {
  CallLine* const line = call.line;
  if (call.has_none_in_flight && (line == nullptr || line->is_oldest(call.place))) {
    grant_anyway(needs, grant);
  } else if ((line != nullptr && !line->has_turn(call.place)) || !try_grant(needs, grant)) {
    if (line != nullptr) line->wait(call.place);
    return false;
  }
  if (line != nullptr) line->stop_waiting(call.place);
  return true;
}

void Supplies::stage(std::size_t bytes, Grant& grant) {
  if (bytes == 0) return;
  Scratch staging;
  if (!spare_.empty()) {
    staging = std::move(spare_.back());
    spare_.pop_back();
    spare_bytes_ -= staging.size();
  }
  staging.reserve(bytes);
  grant.staging = std::move(staging);
}

void Supplies::take_back(Grant& grant) {
  const Amounts charged = std::exchange(grant.charged, {});
  for (const auto kind : kinds_of_supply) left_.*kind += charged.*kind;
  Scratch staging = std::exchange(grant.staging, {});
  if (staging.size() == 0 || spare_bytes_ + staging.size() > most_spare_bytes) return;
  spare_bytes_ += staging.size();
  spare_.push_back(std::move(staging));
}

void CallLine::wait(Place& place) {
  if (place.pending.is_linked()) return;
  const auto is_later = [&](const Place& other) { return other.number > place.number; };
  pending_.insert(std::ranges::find_if(pending_, is_later), place);
}

}  // namespace weft::impl
