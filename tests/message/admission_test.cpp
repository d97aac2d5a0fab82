// What a messenger accepts from a network, with one send offered and one receive being streamed.
#include <gtest/gtest.h>

#include "message/messenger.hpp"

namespace weft::impl {
namespace {

/// Swallows what is posted, and lends the sink that polls it.
class Void final : public Transport {
 public:
  explicit Void(PacketSink*& sink) : sink_{sink} {}

  [[nodiscard]] Link::Limits limits(Process /*peer*/) const override { return {64, 256}; }
  std::unique_ptr<Link> connect(Process /*peer*/) override { return std::make_unique<Drain>(); }
  bool poll(PacketSink& sink) override {
    sink_ = &sink;
    return false;
  }

 private:
  struct Drain final : Link {
    Posted post(const Header& /*header*/, const View& /*payload*/) override { return Posted::done; }
  };

  PacketSink*& sink_;
};

constexpr Process peer{1};
constexpr Process stranger{2};
constexpr Envelope some_envelope{0, Rank{1}, 7};

class Admission : public testing::Test {
 protected:
  Admission() {
    messenger.poll();
    messenger.send(send);
    messenger.receive(receive);
    const Offer offer{.size = 100};
    sink->deliver(peer, {PacketKind::offer, sizeof offer, some_envelope},
                  as_bytes(std::span{&offer, 1}));
  }

  /// As a plan's, which is never marked active.
  Request& start(Request::Kind kind) {
    Request& request = messenger.requests().take(kind, scope);
    request.key = some_envelope;
    request.peer = peer;
    request.data = View::of(buffer.data(), buffer.size());
    return request;
  }

  bool admits(Header header, std::size_t size, Process from = peer) {
    header.size = static_cast<std::uint32_t>(size);
    return sink->admits(from, header, std::vector<std::byte>(size));
  }
  bool admits(RequestId request, const Answer& answer, Process from = peer) {
    return sink->admits(from, header_for(PacketKind::answer, request, 0, sizeof answer),
                        as_bytes(std::span{&answer, 1}));
  }

  PacketSink* sink = nullptr;
  Scope scope;
  std::array<std::byte, 200> buffer{};
  Messenger messenger{std::make_unique<Void>(sink), {.job_size = 3, .credit = 4096}};
  Request& send = start(Request::Kind::send);
  Request& receive = start(Request::Kind::receive);
};

TEST_F(Admission, EnvelopesMustBeWellFormed) {
  EXPECT_TRUE(admits({PacketKind::eager, 0, some_envelope}, 64));
  EXPECT_FALSE(admits({PacketKind::eager, 0, some_envelope}, 65));
  EXPECT_FALSE(admits({PacketKind::eager, 0, {0, any_source, 7}}, 8));
  EXPECT_FALSE(admits({PacketKind::eager, 0, {0, Rank{1}, Envelope::open_tag}}, 8));
  EXPECT_TRUE(admits({PacketKind::offer, 0, some_envelope}, sizeof(Offer)));
  EXPECT_FALSE(admits({PacketKind::offer, 0, some_envelope}, sizeof(Offer) - 1));
  EXPECT_FALSE(admits({PacketKind::withdraw, 0, some_envelope}, 0));
  EXPECT_FALSE(admits({PacketKind{200}, 0, some_envelope}, 0));
}

TEST_F(Admission, AnAnswerMustFitTheSendThatItsPeerWasOffered) {
  EXPECT_TRUE(admits(send.id, {.length = 200}));
  EXPECT_FALSE(admits(send.id, {.length = 201}));
  EXPECT_FALSE(admits(send.id, {.offset = ~0ULL, .length = 2}));
  EXPECT_FALSE(admits(send.id, {.length = 8, .address = 4096}));
  EXPECT_FALSE(admits(send.id, {.length = 8}, stranger));
  EXPECT_FALSE(admits(header_for(PacketKind::answer, send.id), 3));
  for (const RequestId other :
       {receive.id, RequestId{send.id + 9}, RequestId{max_requests - 1}, RequestId{~0U}}) {
    EXPECT_FALSE(admits(other, {.length = 8}));
    EXPECT_FALSE(admits(header_for(PacketKind::withdrawn, other), 0));
  }
}

TEST_F(Admission, DataMustBeTheNextThatWasAskedFor) {
  const auto data = [&](std::uint64_t offset) {
    return header_for(PacketKind::data, receive.id, offset);
  };
  EXPECT_TRUE(admits(data(0), 100));
  EXPECT_FALSE(admits(data(0), 101));
  EXPECT_FALSE(admits(data(~0ULL), 2));
  EXPECT_FALSE(admits(data(0), 8, stranger));
  EXPECT_FALSE(admits(header_for(PacketKind::data, send.id), 8));
  EXPECT_FALSE(admits(header_for(PacketKind::written, receive.id, 100), 0));

  sink->deliver(peer, data(0), std::vector<std::byte>(60));
  EXPECT_FALSE(admits(data(0), 40));
  EXPECT_FALSE(admits(data(60), 41));
  EXPECT_TRUE(admits(data(60), 40));
}

TEST_F(Admission, APoolDoesNotInheritTheRequestsOfOneThatWasInItsPlace) {
  std::optional<RequestPool> pool{std::in_place};
  const RequestId id = pool->take(Request::Kind::send, scope).id;
  EXPECT_NE(pool->find_own(id), nullptr);
  EXPECT_EQ(pool.emplace().find_own(id), nullptr);
}

TEST_F(Admission, APayloadMustHaveBeenCalledFor) {
  EXPECT_FALSE(admits(header_for(PacketKind::payload, send.id), 8));
  EXPECT_TRUE(admits(header_for(PacketKind::call, send.id), 0));
  EXPECT_FALSE(admits(header_for(PacketKind::call, RequestId{max_requests - 1}), 0));
  EXPECT_FALSE(admits(header_for(PacketKind::call, send.id, CreditReserve::total + 1), 0));
}

TEST_F(Admission, OnlyCreditThatWasSpentComesBack) {
  ASSERT_TRUE(messenger.try_send(peer, some_envelope, {}));
  EXPECT_TRUE(admits(header_for(PacketKind::credit, {}, credit_for(0)), 0));
  EXPECT_FALSE(admits(header_for(PacketKind::credit, {}, credit_for(0) + 1), 0));
}

}  // namespace
}  // namespace weft::impl
