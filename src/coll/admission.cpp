#include "coll/admission.hpp"

#include <algorithm>
#include <array>

#include "coll/frame.hpp"

namespace weft::impl {
namespace {

// Shorter messages are copied into buffers that stay registered.
constexpr std::size_t longest_unregistered_message = 8 << 10;
constexpr std::size_t most_spare_bytes = 32 << 20;

constexpr std::array kinds_of_resource{&Resources::credits, &Resources::staging_bytes,
                                       &Resources::registrations, &Resources::card_slots,
                                       &Resources::card_counters};

}  // namespace

Resources needs_of(const Schedule& schedule) {
  const Plan& plan = schedule.plan_of(0);
  // Scratch that peers write to is in an exposed bank.
  Resources needs{.staging_bytes = plan.exposed == Space::scratch ? Bytes{} : scratch_for(schedule),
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

bool AdmissionControl::try_reserve(const Resources& needs, Reservation& reservation) {
  for (const auto kind : kinds_of_resource) {
    if (needs.*kind > left_.*kind) return false;
  }
  try {
    stage(needs.staging_bytes, reservation);
  } catch (const std::bad_alloc&) {
    return false;
  }
  for (const auto kind : kinds_of_resource) left_.*kind -= needs.*kind;
  reservation.charged = needs;
  return true;
}

void AdmissionControl::reserve_anyway(const Resources& needs, Reservation& reservation) {
  if (!try_reserve(needs, reservation)) stage(needs.staging_bytes, reservation);
}

bool AdmissionControl::try_admit(const Candidate& call, const Resources& needs,
                                 Reservation& reservation) {
  CallQueue* const call_queue = call.call_queue;
  if (call.has_none_in_flight && (call_queue == nullptr || call_queue->is_oldest(call.place))) {
    reserve_anyway(needs, reservation);
  } else if ((call_queue != nullptr && !call_queue->has_turn(call.place)) ||
             !try_reserve(needs, reservation)) {
    if (call_queue != nullptr) call_queue->wait(call.place);
    return false;
  }
  if (call_queue != nullptr) call_queue->stop_waiting(call.place);
  return true;
}

void AdmissionControl::stage(std::size_t bytes, Reservation& reservation) {
  if (bytes == 0) return;
  Scratch staging;
  if (!spare_.empty()) {
    staging = std::move(spare_.back());
    spare_.pop_back();
    spare_bytes_ -= staging.size();
  }
  staging.reserve(bytes);
  reservation.staging = std::move(staging);
}

void AdmissionControl::take_back(Reservation& reservation) {
  const Resources charged = std::exchange(reservation.charged, {});
  for (const auto kind : kinds_of_resource) left_.*kind += charged.*kind;
  Scratch staging = std::exchange(reservation.staging, {});
  if (staging.size() == 0 || spare_bytes_ + staging.size() > most_spare_bytes) return;
  spare_bytes_ += staging.size();
  spare_.push_back(std::move(staging));
}

void CallQueue::wait(Place& place) {
  if (place.pending.is_linked()) return;
  const auto is_later = [&](const Place& other) { return other.number > place.number; };
  pending_.insert(std::ranges::find_if(pending_, is_later), place);
}

}  // namespace weft::impl
