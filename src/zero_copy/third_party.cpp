#include "zero_copy/third_party.hpp"

#include "zero_copy/home.hpp"

namespace weft::impl::lending {
namespace {

/// No dispatcher has this key.
constexpr HandlerKey third_party_key = 0;

struct Order {
  rma::Descriptor to;
  rma::Descriptor from;
};

class ThirdPartyTransfers final : public RequestHandler, rma::Observer {
 public:
  void on_message(const ReturnAddress& asker, MessageReader message) override {
    const auto order = message.read<Order>();
    const rma::Started started =
        remote_access().copy_between(order.to, order.from, {*this, ++last_label_});
    if (started.is_complete) return MessageLayer::get().answer(asker, {.route = started.route});
    askers_[last_label_] = asker;
  }

 private:
  void on_ended(const rma::Ended& ended) override {
    MessageLayer::get().answer(askers_.extract(ended.label).mapped(),
                               {.route = ended.route, .error = ended.error});
  }

  std::unordered_map<std::uint32_t, ReturnAddress> askers_;
  std::uint32_t last_label_ = 0;
};

}  // namespace

void serve_third_parties() {
  static ThirdPartyTransfers& relay = *new ThirdPartyTransfers;
  MessageLayer::get().open(third_party_key, relay);
}

void ask_for_transfer(Process maker, const rma::Descriptor& to, const rma::Descriptor& from,
                      AckHandler& asker) {
  const Order order{to, from};
  MessageLayer::get().send(maker, third_party_key, std::as_bytes(std::span{&order, 1}), asker,
                           MessageLayer::Addressee::doubtful);
}

}  // namespace weft::impl::lending
