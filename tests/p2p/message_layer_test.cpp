// Active messages, on a network that delays and refuses by a seed.
#include "endpoint/message_layer.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "support/protocols.hpp"
#include "support/simulated_network.hpp"

namespace weft::impl {
namespace {

class ActiveMessages : public testing::Test, protected MessageHandler {
 protected:
  using Words = std::vector<std::uint64_t>;
  static constexpr HandlerId handler = 7;

  ActiveMessages() { receiver.messages.open(handler, *this); }

  void on_message(Process from, MessageReader message) override {
    EXPECT_EQ(from, 0);
    Words& words = received.emplace_back();
    while (const auto* const word = message.take<std::uint64_t>()) words.push_back(*word);
  }

  void send(HandlerId id, const Words& words) {
    MessageLayer::Draft message = sender.messages.new_message(id);
    for (const std::uint64_t word : words) message->append(word);
    sender.messages.send(Process{1}, std::move(message));
  }

  void settle() {
    for (int polls = 0; polls < 2000; ++polls) sender.poll(), receiver.poll();
  }

  /// Delivers the packet if it is admitted, as a network's inbox does.
  bool arrive(std::size_t length, std::uint64_t offset, std::size_t size) {
    Header header = header_of(PacketKind::message, static_cast<std::uint32_t>(length), offset);
    header.size = static_cast<std::uint32_t>(size);
    const std::vector<std::byte> payload(size);
    if (!receiver.endpoints.admits(Process{0}, header, payload)) return false;
    receiver.endpoints.deliver(Process{0}, header, payload);
    return true;
  }

  test::SimulatedNetwork network{3};
  test::Protocols sender{network.attach(Process{0}), {Process{0}}};
  test::Protocols receiver{network.attach(Process{1}), {Process{1}}};
  std::vector<Words> received;
};

TEST_F(ActiveMessages, ArriveWholeAndInOrder) {
  std::vector<Words> sent;
  for (const std::size_t count : {1000, 0, 1, 31, 32, 10'000, 2}) {
    Words& words = sent.emplace_back(count);
    std::iota(words.begin(), words.end(), count);
    send(handler, words);
  }
  EXPECT_TRUE(sender.messages.is_sending());
  settle();
  EXPECT_EQ(received, sent);
  EXPECT_FALSE(sender.messages.is_sending());
}

TEST_F(ActiveMessages, AreDroppedWhereNoHandlerIsOpen) {
  send(handler + 1, {1});
  send(handler, {2});
  settle();
  receiver.messages.close(handler);
  send(handler, {3});
  settle();
  EXPECT_THAT(received, testing::ElementsAre(Words{2}));
}

TEST_F(ActiveMessages, PacketsMustContinueTheirMessage) {
  EXPECT_FALSE(arrive(0, 0, 0));
  EXPECT_FALSE(arrive(Message::longest + 1, 0, 8));
  EXPECT_FALSE(arrive(16, 8, 8));
  EXPECT_FALSE(arrive(16, 0, 17));
  EXPECT_TRUE(arrive(16, 0, 10));
  EXPECT_FALSE(arrive(16, 0, 6));
  EXPECT_FALSE(arrive(64, 10, 6));
  EXPECT_FALSE(arrive(16, 10, 7));
  EXPECT_TRUE(arrive(16, 10, 6));
}

}  // namespace
}  // namespace weft::impl
