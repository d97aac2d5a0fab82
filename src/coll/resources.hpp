// What the collectives of one context share. All of it needs that context held.
#pragma once

#include <memory>

#include "base/pool.hpp"
#include "coll/admission.hpp"
#include "coll/collective_task.hpp"
#include "coll/steps/card_buffers.hpp"
#include "progress/context.hpp"

namespace weft::impl {

class CollectiveResources {
 public:
  CollectiveResources(Context& context, const Resources& budget)
      : context_{context},
        admission_{with_room_on(context.card(), budget)},
        card_bank_{context.card() != nullptr ? std::make_unique<CardBank>(*context.card())
                                             : nullptr} {}

  [[nodiscard]] Context& context() const { return context_; }
  AdmissionControl& admission() { return context_.while_held(admission_); }
  CardBank& card_bank() { return *context_.while_held(card_bank_); }
  Pool<CollectiveTask>& tasks() { return context_.while_held(tasks_); }

 private:
  static Resources with_room_on(const Card* card, Resources budget) {
    if (card == nullptr) return budget;
    budget.card_slots = card->room().slots;
    budget.card_counters = card->room().counters;
    return budget;
  }

  Context& context_;
  AdmissionControl admission_;
  std::unique_ptr<CardBank> card_bank_;
  Pool<CollectiveTask> tasks_;
};

}  // namespace weft::impl
