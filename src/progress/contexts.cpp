#include "progress/contexts.hpp"

#include <algorithm>

#include "base/poll_set.hpp"

namespace weft::impl {

Context& Contexts::add(std::unique_ptr<Transport> transport, const Site& site,
                       const PointToPoint::Options& options, std::unique_ptr<Card> card) {
  contexts_.push_back(
      std::make_unique<Context>(*this, std::move(transport), site, options, std::move(card)));
  for (const std::unique_ptr<Context>& context : contexts_) {
    context->has_siblings_ = contexts_.size() > 1;
  }
  return *contexts_.back();
}

void Contexts::sleep_on(PollSet& watch) {
  watch_ = &watch;
  wait_policy_.sleeper = this;
}

void Contexts::allow_threads() {
  for (const std::unique_ptr<Context>& context : contexts_) context->lock().enable_for_good();
}

// Ids 0 and 1 are the world's and that of the rank alone, which needs no context of its own.
Context& Contexts::of(CommunicatorId id) {
  return id == 0 ? first() : *contexts_[(id - 1) % contexts_.size()];
}

void Contexts::sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) {
  for (const std::unique_ptr<Context>& context : contexts_) {
    const auto entered = context->enter();
    limit = std::min(limit, context->prepare_to_sleep());
  }
  watch_->sleep(ticket, limit);
}

}  // namespace weft::impl
