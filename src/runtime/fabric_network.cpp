#include <algorithm>
#include <vector>

#include "base/log.hpp"
#include "base/settings.hpp"
#include "comm/communicator.hpp"
#include "runtime/network.hpp"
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
  FabricNetwork(Launcher& launcher, Doorbell& doorbell, Fabric::Options options)
      : Network{doorbell},
        fabric_{launcher, processes(), std::move(options)},
        shared_card_{choose_card(fabric_)} {
    if (const std::optional<MatchLayout>& layout = fabric_.layout()) {
      envelope_limits = {layout->greatest_tag(), layout->communicators()};
    }
  }

  [[nodiscard]] int contexts() const override { return fabric_.contexts(); }
  JoinedNetwork& joined() override { return fabric_; }

  [[nodiscard]] std::string describe() const override {
    const std::optional<MatchLayout>& layout = fabric_.layout();
    return fmt::format("fabric with {}{}{}", impl::describe(fabric_.device()),
                       fabric_.is_scalable() ? " on a scalable endpoint" : "",
                       layout ? " matching in layout " + layout->describe() : "");
  }

  std::unique_ptr<Transport> open_transport() override {
    auto transport =
        std::make_unique<FabricTransport>(fabric_, static_cast<int>(transports_.size()));
    watch().add(transport->endpoint().wait_descriptor());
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

  void close() override {
    for (FabricTransport* const transport : transports_) transport->endpoint().close();
    for (Card* const card : cards_) {
      card->shut(
          std::make_exception_ptr(Error{Errc::unsupported, "this process has left its job"}));
    }
  }

 private:
  // A provider may crash when an endpoint is closed under a remote read or write.
  void finish_transfers(const Serve& serve) override {
    fabric_.refuse_transfers();
    serve([&] { return std::ranges::all_of(transports_, &FabricTransport::is_quiet); });
  }

  Fabric fabric_;
  std::optional<SharedCard> shared_card_;
  std::vector<FabricTransport*> transports_;
  std::vector<Card*> cards_;
};

}  // namespace

bool fabric_offers_card(int ranks) try {
  tune_for_size(ranks);
  return named_devices(find_devices(), settings().devices).front().kind == Device::Kind::card;
} catch (const Error&) {
  return false;  // libfabric is not installed, or lacks the named devices
}

std::unique_ptr<Network> open_fabric(Launcher& launcher, Doorbell& doorbell, bool is_for_tcp) {
  Fabric::Options options = Fabric::Options::from_settings();
  options.is_tuned_for_tcp = is_for_tcp;
  return std::make_unique<FabricNetwork>(launcher, doorbell, std::move(options));
}

}  // namespace weft::impl
