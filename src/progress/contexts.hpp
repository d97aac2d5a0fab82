// All of a rank's contexts, and what they share: the wait policy, and the engine.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "progress/callbacks.hpp"
#include "progress/context.hpp"
#include "progress/engine.hpp"

namespace weft::impl {

class PollSet;

class Contexts final : Sleeper {
 public:
  Contexts(Doorbell& doorbell, Engine::Options engine_options)
      : doorbell_{doorbell}, engine_{*this, engine_options} {
    wait_policy_.sleeper = this;
  }

  static constexpr std::size_t most = 64;

  /// One thread at a time may add contexts, while others use those that are there.
  Context& add(std::unique_ptr<Transport> transport, const Site& site,
               const PointToPoint::Options& options, std::unique_ptr<Card> card);
  /// For transports whose work does not ring the doorbell. `watch` must have their descriptors.
  void sleep_on(PollSet& watch) { watch_ = &watch; }
  /// Null while there is no such transport.
  [[nodiscard]] PollSet* watch() const { return watch_; }
  /// From now on whoever waits in either set of contexts polls the other's too.
  void pair_with(Contexts& other);
  /// From now on any number of threads may call at once.
  void allow_threads();

  [[nodiscard]] std::span<const std::unique_ptr<Context>> each() const {
    return {contexts_.data(), count_.load(std::memory_order_acquire)};
  }
  Context& first() { return *contexts_.front(); }

  Doorbell& doorbell() { return doorbell_; }
  WaitPolicy& wait_policy() { return wait_policy_; }
  Engine& engine() { return engine_; }
  Callbacks& callbacks() { return callbacks_; }

  /// Polls each context once, except `skipped`.
  Polled poll(Runner runner, const Context* skipped = nullptr) {
    Polled found = Polled::nothing;
    for (const std::unique_ptr<Context>& context : each()) {
      if (context.get() != skipped) found = std::max(found, context->poll(runner));
    }
    if (const Contexts* const partner = partner_.load(std::memory_order_acquire)) [[unlikely]] {
      for (const auto& context : partner->each()) found = std::max(found, context->poll(runner));
    }
    return found;
  }

 private:
  void sleep(Doorbell::Ticket ticket, std::chrono::nanoseconds limit) override;

  std::array<std::unique_ptr<Context>, most> contexts_;
  std::atomic<std::size_t> count_ = 0;
  Doorbell& doorbell_;
  WaitPolicy wait_policy_;
  std::atomic<PollSet*> watch_ = nullptr;
  std::atomic<Contexts*> partner_ = nullptr;
  Engine engine_;
  Callbacks callbacks_{engine_};
};

}  // namespace weft::impl
