// All of a rank's contexts, and what they share: the wait policy, and the engine.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "progress/callbacks.hpp"
#include "progress/context.hpp"
#include "progress/engine.hpp"

namespace weft::impl {

class PollSet;

class Contexts final : Sleeper {
 public:
  Contexts(Doorbell& doorbell, Engine::Options engine_options)
      : doorbell_{doorbell}, engine_{*this, engine_options} {}

  // For start-up.
  Context& add(std::unique_ptr<Transport> transport, const Site& site,
               const PointToPoint::Options& options, std::unique_ptr<Card> card);
  /// For transports whose work does not ring the doorbell. `watch` must have their descriptors.
  void sleep_on(PollSet& watch);
  /// From now on any number of threads may call at once.
  void allow_threads();

  [[nodiscard]] std::span<const std::unique_ptr<Context>> each() const { return contexts_; }
  Context& first() { return *contexts_.front(); }
  /// Ranks that agree on a communicator's id so agree on its context.
  Context& of(CommunicatorId id);

  Doorbell& doorbell() { return doorbell_; }
  WaitPolicy& wait_policy() { return wait_policy_; }
  Engine& engine() { return engine_; }
  Callbacks& callbacks() { return callbacks_; }

  /// Polls each context once, except `skipped`.
  Polled poll(Runner runner, const Context* skipped = nullptr) {
    Polled found = Polled::nothing;
    for (const std::unique_ptr<Context>& context : contexts_) {
      if (context.get() != skipped) found = std::max(found, context->poll(runner));
    }
    return found;
  }

 private:
  void sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) override;

  std::vector<std::unique_ptr<Context>> contexts_;
  Doorbell& doorbell_;
  WaitPolicy wait_policy_;
  PollSet* watch_ = nullptr;
  Engine engine_;
  Callbacks callbacks_{engine_};
};

}  // namespace weft::impl
