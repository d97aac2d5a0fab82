// The fallback by packets: over a network that stalls by a seed, and against malformed packets.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>

#include "rma/support.hpp"
#include "support/protocols.hpp"
#include "support/simulated_network.hpp"

namespace weft::impl::rma {
namespace {

struct TwoProcesses {
  explicit TwoProcesses(unsigned seed) : network{seed} {}

  void poll_until(const auto& done) {
    for (int polls = 0; !done(); ++polls) {
      ASSERT_LT(polls, 100'000);
      origin.poll();
      owner.poll();
    }
  }

  test::SimulatedNetwork network;
  test::Protocols origin{network.attach(Process{0}), {Process{0}}};
  test::Protocols owner{network.attach(Process{1}), {Process{1}}};
};

TEST(Packets, ManyOperationsAtOnceAllArrive) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    TwoProcesses both{seed};
    std::mt19937 random{seed};
    constexpr std::size_t room = 1000;
    constexpr std::size_t count = 20;
    const Data memory = pattern(count * room, 0);
    Data expected = memory;
    std::array<Counter, 1> counters{};
    const Exposed exposed = both.owner.rma.expose(bytes_of(memory), {.counters = counters});
    Access& access = both.origin.rma;
    std::deque<Outcome> outcomes;
    std::vector<Data> locals(count);
    for (std::size_t i = 0; i < count; ++i) {
      locals[i] = pattern(random() % room, i + 1);
      const Descriptor there = exposed.descriptor().part(i * room, locals[i].size());
      Outcome& outcome = outcomes.emplace_back();
      const Notification notice = outcome.notice(random() % 2 == 0 ? Until::sent : Until::applied);
      const bool writes = random() % 2 == 0;
      if (writes) std::ranges::copy(locals[i], &expected[i * room]);
      outcome.note(writes ? access.put(there, bytes_of(locals[i]), notice)
                          : access.get(bytes_of(locals[i]), there, notice));
    }
    Outcome& flag = outcomes.emplace_back();
    flag.note(access.signal(exposed.descriptor(), 0, 1, flag.notice()));

    both.poll_until([&] { return counters[0] == 1; });
    ASSERT_TRUE(memory == expected) << seed;
    for (std::size_t i = 0; i < count; ++i) {
      ASSERT_TRUE(std::equal(locals[i].begin(), locals[i].end(), &memory[i * room])) << seed;
    }
    both.poll_until([&] { return std::ranges::all_of(outcomes, &Outcome::has_ended); });
    for (const Outcome& outcome : outcomes) ASSERT_EQ(outcome.error, "");
  }
}

TEST(Packets, DroppingAnExposureCutsATransferShort) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    TwoProcesses both{seed};
    const bool writes = seed % 2 == 0;
    Data memory(50'000, 1);
    const Data local(memory.size(), 2);
    Exposed exposed = both.owner.rma.expose(bytes_of(memory));
    Access& access = both.origin.rma;
    Outcome outcome;
    outcome.note(writes ? access.put(exposed.descriptor(), bytes_of(local), outcome.notice())
                        : access.get(bytes_of(local), exposed.descriptor(), outcome.notice()));
    both.poll_until([&] { return memory[0] == local[0]; });
    EXPECT_FALSE(exposed.try_withdraw());
    exposed = {};
    std::ranges::fill(memory, 3);
    both.poll_until([&] { return outcome.has_ended; });
    EXPECT_THAT(outcome.error, testing::HasSubstr("withdrawn"));
    EXPECT_THAT(memory, testing::Each(3));
    EXPECT_EQ(std::ranges::count(local, 3), 0);
  }
}

/// Process 1 has 100 bytes exposed, and a get of 100 bytes from process 0 under way.
class Malformed : public testing::Test {
 protected:
  Malformed() {
    const Descriptor there{.id = 1, .length = 100, .owner = peer, .permission = Permission::all};
    outcome.note(access.get(bytes_of(local).part(0, 100), there, outcome.notice()));
    for (int polls = 0; polls < 100; ++polls) endpoints.poll();
  }

  /// Delivers the packet if it is admitted, as a network's inbox does.
  bool arrive(Header header, std::span<const std::byte> payload = {}, Process from = peer) {
    header.size = static_cast<std::uint32_t>(payload.size());
    if (!endpoints.admits(from, header, payload)) return false;
    endpoints.deliver(from, header, payload);
    return true;
  }
  bool arrive(PacketKind kind, const RemoteRange& range) {
    return arrive(header_of(kind, 0), as_bytes(std::span{&range, 1}));
  }
  bool arrive_data(std::size_t size, OperationId operation = 0,
                   PacketKind kind = PacketKind::rma_data) {
    return arrive(header_of(kind, operation), std::vector(size, std::byte{9}));
  }

