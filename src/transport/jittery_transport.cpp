#include "transport/jittery_transport.hpp"

#include <thread>
#include <utility>

#include "base/integers.hpp"

namespace weft::impl {

class JitteryTransport::JitteryConnection final : public Connection {
 public:
  JitteryConnection(JitteryTransport& owner, std::unique_ptr<Connection> real)
      : owner_{owner}, real_{std::move(real)} {}

  Posted post(const Header& header, const View& payload) override {
    return holds_back() ? Posted::retry : real_->post(header, payload);
  }
  std::size_t post_some(std::span<const Packet> packets) override {
    return holds_back() ? 0 : real_->post_some(owner_.one_in(4) ? packets.first(1) : packets);
  }
  [[nodiscard]] std::uint64_t mark() const override { return real_->mark(); }
  [[nodiscard]] bool is_locally_complete(std::uint64_t mark) const override {
    return real_->is_locally_complete(mark);
  }
  [[nodiscard]] bool is_delivered() const override { return real_->is_delivered(); }

  bool allows_cma() override { return real_->allows_cma(); }
  bool read(RemoteAddress from, std::span<std::byte> to) override {
    return !fails() && real_->read(from, to);
  }
  bool write(RemoteAddress to, std::span<const std::byte> from) override {
    return !fails() && real_->write(to, from);
  }
  std::unique_ptr<Exposure> expose(std::span<std::byte> memory, Direction use) override {
    return fails() ? nullptr : real_->expose(memory, use);
  }
  bool start(const RemoteTransfer& transfer) override { return !fails() && real_->start(transfer); }
  Connection& unwrapped() override { return *real_; }
  void sever() override { real_->sever(); }

 private:
  bool holds_back() {
    if (owner_.one_in(64)) std::this_thread::sleep_for(std::chrono::microseconds{100});
    return owner_.puts_off();
  }
  bool fails() { return owner_.one_in(8); }

  JitteryTransport& owner_;
  std::unique_ptr<Connection> real_;
};

std::unique_ptr<Connection> JitteryTransport::connect(Process peer) {
  return std::make_unique<JitteryConnection>(*this, real_->connect(peer));
}

std::chrono::nanoseconds JitteryTransport::prepare_to_sleep() {
  return std::exchange(has_put_off_, false) ? std::chrono::nanoseconds{0}
                                            : real_->prepare_to_sleep();
}

bool JitteryTransport::one_in(unsigned times) {
  return scramble(scramble(throws_.fetch_add(1, std::memory_order_relaxed))) % times == 0;
}

bool JitteryTransport::puts_off() {
  const bool does = one_in(8);
  has_put_off_ |= does;
  return does;
}

}  // namespace weft::impl
