// What is admitted from a network, while one send awaits its CTS and one receive its data.
#include <gtest/gtest.h>

#include "p2p/point_to_point.hpp"

namespace weft::impl {
namespace {

/// Swallows what is posted.
class Void final : public Transport {
 public:
  [[nodiscard]] Connection::Limits limits(Process /*peer*/) const override { return {64, 256}; }
  std::unique_ptr<Connection> connect(Process /*peer*/) override {
    return std::make_unique<Drain>();
  }
  bool poll(PacketSink& /*sink*/) override { return false; }

 private:
  struct Drain final : Connection {
    Posted post(const Header& /*header*/, const View& /*payload*/) override { return Posted::done; }
  };
};

constexpr Process peer{1};
constexpr Process stranger{2};
constexpr Envelope some_envelope{0, Rank{1}, 7};

class Admission : public testing::Test {
 protected:
  Admission() {
    p2p.send(send);
    p2p.receive(receive);
    const Rts rts{.size = 100};
    endpoints.deliver(peer, {PacketKind::rts, sizeof rts, some_envelope},
                      as_bytes(std::span{&rts, 1}));
  }

  /// As a plan's, which is never marked active.
  Request& start(Request::Kind kind) {
    Request& request = p2p.requests().take(kind, communicator);
    request.key = some_envelope;
    request.peer = peer;
    request.data = View::of(buffer.data(), buffer.size());
    return request;
  }

  bool admits(Header header, std::size_t size, Process from = peer) {
    header.size = static_cast<std::uint32_t>(size);
    return endpoints.admits(from, header, std::vector<std::byte>(size));
  }
  bool admits(RequestId request, const Cts& cts, Process from = peer) {
    return endpoints.admits(from, {PacketKind::cts, sizeof cts, {.context_id = request}},
                            as_bytes(std::span{&cts, 1}));
  }