  static constexpr Process peer{0};
  test::SimulatedNetwork network{1};
  EndpointTable endpoints{network.attach(Process{1}), {Process{1}}};
  Access access{endpoints};
  Data memory = Data(200);
  Data local = Data(200);
  Exposed exposed = access.expose(bytes_of(memory).part(0, 100));
  ExposureId id = exposed.descriptor().id;
  Outcome outcome;
};

TEST_F(Malformed, APutStaysWithinWhatItClaimed) {
  EXPECT_FALSE(arrive_data(1));
  EXPECT_FALSE(
      arrive(header_of(PacketKind::rma_put, 0), std::vector<std::byte>(sizeof(RemoteRange) - 1)));
  EXPECT_TRUE(arrive(PacketKind::rma_put, {id, 90, 10}));
  EXPECT_FALSE(arrive_data(11));
  EXPECT_FALSE(arrive_data(10, 1));
  EXPECT_FALSE(arrive(PacketKind::rma_put, {id, 0, 50}));
  EXPECT_TRUE(arrive_data(10));
  EXPECT_FALSE(arrive_data(1));
  Data expected(200);
  std::fill_n(&expected[90], 10, 9);
  EXPECT_EQ(memory, expected);
}

TEST_F(Malformed, TheDataOfARefusedPutIsDiscarded) {
  for (const RemoteRange range :
       {RemoteRange{id, 91, 10}, RemoteRange{id, ~0UL - 4, 10}, RemoteRange{id + 1, 0, 10}}) {
    EXPECT_TRUE(arrive(PacketKind::rma_put, range));
    EXPECT_TRUE(arrive_data(10));
  }
  EXPECT_THAT(memory, testing::Each(0));
}

TEST_F(Malformed, AnUpdateMustSuitItsValue) {
  const auto arrive_update = [&](const RemoteRange& range, const Update& update) {
    const Body body{range, std::bit_cast<Operand>(update)};
    return arrive(header_of(PacketKind::rma_atomic, 0), as_bytes(std::span{&body, 1}));
  };
  const Update add{.operand = 9, .atomic = {Element::uint8, OperatorKind::sum}};
  EXPECT_FALSE(arrive_update({id, 0, 2}, add));
  EXPECT_FALSE(arrive_update({id, 0, 1}, {.atomic = {Element{200}}}));
  EXPECT_FALSE(arrive_update({id, 0, 8}, {.atomic = {Element::uint64, OperatorKind::user}}));
  EXPECT_FALSE(arrive_update({id, 0, 8}, {.atomic = {Element::float64, OperatorKind::bit_or}}));
  EXPECT_FALSE(
      arrive_update({id, 0, 8}, {.operand = 9, .atomic = {Element::uint64, OperatorKind::sum, 1}}));
  EXPECT_TRUE(arrive_update({id, 100, 1}, add));  // and is refused
  EXPECT_TRUE(arrive_update({id, 99, 1}, add));
  Data expected(200);
  expected[99] = 9;
  EXPECT_EQ(memory, expected);
}

TEST_F(Malformed, NewsOfACopyStaysInANode) {
  EXPECT_FALSE(arrive(PacketKind::rma_was_read, {id, 0, 1}));
  EXPECT_FALSE(arrive(PacketKind::rma_was_written, {id, 0, 1}));
  EXPECT_FALSE(arrive(header_of(PacketKind::rma_atomic_reply, 0)));
}

TEST_F(Malformed, RepliesMustFitAnOperationWithThatPeer) {
  EXPECT_FALSE(arrive(header_of(PacketKind::rma_get_reply, 1)));
  EXPECT_FALSE(arrive(header_of(PacketKind::rma_get_reply, 0), {}, Process{2}));
  EXPECT_FALSE(arrive(PacketKind::rma_key, {}));
  EXPECT_FALSE(arrive(ack_for(0, Ack::granted)));
  EXPECT_FALSE(arrive(header_of(PacketKind::rma_ack, 0, 257)));
  EXPECT_FALSE(arrive(header_of(PacketKind::rma_key_release, 0)));
  EXPECT_FALSE(arrive(header_of(PacketKind{99}, 0)));
  EXPECT_TRUE(arrive(header_of(PacketKind::rma_get_reply, 0)));
  EXPECT_FALSE(arrive_data(101, 0, PacketKind::rma_get_data));
  EXPECT_FALSE(arrive_data(100));
  EXPECT_TRUE(arrive_data(100, 0, PacketKind::rma_get_data));
  EXPECT_FALSE(arrive(header_of(PacketKind::rma_get_reply, 0)));
  endpoints.poll();
  EXPECT_TRUE(outcome.has_ended);
  EXPECT_EQ(std::ranges::count(local, 9), 100);
}

}  // namespace
}  // namespace weft::impl::rma
