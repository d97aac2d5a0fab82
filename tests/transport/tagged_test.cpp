// A real provider that matches, on an endpoint that talks to itself over loopback.
#include <gmock/gmock.h>
#include <rdma/fi_tagged.h>

#include <weft/error.hpp>

#include "transport/ofi/fabric_transport.hpp"
#include "transport/recorder.hpp"
#include "transport/stage.hpp"

namespace weft::impl {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::ThrowsMessage;

class TaggedLoopback : public testing::TestWithParam<MatchLayout::Kind>, public MatchSink {
 protected:
  static constexpr std::uint64_t job_key = 0x1234'5678'9abc'def0;

  TaggedLoopback() {
    provider.attach(*this, {PacketKind{0}, PacketKind{1}, PacketKind{2}, PacketKind{3}});
  }

  template <class Done>
  void poll_until(const Done& done) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{60};
    while (!done()) {
      ASSERT_LT(std::chrono::steady_clock::now(), deadline);
      transport.poll(untagged);
    }
  }
  void await_events(std::size_t count) {
    poll_until([&] { return events.size() >= count; });
  }

  static Envelope tagged(std::uint64_t tag, Traffic traffic = Traffic::user) {
    return {Envelope::context_id_of(CommunicatorId{3}, traffic), Rank{0}, tag};
  }
  void send(const Envelope& envelope, const std::string& text) {
    Packet packet = packet_of(text);
    packet.header.envelope = envelope;
    poll_until([&] { return connection->post(packet.header, packet.payload) == Posted::done; });
  }

  Connection& connection_with(Process /*peer*/) override { return *connection; }
  void on_matched(std::uint32_t label, Process /*from*/, const Header& /*header*/,
                  std::span<const std::byte> payload) override {
    events.push_back(std::to_string(label) + " got " + Recorder::text_of(payload));
  }
  void on_returned(std::uint32_t label, bool was_cancelled) override {
    events.push_back(std::to_string(label) + (was_cancelled ? " cancelled" : " returned"));
  }
  void on_unmatched(Process /*from*/, const Header& /*header*/,
                    std::span<const std::byte> payload) override {
    events.push_back("swept " + Recorder::text_of(payload));
  }
  void on_polled() override {}

  Stage launcher{job_key};
  Fabric fabric{launcher, launcher.table, {.provider_matches = true, .layout = GetParam()}};
  FabricTransport transport{fabric, 0};
  MatchingProvider& provider = *transport.start_matching();
  std::unique_ptr<Connection> connection = transport.connect(Process{0});
  Recorder untagged;
  std::vector<std::string> events;
};

INSTANTIATE_TEST_SUITE_P(, TaggedLoopback, testing::ValuesIn(MatchLayout::kinds),
                         [](const auto& run) {
                           return std::string{MatchLayout::name_of(run.param)};
                         });

TEST_P(TaggedLoopback, TheProviderPicksTheMessageAndASweepBringsTheRestInOrder) {
  send(tagged(1), "one");
  send(tagged(2), "two");
  send(tagged(3), "three");
  ASSERT_TRUE(provider.post(tagged(2), Process{0}, 7));
  await_events(1);
  provider.drain();
  await_events(3);
  EXPECT_THAT(events, ElementsAre("7 got two", "swept one", "swept three"));
}

TEST_P(TaggedLoopback, AWildcardLeavesWeftsOwnTrafficAlone) {
  ASSERT_TRUE(provider.post({tagged(0).context_id, any_source, Envelope::open_tag}, {}, 7));
  send(tagged(1, Traffic::collective), "a plan's");
  poll_until([&] { return !untagged.payloads.empty(); });
  provider.cancel(7);
  await_events(1);
  EXPECT_THAT(events, ElementsAre("7 cancelled"));
}

TEST_P(TaggedLoopback, WhatIsForeignOrMalformedIsDroppedAndItsReceiveReturned) {
  send(tagged(1), "connects");
  fid_ep* const endpoint = transport.endpoint().transmitter();
  const fi_addr_t self =
      static_cast<TaggedConnection&>(*connection).find_address().value_or(FI_ADDR_NOTAVAIL);
  const std::uint64_t bits = MatchLayout::choose(GetParam(), {64, true}, job_key)
                                 .pack(tagged(2), MatchProtocol::eager)
                                 .bits;
  const auto inject = [&](const TaggedHead& head, std::size_t size) {
    ASSERT_TRUE(provider.post(tagged(2), Process{0}, 7));
    poll_until([&] { return ::fi_tinjectdata(endpoint, &head, size, 0, self, bits) == 0; });
    await_events(events.size() + 1);
  };
  inject({job_key + 1}, sizeof(TaggedHead));
  inject({job_key, Rank{2}}, sizeof(TaggedHead));
  inject({job_key}, sizeof(TaggedHead) - 1);
  inject({job_key}, sizeof(TaggedHead));
  EXPECT_THAT(events, ElementsAre("7 returned", "7 returned", "7 returned", "7 got "));
  EXPECT_EQ(fabric.dropped(), 3);

  const std::vector<std::byte> frame = frame_of({job_key}, {"a user's"});
  poll_until([&] { return ::fi_inject(endpoint, frame.data(), frame.size(), self) == 0; });
  poll_until([&] { return fabric.dropped() == 4; });
  EXPECT_THAT(untagged.payloads, ElementsAre());
}

TEST(LayoutAgreement, RefusesARankWhoseCardGivesAnotherLayoutAndAJobPastTheSourceField) {
  const MatchLayout full = MatchLayout::choose({}, {64, false});
  Stage launcher;
  agree_on_layout(launcher, full);
  launcher.rank = Process{1};
  launcher.ranks = 1 << 18;
  agree_on_layout(launcher, full);
  EXPECT_THAT([&] { agree_on_layout(launcher, MatchLayout::choose({}, {60, false})); },
              ThrowsMessage<Error>(ContainsRegex("12 bits.* on rank 0 but .*8 bits.* on rank 1")));
  ++launcher.ranks;
  EXPECT_THAT([&] { agree_on_layout(launcher, full); },
              ThrowsMessage<Error>(ContainsRegex("262145 ranks.* can name only 262144")));
}

}  // namespace
}  // namespace weft::impl
