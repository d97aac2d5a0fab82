#include "core/lending/relay.hpp"

#include "core/lending/home.hpp"

namespace weft::impl::lending {
namespace {

/// No dispatcher has it.
constexpr OfficeKey relay_key = 0;

struct Order {
  remote::Descriptor to;
  remote::Descriptor from;
};

class Relay final : public Office, remote::Observer {
 public:
  void on_letter(const ReturnAddress& asker, LetterReader letter) override {
    const auto order = letter.read<Order>();
    const remote::Started started =
        remote_access().copy_between(order.to, order.from, {*this, ++last_label_});
    if (started.is_complete) return Post::get().answer(asker, {.route = started.route});
    askers_[last_label_] = asker;
  }

 private:
  void on_ended(const remote::Ended& ended) override {
    Post::get().answer(askers_.extract(ended.label).mapped(),
                       {.route = ended.route, .error = ended.error});
  }

  std::unordered_map<std::uint32_t, ReturnAddress> askers_;
  std::uint32_t last_label_ = 0;
};

}  // namespace

void open_relay() {
  static Relay& relay = *new Relay;
  Post::get().open(relay_key, relay);
}

void ask_for_transfer(Process maker, const remote::Descriptor& to, const remote::Descriptor& from,
                      Correspondent& asker) {
  const Order order{to, from};
  Post::get().send(maker, relay_key, std::as_bytes(std::span{&order, 1}), asker,
                   Post::Addressee::doubtful);
}

}  // namespace weft::impl::lending
