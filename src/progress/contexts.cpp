#include "progress/contexts.hpp"

#include <algorithm>

#include "base/poll_set.hpp"

namespace weft::impl {

Context& Contexts::add(std::unique_ptr<Transport> transport, const Site& site,
                       const PointToPoint::Options& options, std::unique_ptr<Card> card) {
  const std::size_t index = count_;
  contexts_[index] =
      std::make_unique<Context>(*this, std::move(transport), site, options, std::move(card));
  if (first().lock().is_permanent()) contexts_[index]->lock().enable_for_good();
  count_ = index + 1;
  for (const std::unique_ptr<Context>& context : each()) context->has_siblings_ = index != 0;
  return *contexts_[index];
}

void Contexts::pair_with(Contexts& other) {
  partner_ = &other;
  other.partner_ = this;
  for (Contexts* const contexts : {this, &other}) contexts->first().has_siblings_ = true;
}

void Contexts::allow_threads() {
  for (const std::unique_ptr<Context>& context : each()) context->lock().enable_for_good();
}

void Contexts::sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) {
  PollSet* const watch = watch_;
  if (watch == nullptr) return doorbell_.sleep(ticket, limit);
  for (const std::unique_ptr<Context>& context : each()) {
    const auto entered = context->enter();
    limit = std::min(limit, context->prepare_to_sleep());
  }
  watch->sleep(ticket, limit);
}

}  // namespace weft::impl
