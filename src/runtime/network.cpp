#include "runtime/network.hpp"

#include <algorithm>
#include <vector>

#include "base/log.hpp"
#include "base/settings.hpp"
#include "comm/communicator.hpp"
#include "progress/contexts.hpp"
#include "transport/ofi/fabric_card.hpp"
#include "transport/ofi/fabric_transport.hpp"

namespace weft::impl {
namespace {

std::optional<SharedCard> choose_card(const Fabric& fabric) {
  if (settings().executor != Settings::Executor::triggered) return {};
  SharedCard card = agree_on_card(fabric);
  if (!fabric.launcher().keeps_going()) return card;
  if (fabric.launcher().self() == 0) {
    log_line(
        "a card cannot give up one collective for a lost rank, so under --keep-going all go to the "
        "engine threads");
  }
  return {};
}

class FabricNetwork final : public Network {
 public:
  FabricNetwork(Launcher& launcher, Doorbell& doorbell)
      : fabric_{launcher, processes(), Fabric::Options::from_settings()},
        shared_card_{choose_card(fabric_)},
        doorbell_{doorbell},
        watch_{doorbell} {
    if (const std::optional<MatchLayout>& layout = fabric_.layout()) {
      envelope_limits = {layout->greatest_tag(), layout->communicators()};
    }
  }

  [[nodiscard]] int contexts() const override { return fabric_.contexts(); }
  [[nodiscard]] std::string address() const override { return fabric_.device().address; }
  PollSet& watch() override { return watch_; }

  [[nodiscard]] std::string describe() const override {
    const std::optional<MatchLayout>& layout = fabric_.layout();
    return fmt::format("{}{}{}", impl::describe(fabric_.device()),
                       fabric_.is_scalable() ? " on a scalable endpoint" : "",
                       layout ? " matching in layout " + layout->describe() : "");
  }

  std::unique_ptr<Transport> open_transport() override {
    auto transport =
        std::make_unique<FabricTransport>(fabric_, static_cast<int>(transports_.size()));
    watch_.add(transport->endpoint().wait_descriptor());
    transports_.push_back(transport.get());
    return transport;
  }

  [[nodiscard]] bool has_cards() const override { return shared_card_.has_value(); }
  std::unique_ptr<Card> open_card() override {
    if (!shared_card_) return nullptr;
    auto card = std::make_unique<FabricCard>(
        fabric_, *shared_card_, static_cast<int>(cards_.size()), !settings().reproducible);
    cards_.push_back(card.get());
    return card;
  }

  void begin_start_up() override { fabric_.begin_start_up(); }
  void end_start_up() override { fabric_.end_start_up(); }

  void leave(Context& context) override {
    finish_transfers(context);
    fabric_.leave(doorbell_, [&](Condition done) { context.wait_until(done); });
    for (FabricTransport* const transport : transports_) transport->endpoint().close();
    for (Card* const card : cards_) {
      card->shut(
          std::make_exception_ptr(Error{Errc::unsupported, "this process has left its job"}));
    }
    if (const std::uint64_t dropped = fabric_.dropped; dropped != 0) {
      log_line("rank {}: dropped {} messages from the network in all", fabric_.launcher().self(),
               dropped);
    }
  }

 private:
  // A provider may crash when an endpoint is closed under a remote read or write.
  void finish_transfers(Context& waiter) {
    fabric_.refuse_transfers();
    waiter.wait_until([&] {
      return std::ranges::all_of(waiter.all().each(), [](const std::unique_ptr<Context>& context) {
        const auto entered = context->enter();
        return context->endpoints().transport().is_quiet();
      });
    });
  }

  Fabric fabric_;
  std::optional<SharedCard> shared_card_;
  Doorbell& doorbell_;
  PollSet watch_;
  std::vector<FabricTransport*> transports_;
  std::vector<Card*> cards_;
};

}  // namespace

std::unique_ptr<Network> open_network(Launcher& launcher, Doorbell& doorbell) {
  return std::make_unique<FabricNetwork>(launcher, doorbell);
}

}  // namespace weft::impl