  CommunicatorBase communicator;
  std::array<std::byte, 200> buffer{};
  EndpointTable endpoints{std::make_unique<Void>(), {}};
  PointToPoint p2p{endpoints, {.credit = 4096}};
  Request& send = start(Request::Kind::send);
  Request& receive = start(Request::Kind::receive);
};

TEST_F(Admission, EnvelopesMustBeWellFormed) {
  EXPECT_TRUE(admits({PacketKind::eager, 0, some_envelope}, 64));
  EXPECT_FALSE(admits({PacketKind::eager, 0, some_envelope}, 65));
  EXPECT_FALSE(admits({PacketKind::eager, 0, {0, any_source, 7}}, 8));
  EXPECT_FALSE(admits({PacketKind::eager, 0, {0, Rank{1}, Envelope::open_tag}}, 8));
  EXPECT_TRUE(admits({PacketKind::rts, 0, some_envelope}, sizeof(Rts)));
  EXPECT_FALSE(admits({PacketKind::rts, 0, some_envelope}, sizeof(Rts) - 1));
  EXPECT_FALSE(admits({PacketKind::cancel, 0, some_envelope}, 0));
  EXPECT_FALSE(admits({PacketKind{200}, 0, some_envelope}, 0));
}

TEST_F(Admission, ACtsMustFitASendToItsPeer) {
  EXPECT_TRUE(admits(send.id, {.length = 200}));
  EXPECT_FALSE(admits(send.id, {.length = 201}));
  EXPECT_TRUE(admits(send.id, {.is_last = 0}));
  EXPECT_FALSE(admits(send.id, {.length = 8, .is_last = 0}));
  EXPECT_FALSE(admits(send.id, {.offset = ~0ULL, .length = 2}));
  EXPECT_FALSE(admits(send.id, {.length = 8, .place = 4096, .kind = RemoteBuffer::Kind::plain}));
  EXPECT_FALSE(admits(send.id, {.length = 8}, stranger));
  EXPECT_FALSE(admits(header_of(PacketKind::cts, send.id), 3));
  for (const RequestId other :
       {receive.id, RequestId{send.id + 9}, RequestId{max_requests - 1}, RequestId{~0U}}) {
    EXPECT_FALSE(admits(other, {.length = 8}));
    EXPECT_FALSE(admits(header_of(PacketKind::cancelled, other), 0));
  }
}

TEST_F(Admission, DataMustBeTheNextThatWasAskedFor) {
  const auto data = [&](std::uint64_t offset) {
    return header_of(PacketKind::data, receive.id, offset);
  };
  EXPECT_TRUE(admits(data(0), 100));
  EXPECT_FALSE(admits(data(0), 101));
  EXPECT_FALSE(admits(data(~0ULL), 2));
  EXPECT_FALSE(admits(data(0), 8, stranger));
  EXPECT_FALSE(admits(header_of(PacketKind::data, send.id), 8));
  EXPECT_FALSE(admits(header_of(PacketKind::fin, receive.id, 100), 0));

  endpoints.deliver(peer, data(0), std::vector<std::byte>(60));
  EXPECT_FALSE(admits(data(0), 40));
  EXPECT_FALSE(admits(data(60), 41));
  EXPECT_TRUE(admits(data(60), 40));
}

TEST_F(Admission, AStreamMustFollowItsHead) {
  const auto admits_head = [&](const EagerHead& head) {
    return endpoints.admits(peer, {PacketKind::eager_head, sizeof head, some_envelope},
                            as_bytes(std::span{&head, 1}));
  };
  const auto data = [](std::uint64_t offset) {
    return header_of(PacketKind::eager_data, 0, offset);
  };
  EXPECT_FALSE(admits(data(0), 8));
  EXPECT_FALSE(admits_head({0}));
  EXPECT_FALSE(admits_head({longest_streamed + 1}));
  const EagerHead head{100};
  EXPECT_TRUE(admits_head(head));
  endpoints.deliver(peer, {PacketKind::eager_head, sizeof head, some_envelope},
                    as_bytes(std::span{&head, 1}));
  EXPECT_FALSE(admits_head(head));
  EXPECT_TRUE(admits(data(0), 100));
  EXPECT_FALSE(admits(data(0), 101));
  EXPECT_FALSE(admits(data(1), 8));
  EXPECT_FALSE(admits(data(0), 8, stranger));
}

TEST_F(Admission, APlansMessageIsFromItsSendersIndexHere) {
  constexpr Process of_another_job{70'000};
  const std::uint32_t context_id = Envelope::context_id_of(CommunicatorId{0}, Traffic::collective);
  endpoints.deliver(of_another_job, {PacketKind::eager, 0, {context_id, Rank{1}, 7}}, {});
  EXPECT_EQ(p2p.peek({context_id, Rank{1}, 7}), nullptr);
  EXPECT_NE(p2p.peek({context_id, Rank{of_another_job}, 7}), nullptr);
}

TEST_F(Admission, APoolDoesNotInheritTheRequestsOfOneThatWasInItsPlace) {
  std::optional<RequestPool> pool{std::in_place};
  const RequestId id = pool->take(Request::Kind::send, communicator).id;
  EXPECT_NE(pool->find_own(id), nullptr);
  EXPECT_EQ(pool.emplace().find_own(id), nullptr);
}

TEST_F(Admission, APayloadMustHaveBeenRequested) {
  EXPECT_FALSE(admits(header_of(PacketKind::payload, send.id), 8));
  EXPECT_TRUE(admits(header_of(PacketKind::payload_request, send.id), 0));
  EXPECT_FALSE(admits(header_of(PacketKind::payload_request, RequestId{max_requests - 1}), 0));
  EXPECT_FALSE(
      admits(header_of(PacketKind::payload_request, send.id, CreditReserve::total + 1), 0));
}

TEST_F(Admission, OnlyCreditThatWasSpentComesBack) {
  ASSERT_TRUE(p2p.try_send(peer, some_envelope, {}));
  EXPECT_TRUE(admits(header_of(PacketKind::credit, {}, credit_for(0)), 0));
  EXPECT_FALSE(admits(header_of(PacketKind::credit, {}, credit_for(0) + 1), 0));
}

}  // namespace
}  // namespace weft::impl
