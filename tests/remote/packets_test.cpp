// The fallback by packets: over a network that stalls by a seed, and against malformed packets.
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>

#include "message/messenger.hpp"
#include "remote/support.hpp"
#include "support/simulated_network.hpp"

namespace weft::impl::remote {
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
  Messenger origin{network.attach(Process{0}), {.job_size = 2, .site = {Process{0}}}};
  Messenger owner{network.attach(Process{1}), {.job_size = 2, .site = {Process{1}}}};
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
    const Exposed exposed = both.owner.remote().expose(bytes_of(memory), {.counters = counters});
    Access& access = both.origin.remote();
    std::deque<Outcome> outcomes;
    std::vector<Data> locals(count);
    for (std::size_t i = 0; i < count; ++i) {
      locals[i] = pattern(random() % room, i + 1);
      const Descriptor there = exposed.descriptor().part(i * room, locals[i].size());
      Outcome& outcome = outcomes.emplace_back();
      const Notice notice = outcome.notice(random() % 2 == 0 ? Until::sent : Until::applied);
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
    Exposed exposed = both.owner.remote().expose(bytes_of(memory));
    Access& access = both.origin.remote();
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
    for (int polls = 0; polls < 100; ++polls) messenger.poll();
  }

  /// Delivers the packet if it is admitted, as a network's inbox does.
  bool offer(Header header, std::span<const std::byte> payload = {}, Process from = peer) {
    header.size = static_cast<std::uint32_t>(payload.size());
    if (!access.admits(from, header, payload)) return false;
    access.deliver(from, header, payload);
    return true;
  }
  bool offer(Verb verb, const Claim& claim) {
    return offer(header_of(verb, 0), as_bytes(std::span{&claim, 1}));
  }
  bool offer_data(std::size_t size, Ticket ticket = 0) {
    return offer(header_of(Verb::data, ticket), std::vector(size, std::byte{9}));
  }

  static constexpr Process peer{0};
  test::SimulatedNetwork network{1};
  Messenger messenger{network.attach(Process{1}), {.job_size = 3, .site = {Process{1}}}};
  Access& access = messenger.remote();
  Data memory = Data(200);
  Data local = Data(200);
  Exposed exposed = access.expose(bytes_of(memory).part(0, 100));
  ExposureId id = exposed.descriptor().id;
  Outcome outcome;
};

TEST_F(Malformed, APutStaysWithinWhatItClaimed) {
  EXPECT_FALSE(offer_data(1));
  EXPECT_FALSE(offer(header_of(Verb::put, 0), std::vector<std::byte>(sizeof(Claim) - 1)));
  EXPECT_TRUE(offer(Verb::put, {id, 90, 10}));
  EXPECT_FALSE(offer_data(11));
  EXPECT_FALSE(offer_data(10, 1));
  EXPECT_FALSE(offer(Verb::put, {id, 0, 50}));
  EXPECT_TRUE(offer_data(10));
  EXPECT_FALSE(offer_data(1));
  Data expected(200);
  std::fill_n(&expected[90], 10, 9);
  EXPECT_EQ(memory, expected);
}

TEST_F(Malformed, TheDataOfARefusedPutIsDiscarded) {
  for (const Claim claim : {Claim{id, 91, 10}, Claim{id, ~0UL - 4, 10}, Claim{id + 1, 0, 10}}) {
    EXPECT_TRUE(offer(Verb::put, claim));
    EXPECT_TRUE(offer_data(10));
  }
  EXPECT_THAT(memory, testing::Each(0));
}

TEST_F(Malformed, AnUpdateMustSuitItsValue) {
  const auto offer_update = [&](const Claim& claim, const Update& update) {
    const Body body{claim, std::bit_cast<Rider>(update)};
    return offer(header_of(Verb::update, 0), as_bytes(std::span{&body, 1}));
  };
  const Update add{.operand = 9, .element = Element::uint8, .op = OperatorKind::sum};
  EXPECT_FALSE(offer_update({id, 0, 2}, add));
  EXPECT_FALSE(offer_update({id, 0, 1}, {.element = Element{200}}));
  EXPECT_FALSE(offer_update({id, 0, 8}, {.op = OperatorKind::user}));
  EXPECT_FALSE(offer_update({id, 0, 8}, {.element = Element::float64, .op = OperatorKind::bit_or}));
  EXPECT_FALSE(offer_update({id, 0, 8}, {.operand = 9, .op = OperatorKind::sum, .compares = 1}));
  EXPECT_TRUE(offer_update({id, 100, 1}, add));  // and is refused
  EXPECT_TRUE(offer_update({id, 99, 1}, add));
  Data expected(200);
  expected[99] = 9;
  EXPECT_EQ(memory, expected);
}

TEST_F(Malformed, ALetterHasALimitAndNewsOfACopyStaysInANode) {
  EXPECT_FALSE(offer(Verb::letter, {.length = 0}));
  EXPECT_FALSE(offer(Verb::letter, {.length = longest_letter + 1}));
  EXPECT_FALSE(offer(Verb::was_read, {id, 0, 1}));
  EXPECT_FALSE(offer(Verb::was_written, {id, 0, 1}));
  EXPECT_FALSE(offer(header_of(Verb::fetched, 0)));
  EXPECT_TRUE(offer(Verb::letter, {.length = 10}));
  EXPECT_FALSE(offer_data(11));
  EXPECT_TRUE(offer_data(10));
}

TEST_F(Malformed, RepliesMustFitAnOperationWithThatPeer) {
  EXPECT_FALSE(offer(header_of(Verb::contents, 1)));
  EXPECT_FALSE(offer(header_of(Verb::contents, 0), {}, Process{2}));
  EXPECT_FALSE(offer(Verb::key, {}));
  EXPECT_FALSE(offer(verdict_for(0, Verdict::granted)));
  EXPECT_FALSE(offer(header_of(Verb::verdict, 0, 257)));
  EXPECT_FALSE(offer(header_of(Verb::give_back, 0)));
  EXPECT_FALSE(offer(header_of(Verb{99}, 0)));
  EXPECT_TRUE(offer(header_of(Verb::contents, 0)));
  EXPECT_FALSE(offer_data(101));
  EXPECT_TRUE(offer_data(100));
  EXPECT_FALSE(offer(header_of(Verb::contents, 0)));
  messenger.poll();
  EXPECT_TRUE(outcome.has_ended);
  EXPECT_EQ(std::ranges::count(local, 9), 100);
}

}  // namespace
}  // namespace weft::impl::remote
