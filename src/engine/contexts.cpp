#include "engine/contexts.hpp"

#include <algorithm>

#include "base/descriptor_watch.hpp"

namespace weft::impl {

void Contexts::add(std::unique_ptr<Transport> transport, Messenger::Options options,
                   const Amounts& budget, std::unique_ptr<Card> card) {
  options.crew = &engine_.crew();
  contexts_.push_back(
      std::make_unique<Context>(*this, std::move(transport), options, budget, std::move(card)));
  for (const std::unique_ptr<Context>& context : contexts_) {
    context->has_siblings_ = contexts_.size() > 1;
  }
}

void Contexts::sleep_on(DescriptorWatch& watch) {
  watch_ = &watch;
  patience_.sleeper = this;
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
